//! More partitions: they cannot be taken back, and they send keys elsewhere.

use std::collections::HashMap;

use retopic_model::codes::plan::{
    BREAKS_CO_PARTITIONING, BREAKS_KEY_ORDER, BREAKS_STREAMS, GROWS_COMPACTED, GROWTH_NOT_ALLOWED, INTERNAL_TOPIC,
    KEYS_MOVE, SHRINK, UNKNOWN_STATE, UNVERIFIED,
};
use retopic_model::config::CLEANUP_POLICY;
use retopic_model::{
    Finding, Group, GroupId, GroupKind, KeyOrder, Missing, Settings, Snapshot, Spanned, Topic, TopicName, TopicSpec, few, named,
};

use crate::draft::Draft;

const NEW_TOPIC: &str = "copy the records to a new topic with that many partitions";

/// The share of keys that a hash modulo the partition count sends elsewhere when the count changes.
pub fn moved_key_share(from: usize, to: usize) -> f64 {
    let (mut divisor, mut rest) = (from, to);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    1.0 - divisor as f64 / from.max(to) as f64
}

pub(crate) fn judge(draft: &mut Draft, topic: &Topic, settings: &Settings, wanted: &Spanned<usize>) {
    let (from, to) = (topic.partitions.len(), wanted.value);
    if to < from {
        let finding = Finding::error(SHRINK, format!("Kafka cannot remove partitions: the topic has {from}, not {to}"));
        return draft.note(finding.at(&wanted.span).next(format!("Write `partitions: {from}`, or {NEW_TOPIC}.")));
    }
    if topic.name.is_internal() {
        let message = "more partitions would strand the state that Kafka keeps in this topic";
        return draft.note(Finding::error(INTERNAL_TOPIC, message).at(&wanted.span).next("Remove `partitions`."));
    }
    if settings.allow_partition_increase != Some(true) {
        let finding =
            Finding::error(GROWTH_NOT_ALLOWED, format!("going from {from} to {to} partitions is not allowed"))
                .next("Set `allowPartitionIncrease: true` if consumers can bear keys that change partition.");
        return draft.note(finding.at(&wanted.span));
    }
    let moved = format!("{:.0}% of keys go to another partition", moved_key_share(from, to) * 100.0);
    let value = to.to_string();
    if settings.key_order == Some(KeyOrder::Required) {
        let finding = Finding::error(BREAKS_KEY_ORDER, format!("{moved}, and the topic has `keyOrder: required`"));
        let next = format!("Stop the producers and let every consumer drain first, or {NEW_TOPIC}.");
        draft.note_unless_accepted(finding.at(&wanted.span).next(next), Some(&value));
    }
    judge_compaction(draft, topic, &moved, &value);
    super::seeding::judge(draft, from, to);
    let groups = draft.planner.groups_of(&topic.name);
    judge_streams(draft, topic, groups.as_deref(), &value);
    if settings.key_order != Some(KeyOrder::None) {
        let readers = match groups.unwrap_or_default().as_slice() {
            [] => String::new(),
            groups => format!("; read by {}", named("group", groups.iter().map(|group| &group.id))),
        };
        draft.note(Finding::info(KEYS_MOVE, format!("{moved}{readers}")));
    }
}

pub fn is_compacted(policy: Option<&str>) -> bool {
    policy.is_some_and(|policy| policy.contains("compact"))
}

fn judge_compaction(draft: &mut Draft, topic: &Topic, moved: &str, value: &str) {
    let planner = draft.planner;
    if let Some(reason) = planner.gap(&Missing::TopicConfig(topic.name.clone())) {
        let message = format!("whether the topic is compacted cannot be read: {reason}");
        return draft.note_unless_accepted(Finding::error(UNKNOWN_STATE, message), None);
    }
    let policies = [planner.snapshot.effective(topic, CLEANUP_POLICY), draft.effective_after(CLEANUP_POLICY)];
    if !policies.into_iter().any(is_compacted) {
        return;
    }
    if topic.may_hold_records() {
        let message = format!("the topic is compacted: {moved}, and their old values stay behind for ever");
        let finding = Finding::error(GROWS_COMPACTED, message).next(format!("Instead, {NEW_TOPIC}."));
        draft.note_unless_accepted(finding, Some(value));
    } else {
        draft.plan.assumes_empty = true;
    }
}

