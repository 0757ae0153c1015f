//! The best brokers for one partition, given where all the others are.

use super::Bytes;
use super::brokers::{BrokerIndex, Seats, Standing};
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

    /// Lower is better. Bytes come first, unless this replica is too small to change them.
    fn burden(&self, broker: BrokerIndex) -> (Bytes, u32, u32, Bytes, u32) {
        let load = &self.layout.load[broker];
        let is_heavy = self.layout.light_size.is_some_and(|light| self.row.size > light);
        let of_topic = self.layout.replicas_of(self.row.topic, broker);
        (if is_heavy { load.bytes } else { 0 }, of_topic, load.replicas, load.bytes, self.row.tie_break(broker))
    }

    /// The replicas that stay, in their present order, and the most that one rack may hold.
    fn survivors(&self) -> (Seats, usize) {
        let brokers = self.layout.brokers;
        let home = &self.row.home;
        let mut ranked: Seats = home.iter().copied().filter(|&broker| !brokers[broker].standing.evicts()).collect();
        ranked.sort_by_key(|broker| {
            let health = (self.offline.contains(broker), self.out_of_sync.contains(broker));
            (health, brokers[*broker].standing != Standing::Usable, home.first() != Some(broker), self.burden(*broker))
        });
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
            brokers
                .racks()
                .filter(|&(rack, _)| brokers.in_rack(seats, rack) < limit)
                .flat_map(|(_, usable)| usable.iter().copied())
                .filter(|broker| !seats.contains(broker) && !self.out_of_sync.contains(broker))
                .min_by_key(|&broker| (self.layout.disks.shortfall(broker, self.row.size), self.burden(broker)))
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
