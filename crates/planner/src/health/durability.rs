//! Whether partitions can be read and written, and how near they are to losing that.

use std::collections::BTreeSet;

use retopic_model::codes::health::*;
use retopic_model::codes::plan::MIXED_REPLICATION;
use retopic_model::{Finding, Partition, Topic, named};

use super::Audit;

const RAISE_FACTOR: &str = "Raise `replicationFactor` in the manifest, then `retopic apply`.";

/// The in-sync replicas that a write with `acks=all` needs. From Kafka 3.7 that is never more than there are replicas.
pub(super) fn needed_for_writes(partition: &Partition, min_isr: usize) -> usize {
    min_isr.min(partition.replicas.len())
}

pub(super) fn check(audit: &mut Audit) {
    let partitions = audit.topics.iter().flat_map(|topic| &topic.partitions);
    let behind = named("broker", partitions.flat_map(Partition::out_of_sync).collect::<BTreeSet<_>>());
    let spare = |partition: &Partition, min_isr: Option<usize>| {
        partition.leader?;
        Some(partition.isr.len().cmp(&needed_for_writes(partition, min_isr?)))
    };

    audit.report_partitions(
        |partition, _| partition.leader.is_none(),
        |which| {
            Finding::error(OFFLINE, format!("no leader, so no reads or writes: {which}"))
                .next("Restart the brokers that were last in sync. An unclean election would lose records.")
        },
    );
    audit.report_partitions(
        |partition, min_isr| spare(partition, min_isr).is_some_and(|it| it.is_lt()),
        |which| {
            Finding::error(UNDER_MIN_ISR, format!("too few in-sync replicas for writes with `acks=all`: {which}")).next(
                "Bring the missing replicas back. Lowering `min.insync.replicas` lets writes through with less safety.",
            )
        },
    );
    audit.report_partitions(
        |partition, _| partition.leader.is_some() && !partition.is_healthy(),
        |which| {
            Finding::error(UNDER_REPLICATED, format!("replicas are offline or lagging on {behind}: {which}")).next(
                "Look at those brokers' disks, network and throttles. `retopic rebalance --drain ID` replaces one.",
            )
        },
    );
    audit.report_partitions(
        |partition, min_isr| partition.replicas.len() > 1 && spare(partition, min_isr).is_some_and(|it| it.is_eq()),
        |which| {
            Finding::warning(AT_MIN_ISR, format!("losing one more replica stops writes with `acks=all`: {which}")).next(
                "Restart no broker until every ISR is full, and keep `replicationFactor` above `min.insync.replicas`.",
            )
        },
    );
    audit.report_partitions(
        |partition, min_isr| min_isr.is_some_and(|min_isr| min_isr > partition.target().len()),
        |which| {
            let effect = "Kafka up to 3.6 refuses `acks=all` and later versions lower the minimum silently";
            Finding::warning(
                MIN_ISR_ABOVE_FACTOR,
                format!("`min.insync.replicas` is above the factor, so {effect}: {which}"),
            )
            .next(RAISE_FACTOR)
        },
    );
    let is_single = |topic: &Topic| topic.factors().0 == 1;
    let state_topic = audit.topics.iter().find(|topic| topic.name == audit.options.state_topic && is_single(topic));
    let for_state_topic = state_topic.map(|topic| format!(" For {}, run `retopic rebalance`.", topic.name));
    audit.report_topics(is_single, |which| {
        Finding::warning(SINGLE_REPLICA, format!("factor 1, so one lost disk loses records: {which}"))
            .next(format!("{RAISE_FACTOR}{}", for_state_topic.unwrap_or_default()))
    });
    audit.report_topics(
        |topic| topic.has_mixed_factors(),
        |which| {
            Finding::warning(MIXED_REPLICATION, format!("partitions differ in factor: {which}"))
                .next("Set `replicationFactor` in the manifest, then `retopic apply --accept mixed-replication`.")
        },
    );
}
