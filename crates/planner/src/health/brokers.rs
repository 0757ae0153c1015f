//! Whether brokers are up, evenly loaded and have disk to spare.

use itertools::Itertools;
use retopic_model::codes::health::*;
use retopic_model::{Broker, BrokerHealth, BrokerId, Finding, Load, LogDir, Size, few, named};

use super::Audit;
use crate::{load, placement};

/// Well outside the band that a rebalance reaches, so that its next step ends the finding.
const SKEW_PERCENT: u128 = 25;
/// Differences up to these are noise, whatever their share.
const FEW_PARTITIONS: u64 = 5;
const FEW_BYTES: u64 = 10_000_000;

pub(super) fn check(audit: &mut Audit) -> Vec<BrokerHealth> {
    let snapshot = audit.snapshot;
    let describe = |(broker, load): (&Broker, Load)| BrokerHealth {
        id: broker.id,
        rack: broker.rack.clone(),
        live: broker.live,
        load,
        disk_percent: broker.log_dirs.iter().filter_map(percent_full).max(),
    };
    let loads = load::before_and_after(snapshot, &[]).into_iter().map(|broker| broker.before);
    let brokers = snapshot.brokers.iter().zip(loads).map(describe).collect_vec();

    // A drained broker stays registered after it is switched off, and that harms nothing.
    let down = brokers.iter().filter(|it| !it.live && it.load.replicas > 0).map(|it| it.id).collect_vec();
    audit.report(
        &down,
        Finding::error(BROKER_DOWN, format!("down while holding replicas: {}", named("broker", &down)))
            .next(format!("Restart, or move the replicas with `retopic rebalance --drain {}`.", down.iter().join(","))),
    );
    let unreachable = &audit.facts.unreachable;
    if let Some(failure) = unreachable.values().next() {
        let message = format!("no answer from {}: {failure}", named("broker", unreachable.keys()));
        let next =
            "Run again: a cluster takes about 9 s to notice a crash. If this stays, check the network from here.";
        audit.report(unreachable.keys(), Finding::error(BROKER_UNREACHABLE, message).next(next));
    }
    check_disks(audit);
    check_skew(audit, &brokers);
    brokers
}

fn percent_full(dir: &LogDir) -> Option<u8> {
    let total = dir.total_bytes.filter(|total| total.0 > 0)?;
    Some((u128::from((total - dir.usable_bytes?).0) * 100).div_ceil(u128::from(total.0)) as u8)
}

fn check_disks(audit: &mut Audit) {
    let limit = audit.options.limits.max_disk_percent;
    let dirs = audit.snapshot.brokers.iter().flat_map(|broker| broker.log_dirs.iter().map(|dir| (broker.id, dir)));
    let full = dirs.filter_map(|(id, dir)| Some((id, dir, percent_full(dir).filter(|&it| it > limit)?))).collect_vec();
    let which = few(full.iter().map(|(id, dir, percent)| format!("{} on broker {id} ({percent}%)", dir.path)));
    audit.report(
        full.iter().map(|&(id, ..)| id).dedup(),
        Finding::error(DISK_OVER_LIMIT, format!("more than {limit}% full: {which}"))
            .next("Add space, lower a retention, or `retopic rebalance` if other brokers have room."),
    );
}

fn check_skew(audit: &mut Audit, brokers: &[BrokerHealth]) {
    let usable = placement::usable_brokers(audit.snapshot, &audit.options.limits, &[]);
    let brokers = brokers.iter().filter(|broker| usable.contains(&broker.id)).collect_vec();
    let outliers = |amount: fn(&Load) -> Option<u64>, noise, show| {
        let amounts: Option<Vec<_>> = brokers.iter().map(|broker| Some((broker.id, amount(&broker.load)?))).collect();
        outliers(&amounts.unwrap_or_default(), noise, show)
    };
    let (ids, which) =
        outliers(|load| load.bytes.map(|it| it.0), FEW_BYTES, (|bytes| Size(bytes).to_string()) as fn(u64) -> String);
    let finding = Finding::warning(BYTE_SKEW, format!("bytes are uneven: {which}"));
    audit.report(ids, finding.next("`retopic rebalance` evens them, as far as the racks' sizes allow."));

    let (ids, which) = outliers(|load| Some(load.replicas as u64), FEW_PARTITIONS, |replicas| replicas.to_string());
    let finding = Finding::info(REPLICA_SKEW, format!("replicas are uneven: {which}"));
    audit.report(ids, finding.next("`retopic rebalance` evens bytes first. Where those are even, this can stay."));

    let (ids, which) = outliers(|load| Some(load.leaders as u64), FEW_PARTITIONS, |leaders| leaders.to_string());
    let finding = Finding::warning(LEADER_SKEW, format!("leaders are uneven: {which}"));
    audit.report(
        ids,
        finding.next("`retopic rebalance --leaders-only` evens them among the brokers that hold replicas."),
    );
}

/// The brokers that are far from the mean, furthest first, and the same in words.
fn outliers(amounts: &[(BrokerId, u64)], noise: u64, show: fn(u64) -> String) -> (Vec<BrokerId>, String) {
    let mean = amounts.iter().map(|&(_, amount)| u128::from(amount)).sum::<u128>() / amounts.len().max(1) as u128;
    let distance = |amount: u64| u128::from(amount).abs_diff(mean);
    let far = amounts.iter().filter(|&&(_, amount)| distance(amount) > (mean * SKEW_PERCENT / 100).max(noise.into()));
    let far = far.sorted_by_key(|&&(_, amount)| std::cmp::Reverse(distance(amount))).collect_vec();
    let which = named("broker", far.iter().map(|&&(id, amount)| format!("{id} ({})", show(amount))));
    (far.iter().map(|&&(id, _)| id).collect(), format!("{which} against a mean of {}", show(mean as u64)))
}
