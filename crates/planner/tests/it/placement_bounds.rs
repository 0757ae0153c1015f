//! The hard constraints and lower bounds, worked out apart from the placer.

use std::collections::BTreeMap;

use itertools::Itertools;
use retopic_model::{BrokerId, Move, Rack, Snapshot};

/// For a cluster whose brokers are all live. `barred` ones may hold nothing of a partition that changes.
pub(crate) struct Bounds<'a> {
    pub snapshot: &'a Snapshot,
    pub barred: &'a [BrokerId],
}

impl Bounds<'_> {
    fn by_rack(&self, brokers: impl IntoIterator<Item = BrokerId>) -> BTreeMap<Option<Rack>, usize> {
        let allowed = brokers.into_iter().filter(|broker| !self.barred.contains(broker));
        allowed.map(|id| self.snapshot.broker(id).expect("a listed broker").rack.clone()).counts().into_iter().collect()
    }

    /// How many racks a partition must be on, and the most replicas that one may hold.
    fn racks_and_cap(&self, factor: usize) -> (usize, usize) {
        let racks = self.by_rack(self.snapshot.brokers.iter().map(|broker| broker.id));
        let cap = (1..=factor).find(|&cap| racks.values().map(|&size| size.min(cap)).sum::<usize>() >= factor);
        (racks.len().min(factor), cap.expect("enough brokers"))
    }

    pub(crate) fn fewest_copies(&self, from: &[BrokerId], factor: usize) -> usize {
        let (racks, cap) = self.racks_and_cap(factor);
        let survivors = self.by_rack(from.iter().copied());
        let kept: usize = survivors.values().map(|&count| count.min(cap)).sum();
        factor.saturating_sub(kept).max(racks.saturating_sub(survivors.len()))
    }

    pub(crate) fn is_legal(&self, replicas: &[BrokerId]) -> bool {
        replicas.iter().all_unique() && self.fewest_copies(replicas, replicas.len()) == 0
    }

    pub(crate) fn assert_optimal(&self, change: &Move, factor: usize, seed: u64) {
        assert!(change.to.len() == factor && self.is_legal(&change.to), "seed {seed}: {change:?}");
        assert_eq!(change.added().len(), self.fewest_copies(&change.from, factor), "seed {seed}: {change:?}");
        if change.to.contains(&change.from[0]) {
            assert_eq!(change.to[0], change.from[0], "seed {seed}: the preferred leader changed");
        }
    }
}

/// The band of 10% around the mean.
pub(crate) fn band(loads: &[u64]) -> (f64, f64) {
    let mean = loads.iter().sum::<u64>() as f64 / loads.len() as f64;
    (0.9 * mean, 1.1 * mean)
}

/// The least that a rebalance copies: the excess above the band or the deficit below it, whichever is larger.
pub(crate) fn fewest_bytes(loads: &[u64]) -> f64 {
    let (low, high) = band(loads);
    let excess: f64 = loads.iter().map(|&load| (load as f64 - high).max(0.0)).sum();
    excess.max(loads.iter().map(|&load| (low - load as f64).max(0.0)).sum())
}

pub(crate) fn spread(loads: &[u64]) -> u64 {
    loads.iter().minmax().into_option().map_or(0, |(least, most)| most - least)
}
