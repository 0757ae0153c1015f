//! The verdict: what to do, the safest option first.

use retopic_model::codes::keys::DOWNSTREAM_LIMIT;
use retopic_model::codes::plan::GROWS_COMPACTED;
use retopic_model::{Advice, Code, GroupImpact, ImpactReport, KeyOrder, Placing, Remedy, percent};

use super::risks::{backlog_of, has_key_order};

pub(super) fn verdict(report: &ImpactReport, key_order: Option<KeyOrder>) -> Vec<Advice> {
    if report.to < report.from {
        return vec![repartition(report, "Kafka cannot remove partitions.")];
    }
    let fixes = [hot_key(report), report.groups.iter().flatten().find_map(|group| consumer(report, group))];
    let changes = if report.to == report.from {
        vec![]
    } else if blocks(report, &GROWS_COMPACTED) {
        vec![repartition(report, "Only a copy keeps each key's values and tombstone in one partition.")]
    } else if key_order != Some(KeyOrder::Required) && (key_order == Some(KeyOrder::None) || !has_key_order(report)) {
        vec![grow(report, "There is no key order to lose.")]
    } else {
        let copy = repartition(report, "It keeps each key's whole history in order, and can be undone until cutover.");
        let unordered = key_order.is_none().then(|| grow(report, "Only if no consumer depends on key order."));
        [copy, grow_in_order(report)].into_iter().chain(unordered).collect()
    };
    fixes.into_iter().flatten().chain(changes).collect()
}

fn blocks(report: &ImpactReport, code: &Code) -> bool {
    report.findings.iter().any(|finding| finding.code == *code && finding.is_error())
}

fn look_again(report: &ImpactReport) -> String {
    format!("retopic impact {} --partitions {}", report.topic, report.to)
}

fn verify(report: &ImpactReport) -> String {
    format!("retopic verify {}", report.topic)
}

fn hot_key(report: &ImpactReport) -> Option<Advice> {
    // It limits the topic already, or would waste half of the new count.
    let ceiling =
        report.keys.parallelism_ceiling.filter(|ceiling| *ceiling <= report.from.max(report.to / 2) as f64)?;
    Some(Advice {
        action: Remedy::FixHotKey,
        reason: format!(
            "One key carries {} of the records, and one consumer reads it at any partition count. Split it at the \
             producer, or handle it faster.",
            percent(1.0 / ceiling)
        ),
        commands: vec![format!("{} --show-keys", look_again(report))],
        success: format!("no key carries more than {}", percent(1.0 / report.to as f64)),
        stop_if: "that key's records must all stay in one order".into(),
    })
}

fn consumer(report: &ImpactReport, group: &GroupImpact) -> Option<Advice> {
    let (id, members, from) = (&group.id, group.members, report.from);
    let is_losing = backlog_of(group).is_some() && group.lag_change_per_second.is_none_or(|change| change >= 0.0);
    let (reason, success) = match group.downstream_limit {
        Some(limit) if group.concurrency_after > limit => (
            format!("Group {id} would put {} consumers on a system that takes {limit}.", group.concurrency_after),
            format!("there is no `{DOWNSTREAM_LIMIT}` error"),
        ),
        _ if is_losing && members == 0 => (
            format!("Group {id} is behind and has no members. Start its consumers, or delete it if it is retired."),
            "its lag falls".into(),
        ),
        _ if is_losing && members < from => (
            format!("Group {id} is behind with {members} of the {from} consumers that it could have today."),
            "its lag falls".into(),
        ),
        _ => return None,
    };
    Some(Advice {
        action: Remedy::FixConsumer,
        reason,
        commands: vec![look_again(report) + group.downstream_limit.map_or("", |_| " --manifest MANIFEST")],
        success,
        stop_if: "every partition has a busy consumer and lag still grows on all of them".into(),
    })
}

fn grow(report: &ImpactReport, reason: &str) -> Advice {
    Advice {
        action: Remedy::Grow,
        reason: format!(
            "{reason} Set `partitions: {}` and `allowPartitionIncrease: true`. It cannot be undone.",
            report.to
        ),
        commands: vec![format!("retopic apply MANIFEST --topic {}", report.topic), verify(report)],
        success: "the new partitions carry traffic, every group has taken them, and lag falls".into(),
        stop_if: "the plan is blocked, or the systems behind the consumers are near their limit".into(),
    }
}

fn grow_in_order(report: &ImpactReport) -> Advice {
    let start = format!("retopic repartition start {} --in-place --partitions {}", report.topic, report.to);
    Advice {
        action: Remedy::GrowInOrder,
        reason: "It keeps the name and copies nothing, but producers must pause until every group has drained, and a \
                 later replay reads moved keys out of order."
            .into(),
        commands: vec![start, verify(report)],
        success: "no producer uses the old count, and no version goes backwards".into(),
        stop_if: "producers cannot pause, or a group does not drain".into(),
    }
}

fn repartition(report: &ImpactReport, reason: &str) -> Advice {
    let ImpactReport { topic, to, .. } = report;
    let partitioner = if matches!(report.partitioner, Placing::Hash(_)) { "" } else { " --partitioner NAME" };
    Advice {
        action: Remedy::Repartition,
        reason: format!("{reason} Clients move to a new topic."),
        commands: vec![
            format!("retopic repartition start {topic} --to {topic}-{to} --partitions {to}{partitioner} --follow"),
            format!("retopic repartition cutover {topic}"),
        ],
        success: format!("`retopic verify {topic}-{to} --against {topic}` finds no difference"),
        stop_if: format!("disks fill or the copy does not catch up; `retopic repartition abort {topic}` undoes it"),
    }
}
