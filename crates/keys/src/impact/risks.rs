//! What could go wrong, as findings.

use retopic_engine::streams_applications;
use retopic_model::codes::keys::{BACKLOG_REORDERS, DOWNSTREAM_LIMIT, EARLIER_GROWTH, HOT_KEY, PARTITIONER_UNKNOWN};
use retopic_model::codes::plan::{BREAKS_CO_PARTITIONING, BREAKS_KEY_ORDER, BREAKS_STREAMS, GROWS_COMPACTED};
use retopic_model::{Finding, GroupImpact, ImpactReport, KeyOrder, Placing, TopicName, count, few, percent};

use crate::subject::Subject;

pub(super) fn of_keys(report: &ImpactReport) -> Vec<Finding> {
    let mut findings = Vec::new();
    let unread =
        if report.keys.candidates.is_empty() { "no record was read" } else { "keys alone do not show the hash" };
    let evidence = report.detection.as_ref().map_or(unread, |detection| &detection.evidence);
    match report.partitioner {
        Placing::Unknown if report.keys.moved_key_share.is_some() => findings.push(
            Finding::warning(PARTITIONER_UNKNOWN, format!("which keys move is unknown: {evidence}"))
                .next("If you know the producers' partitioner, name it with `--partitioner`."),
        ),
        Placing::Custom => findings.push(
            Finding::warning(PARTITIONER_UNKNOWN, "only the producers' own code says where keys would go")
                .next("Check that it uses the new partitions, and which keys it moves."),
        ),
        _ => {}
    }
    let earlier = report.detection.as_ref().map(|it| it.earlier_counts(report.from)).unwrap_or_default();
    if !earlier.is_empty() {
        let message = format!("the topic has grown before: some keys sit where a count of {} put them", few(earlier));
        let next = format!("`retopic verify {}` counts the keys that are split.", report.topic);
        findings.push(Finding::info(EARLIER_GROWTH, message).next(next));
    }
    if let (Some(hot), Some(ceiling)) = (report.keys.hot_keys.first(), report.keys.parallelism_ceiling) {
        let (key, share) = (&hot.key, percent(hot.peak_share()));
        let message =
            format!("{key} carries {share} of the records, which caps parallelism at {ceiling:.1} for any count");
        findings.push(Finding::warning(HOT_KEY, message));
    }
    findings
}

pub(super) fn of_topic(report: &ImpactReport, subject: &Subject, holds_records: bool) -> Vec<Finding> {
    let ImpactReport { topic, from, to, .. } = report;
    let mut findings = Vec::new();
    if from == to {
        return findings;
    }
    // A smaller count is only ever reached by a copy, which keeps order and leaves no old value behind.
    if to > from {
        let keys = report.keys.moved_key_share.map_or("keys".into(), |share| format!("{} of keys", percent(share)));
        if subject.settings.key_order == Some(KeyOrder::Required) {
            let message = format!("{keys} would leave their history behind, and the topic has `keyOrder: required`");
            findings.push(Finding::error(BREAKS_KEY_ORDER, message));
        }
        match subject.is_compacted() {
            Ok(true) if holds_records => {
                let message = format!("the topic is compacted: {keys} would move, and their old values stay for ever");
                findings.push(Finding::error(GROWS_COMPACTED, message));
            }
            other => findings.extend(other.err()),
        }
    }
    let applications = streams_applications(&subject.snapshot, &subject.topic, &subject.groups().unwrap_or_default());
    if !applications.is_empty() {
        let message = format!("Kafka Streams would stop until it is reset: {}", few(applications));
        findings.push(Finding::error(BREAKS_STREAMS, message));
    }
    let is_partner = |name: &TopicName| subject.settings.co_partitioned_with.iter().any(|it| it.value == *name);
    let naming_it = subject.specs.iter().filter(|spec| {
        spec.settings.co_partitioned_with.iter().any(|it| it.value == *topic) && !is_partner(&spec.name)
    });
    let partners = subject.settings.co_partitioned_with.iter().map(|it| &it.value).chain(naming_it.map(|it| &it.name));
    for partner in partners.filter_map(|name| subject.snapshot.topic(name)).filter(|it| it.partitions.len() != *to) {
        let message = format!("co-partitioned {} has {}", partner.name, count(partner.partitions.len(), "partition"));
        findings.push(Finding::error(BREAKS_CO_PARTITIONING, message).next(format!("Take both to {to} together.")));
    }
    findings
}

pub(super) fn of_groups(report: &ImpactReport) -> Vec<Finding> {
    let reorders = report.to > report.from && has_key_order(report);
    let risks = report.groups.iter().flatten().flat_map(|group| {
        let risks = [downstream(group, report.to), backlog(group).filter(|_| reorders)];
        risks.into_iter().flatten().map(|finding| finding.about(group.id.as_str()))
    });
    risks.collect()
}

/// Whether the records may have an order by key that a growth can break.
pub(super) fn has_key_order(report: &ImpactReport) -> bool {
    report.partitioner == Placing::Custom || report.keys.moved_key_share.is_some()
}

/// More than the one offset in each partition that a transaction's marker leaves.
pub(super) fn backlog_of(group: &GroupImpact) -> Option<u64> {
    group.lag.filter(|_| group.partitions.iter().any(|partition| partition.lag > 1))
}

fn backlog(group: &GroupImpact) -> Option<Finding> {
    let lag = backlog_of(group)?;
    let time = match group.reorder_seconds {
        Some(seconds) => format!("that takes about {:.0} s at its present pace", seconds.ceil()),
        None => "how long is unknown, as it was not seen to advance everywhere".into(),
    };
    let message = format!("moved keys would overtake their history until it has read {lag} offsets; {time}");
    Some(Finding::warning(BACKLOG_REORDERS, message))
}

fn downstream(group: &GroupImpact, to: usize) -> Option<Finding> {
    let (limit, now, after) = (group.downstream_limit?, group.concurrency_now, group.concurrency_after);
    let finding = if after > limit {
        Finding::error(
            DOWNSTREAM_LIMIT,
            format!("{after} consumers would work at once ({now} now), above the limit of {limit}"),
        )
    } else if to > limit {
        Finding::warning(
            DOWNSTREAM_LIMIT,
            format!("{to} partitions would let the group scale past its limit of {limit}"),
        )
    } else {
        return None;
    };
    Some(finding.next(format!("Keep the group to {limit} consumers, or raise what the system behind it can take.")))
}
