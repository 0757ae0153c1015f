//! Words for why replicas cannot be placed.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use retopic_model::codes::{placement, plan};
use retopic_model::{Finding, Size, count, few, named};

use super::Bytes;
use super::brokers::{Brokers, Standing};
use super::choose::Obstacle;
use super::layout::{Layout, TopicIndex};

pub(super) fn mixed_racks(brokers: &Brokers) -> Option<Finding> {
    let staying = brokers.members().filter(|member| member.broker.live && member.standing != Standing::Draining);
    let (racked, rackless): (Vec<_>, Vec<_>) = staying.map(|member| member.broker).partition(|it| it.rack.is_some());
    if racked.is_empty() || rackless.is_empty() {
        return None;
    }
    let [racked, rackless] = [racked, rackless].map(|side| named("broker", side.iter().map(|broker| broker.id)));
    let message = format!("a rack is set on {racked} but not on {rackless}, so the spread over racks cannot be judged");
    Some(Finding::error(placement::MIXED_RACKS, message).next(format!("Set `broker.rack` on {rackless}.")))
}

pub(super) fn factor(brokers: &Brokers, factor: usize) -> Option<Finding> {
    (factor > brokers.usable().count())
        .then(|| too_few_brokers(brokers, &format!("factor {factor} needs more brokers")))
}

/// The finding for rows that met `obstacle`, while they still sit on their nearest miss.
pub(super) fn explain(layout: &Layout, topic: TopicIndex, obstacle: Obstacle, rows: &[usize]) -> Finding {
    let first = layout.rows_of(topic).start;
    let partitions = named("partition", rows.iter().map(|row| row - first));
    let finding = match obstacle {
        Obstacle::Brokers => {
            too_few_brokers(layout.brokers, &format!("no broker is left to take a replica of {partitions}"))
        }
        Obstacle::Racks => fewer_racks(layout, rows, &partitions),
        Obstacle::Disk => disk_full(layout, rows, &partitions),
    };
    finding.on(layout.name(topic))
}

fn too_few_brokers(brokers: &Brokers, problem: &str) -> Finding {
    let unusable = brokers.members().filter(|member| member.standing != Standing::Usable);
    let by_standing = unusable.map(|member| (member.standing, member.broker.id)).into_group_map();
    let reasons =
        by_standing.into_iter().sorted().map(|(standing, ids)| format!("; {standing}: {}", few(ids))).join("");
    let usable = count(brokers.usable().count(), "usable broker");
    Finding::error(placement::TOO_FEW_BROKERS, format!("{problem}: the cluster has {usable}{reasons}"))
        .next("Add a broker, or lower the topic's `replicationFactor`.")
}

fn fewer_racks(layout: &Layout, rows: &[usize], partitions: &str) -> Finding {
    let brokers = layout.brokers;
    let mut lost = BTreeSet::new();
    for row in rows.iter().map(|&row| &layout.rows[row]) {
        let left = row.home.iter().filter(|&&broker| brokers.in_rack(&row.seats, brokers[broker].rack) == 0);
        lost.extend(left.filter_map(|&broker| brokers[broker].broker.rack.as_ref()));
    }
    let racks = named("rack", lost);
    let message = format!("{partitions} would be left on fewer racks: no other broker in {racks} can take a replica");
    Finding::error(plan::FEWER_RACKS, message).next(format!("Add a broker in {racks} first."))
}

fn disk_full(layout: &Layout, rows: &[usize], partitions: &str) -> Finding {
    let mut over: BTreeMap<_, Bytes> = BTreeMap::new();
    for &row in rows {
        for broker in layout.rows[row].copies() {
            let worst = over.entry(layout.brokers.id(broker)).or_default();
            *worst = layout.disks.overdraft(row, broker).max(*worst);
        }
    }
    over.retain(|_, bytes| *bytes > 0);
    let amounts = few(over.iter().map(|(id, &bytes)| format!("by {} on broker {id}", size(bytes))));
    let limit = layout.disks.max_percent;
    Finding::error(
        placement::DISK_FULL,
        format!("copying {partitions} would pass the disk limit of {limit}% {amounts}"),
    )
    .next("Free or add disk space, or raise `--max-disk-percent`.")
}

pub(super) fn size(bytes: Bytes) -> Size {
    Size(bytes.clamp(0, Bytes::from(u64::MAX)) as u64)
}