fn judge_streams(draft: &mut Draft, topic: &Topic, groups: Option<&[&Group]>, value: &str) {
    let snapshot = &draft.planner.snapshot;
    let Some(groups) = groups else {
        let reason = draft.planner.gap(&Missing::Groups).unwrap_or("the snapshot has none");
        let message = format!("consumer groups and Streams applications were not checked: {reason}");
        return draft.note(Finding::warning(UNVERIFIED, message));
    };
    let applications = streams_applications(snapshot, topic, groups);
    if !applications.is_empty() {
        let message = format!("Kafka Streams stops when its topics' partition counts change: {}", few(applications));
        let finding =
            Finding::error(BREAKS_STREAMS, message).next("Stop the application, and reset it after the growth.");
        draft.note_unless_accepted(finding, Some(value));
    }
}

/// The Streams applications that own the topic, or that are among `groups`, its readers.
pub fn streams_applications<'a>(snapshot: &'a Snapshot, topic: &Topic, groups: &[&'a Group]) -> Vec<&'a GroupId> {
    let readers =
        groups.iter().filter(|group| group.kind == GroupKind::Streams || has_streams_topics(snapshot, &group.id));
    let mut applications: Vec<_> = readers.map(|group| &group.id).collect();
    if is_streams_topic(&topic.name) {
        let owners = snapshot.groups.iter().flatten().filter(|group| topic.name.starts_with(&format!("{}-", group.id)));
        applications.extend(owners.map(|group| &group.id));
        applications.sort();
        applications.dedup();
    }
    applications
}

fn is_streams_topic(name: &str) -> bool {
    name.ends_with("-changelog") || name.ends_with("-repartition")
}

/// Streams names its internal topics after the application, which is also the group's id.
fn has_streams_topics(snapshot: &Snapshot, group: &str) -> bool {
    let prefix = format!("{group}-");
    let first = snapshot.topics.partition_point(|topic| topic.name.as_str() < prefix.as_str());
    let mut owned = snapshot.topics[first..].iter().take_while(|topic| topic.name.starts_with(&prefix));
    owned.any(|topic| is_streams_topic(&topic.name))
}

/// Blocks growth that leaves a declared set unequal, also where a partner's own growth is blocked or not selected.
pub(crate) fn judge_co_partitioning(drafts: &mut [Draft], specs: &[TopicSpec]) {
    let mut partners = HashMap::<&TopicName, Vec<&TopicName>>::new();
    for spec in specs {
        for other in &spec.settings.co_partitioned_with {
            partners.entry(&spec.name).or_default().push(&other.value);
            partners.entry(&other.value).or_default().push(&spec.name);
        }
    }
    let position = |drafts: &[Draft], name: &TopicName| drafts.binary_search_by(|draft| draft.plan.name.cmp(name)).ok();
    let mut doubtful: Vec<&TopicName> = partners.keys().copied().collect();
    while let Some(name) = doubtful.pop() {
        let Some(index) = position(drafts, name) else { continue };
        let draft = &drafts[index];
        let noted = draft.plan.findings.iter().any(|finding| finding.code == BREAKS_CO_PARTITIONING);
        if draft.topic.is_none() || draft.added.is_empty() || draft.is_blocked() || noted {
            continue;
        }
        let count_after = |name: &TopicName| {
            let present = draft.planner.snapshot.topic(name).map_or(0, |topic| topic.partitions.len());
            let going_ahead = position(drafts, name).map(|index| &drafts[index]).filter(|other| !other.is_blocked());
            present + going_ahead.map_or(0, |other| other.added.len())
        };
        let wanted = count_after(name);
        if let Some(other) = partners[name].iter().filter(|other| count_after(other) != wanted).min() {
            let message =
                format!("it would have {wanted} partitions, and co-partitioned {other} {}", count_after(other));
            let finding =
                Finding::error(BREAKS_CO_PARTITIONING, message).next("Grow them together, to the same count.");
            drafts[index].note_unless_accepted(finding, Some(&wanted.to_string()));
            doubtful.extend(&partners[name]);
        }
    }
}
