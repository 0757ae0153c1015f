//! More partitions: they cannot be taken back, and they send keys elsewhere.

use retopic_model::codes::plan::{
    BREAKS_KEY_ORDER, BREAKS_STREAMS, GROWS_COMPACTED, GROWTH_NOT_ALLOWED, INTERNAL_TOPIC, KEYS_MOVE, SHRINK,
    UNAVAILABLE, UNKNOWN_STATE, UNVERIFIED,
};
use retopic_model::config::CLEANUP_POLICY;
use retopic_model::{
    Finding, Group, GroupId, GroupKind, KeyOrder, Missing, Settings, Snapshot, Spanned, Topic, few, named,
};

use crate::draft::Draft;

const NEW_TOPIC: &str = "copy the records to a new topic with that many partitions";
/// Asked for more, a KRaft controller adds this many and then reports a failure.
const MOST_AT_ONCE: usize = 10_000;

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
    if to - from > MOST_AT_ONCE {
        let message = format!("Kafka adds at most {MOST_AT_ONCE} partitions at once, not {}", to - from);
        return draft.note(Finding::error(UNAVAILABLE, message).at(&wanted.span).next("Grow the topic in steps."));
    }
    let moved = keys_moved(from, to);
    let value = to.to_string();
    if settings.key_order == Some(KeyOrder::Required) {
        let finding = Finding::error(BREAKS_KEY_ORDER, format!("{moved}, and the topic has `keyOrder: required`"));
        let next = format!("Stop the producers and let every consumer drain first, or {NEW_TOPIC}.");
        draft.note_unless_accepted(finding.at(&wanted.span).next(next), Some(&value));
    }
    judge_effects(draft, topic, to);
    let readers = match draft.planner.groups_of(&topic.name).unwrap_or_default().as_slice() {
        [] => String::new(),
        groups => format!("; read by {}", named("group", groups.iter().map(|group| &group.id))),
    };
    draft.note(Finding::info(KEYS_MOVE, format!("{moved}{readers}")));
}

fn keys_moved(from: usize, to: usize) -> String {
    format!("{:.0}% of keys go to another partition", moved_key_share(from, to) * 100.0)
}

/// The rules that depend on the cluster alone.
pub(crate) fn judge_effects(draft: &mut Draft, topic: &Topic, to: usize) {
    let (from, value) = (topic.partitions.len(), to.to_string());
    judge_compaction(draft, topic, &keys_moved(from, to), &value);
    super::seeding::judge(draft, from, to);
    let groups = draft.planner.groups_of(&topic.name);
    judge_streams(draft, topic, groups.as_deref(), &value);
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
        return match draft.planner.gap(&Missing::SomeGroups) {
            Some(_) => draft.note_unless_accepted(Finding::error(UNKNOWN_STATE, message), None),
            None => draft.note(Finding::warning(UNVERIFIED, message)),
        };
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
