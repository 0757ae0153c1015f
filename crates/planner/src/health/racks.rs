//! How partitions lie over racks, and what losing one would stop.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use retopic_model::codes::health::{RACK_LOSS, RACK_VIOLATION};
use retopic_model::codes::plan::NO_RACKS;
use retopic_model::{Finding, RackLoss, Severity, few, named};

use super::Audit;
use super::durability::needed_for_writes;
use crate::placement::RackRules;

pub(super) fn check(audit: &mut Audit) -> Vec<RackLoss> {
    let live = audit.snapshot.brokers.iter().filter(|broker| broker.live);
    let rackless = live.filter(|broker| broker.rack.is_none()).map(|broker| broker.id).collect_vec();
    let rules = match RackRules::new(audit.snapshot, &audit.options.limits) {
        Ok(rules) => rules,
        Err(mixed) => {
            audit.report(rackless, Finding { severity: Severity::Warning, ..mixed });
            return Vec::new();
        }
    };
    audit.report(
        rackless,
        Finding::info(NO_RACKS, "no broker has a rack, so replicas may share a zone")
            .next("Set `broker.rack` on every broker, then `retopic rebalance`."),
    );
    audit.report_partitions(
        |partition, _| !rules.allow(&partition.target()),
        |which| {
            Finding::warning(RACK_VIOLATION, format!("replicas share a rack and need not: {which}"))
                .next("`retopic rebalance` repairs them.")
        },
    );
    losses(audit)
}

fn losses(audit: &mut Audit) -> Vec<RackLoss> {
    let snapshot = audit.snapshot;
    let racks = snapshot.brokers.iter().filter(|broker| broker.live).filter_map(|broker| broker.rack.as_ref());
    let mut losses: BTreeMap<_, _> =
        racks.map(|rack| (rack, RackLoss { rack: rack.clone(), offline: 0, unwritable: 0 })).collect();
    if losses.len() < 2 {
        return Vec::new();
    }
    let mut topics = BTreeSet::new();
    for topic in &audit.topics {
        let min_isr = audit.min_isr(topic).unwrap_or(1);
        for partition in topic.partitions.iter().filter(|partition| partition.leader.is_some()) {
            let (in_sync, needed) = (partition.isr.len(), needed_for_writes(partition, min_isr));
            let racks = partition.isr.iter().filter_map(|&id| snapshot.broker(id)?.rack.as_ref());
            for (lost, rack) in racks.sorted().dedup_with_count() {
                match losses.get_mut(rack) {
                    Some(loss) if lost == in_sync => loss.offline += 1,
                    Some(loss) if in_sync >= needed && in_sync - lost < needed => loss.unwritable += 1,
                    _ => continue,
                }
                topics.insert(&topic.name);
            }
        }
    }
    let harmful = losses.values().filter(|loss| loss.offline + loss.unwritable > 0);
    let racks =
        few(harmful.map(|loss| format!("{} ({} offline, {} unwritable)", loss.rack, loss.offline, loss.unwritable)));
    let message = format!("partitions stop on losing rack {racks}: {}", named("topic", &topics));
    let next = "Keep `min.insync.replicas` in-sync replicas outside each rack, as factor 3 on 3 racks does for a minimum of 2.";
    audit.report(topics, Finding::warning(RACK_LOSS, message).next(next));
    losses.into_values().collect()
}
