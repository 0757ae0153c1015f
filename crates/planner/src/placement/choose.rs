//! The best brokers for one partition, given where all the others are.

use std::cmp::Ordering;

use super::Bytes;
use super::brokers::{BrokerIndex, Seats};
use super::layout::{Layout, Row};

/// The constraint that a partition cannot meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Obstacle {
    Brokers,
    Racks,
    Disk,
}

/// Puts a row on `factor` brokers with as few copies as the racks allow.
///
/// On an obstacle the row is left on the nearest miss, so that a refusal can say by how much. The caller takes it back.
pub(super) fn reseat(layout: &mut Layout, index: usize, factor: usize) -> Result<(), Obstacle> {
    layout.assign(index, Seats::new());
    let row = &layout.rows[index];
    let choice = Choice::new(layout, row, factor);
    let (mut seats, cap) = choice.survivors();
    while seats.len() < factor
        && let Some(broker) = choice.destination(&seats, cap)
    {
        seats.push(broker);
    }
    let outcome = choice.judge(&seats);
    layout.assign(index, seats);
    outcome
}

struct Choice<'a> {
    layout: &'a Layout<'a>,
    row: &'a Row<'a>,
    factor: usize,
    offline: Seats,
    /// Offline or lagging.
    out_of_sync: Seats,
}

impl<'a> Choice<'a> {
    fn new(layout: &'a Layout<'a>, row: &'a Row<'a>, factor: usize) -> Self {
        let brokers = layout.brokers;
        let (mut offline, mut out_of_sync) = (Seats::new(), Seats::new());
        if let Some(partition) = row.partition {
            let lagging = partition.out_of_sync();
            for &broker in &row.home {
                let id = brokers.id(broker);
                let is_offline = !brokers[broker].broker.live || partition.offline.contains(&id);
                offline.extend(is_offline.then_some(broker));
                out_of_sync.extend((is_offline || lagging.contains(&id)).then_some(broker));
            }
        }
        Self { layout, row, factor, offline, out_of_sync }
    }

    /// Orders brokers from the least loaded. Bytes come first, unless this replica is too small to change them.
    fn by_load(&self, a: BrokerIndex, b: BrokerIndex) -> Ordering {
        let (layout, row) = (self.layout, self.row);
        let by_bytes = || layout.load[a].bytes.cmp(&layout.load[b].bytes);
        let is_heavy = layout.light_size.is_some_and(|light| row.size > light);
        (if is_heavy { by_bytes() } else { Ordering::Equal })
            .then_with(|| layout.replicas_of(row.topic, a).cmp(&layout.replicas_of(row.topic, b)))
            .then_with(|| layout.load[a].replicas.cmp(&layout.load[b].replicas))
            .then_with(by_bytes)
            .then_with(|| row.tie_break(a).cmp(&row.tie_break(b)))
    }

    /// The replicas that stay, in their present order, and the most that one rack may hold.
    fn survivors(&self) -> (Seats, usize) {
        let brokers = self.layout.brokers;
        let home = &self.row.home;
        let mut ranked: Seats = home.iter().copied().filter(|&broker| !brokers[broker].standing.evicts()).collect();
        let flaws = |broker: &BrokerIndex| {
            let health = (self.offline.contains(broker), self.out_of_sync.contains(broker));
            (health, !brokers.is_usable(*broker), home.first() != Some(broker))
        };
        ranked.sort_by(|a, b| flaws(a).cmp(&flaws(b)).then_with(|| self.by_load(*a, *b)));
        // A cut takes its replicas from those that are out of sync, before any other.
        let out_of_sync_quota = self.factor.saturating_sub(home.len() - self.out_of_sync.len());
        let may_stay = |kept: &Seats, broker: &BrokerIndex| {
            !self.out_of_sync.contains(broker)
                || kept.iter().filter(|it| self.out_of_sync.contains(it)).count() < out_of_sync_quota
        };

        let mut kept = Seats::new();
        for broker in &ranked {
            if kept.len() < self.factor && brokers.in_rack(&kept, brokers[*broker].rack) == 0 && may_stay(&kept, broker)
            {
                kept.push(*broker);
            }
        }
        let barred: Seats = self.out_of_sync.iter().copied().filter(|broker| !may_stay(&kept, broker)).collect();
        let cap = brokers.rack_cap(self.factor, &barred);
        if kept.len() < ranked.len().min(self.factor) {
            let is_open = |usable: &[BrokerIndex]| usable.iter().any(|broker| !self.out_of_sync.contains(broker));
            let racks_to_reach =
                brokers.racks().filter(|&(rack, usable)| brokers.in_rack(&kept, rack) == 0 && is_open(usable)).count();
            for broker in &ranked {
                let has_room =
                    kept.len() + racks_to_reach < self.factor && brokers.in_rack(&kept, brokers[*broker].rack) < cap;
                if has_room && !kept.contains(broker) && may_stay(&kept, broker) {
                    kept.push(*broker);
                }
            }
        }
        (self.row.in_present_order(kept), cap)
    }

    /// The broker for one more replica: in a new rack while there is one, and with disk to spare if any has it.
    fn destination(&self, seats: &Seats, cap: usize) -> Option<BrokerIndex> {
        let brokers = self.layout.brokers;
        [1, cap].into_iter().find_map(|limit| {
            let mut best: Option<(Bytes, BrokerIndex)> = None;
            for (_, usable) in brokers.racks().filter(|&(rack, _)| brokers.in_rack(seats, rack) < limit) {
                for &broker in usable {
                    let shortfall = self.layout.disks.shortfall(broker, self.row.size);
                    let beats =
                        |(least, other)| shortfall.cmp(&least).then_with(|| self.by_load(broker, other)).is_lt();
                    if best.is_none_or(beats) && !seats.contains(&broker) && !self.out_of_sync.contains(&broker) {
                        best = Some((shortfall, broker));
                    }
                }
            }
            best.map(|(_, broker)| broker)
        })
    }

    fn judge(&self, seats: &Seats) -> Result<(), Obstacle> {
        let (brokers, row) = (self.layout.brokers, self.row);
        if seats.len() < self.factor {
            Err(Obstacle::Brokers)
        } else if brokers.known_racks(seats) < brokers.known_racks(&row.home).min(self.factor) {
            Err(Obstacle::Racks)
        } else if seats.iter().any(|broker| !row.home.contains(broker) && !self.layout.disks.fits(*broker, row.size)) {
            Err(Obstacle::Disk)
        } else {
            Ok(())
        }
    }
}
