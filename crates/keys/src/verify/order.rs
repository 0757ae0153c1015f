//! Judges each key's history: is it split, and does its version ever go backwards?

use std::io;

use itertools::Itertools;

use super::spill::{self, Kind, Sighting, Spill};

const EXAMPLES: usize = 10;
/// 20 MiB. A longer history is thinned for the comparison across partitions, which can then miss a regression but
/// never invents one.
const MAX_HISTORY: usize = 1 << 19;

#[derive(Default)]
pub(super) struct Order {
    pub keys: u64,
    pub split_keys: u64,
    /// The first record in each partition.
    pub split_examples: Vec<Vec<Sighting>>,
    pub regressed_keys: u64,
    pub regressed_across: u64,
    /// Those across partitions first.
    pub regressions: Vec<(Sighting, Sighting)>,
}

#[derive(Default)]
struct History {
    firsts: Vec<Sighting>,
    /// Versions and tombstones.
    events: Vec<Sighting>,
    regression: Option<(Sighting, Sighting)>,
    is_too_long: bool,
}

pub(super) fn judge(spills: Vec<Spill>) -> io::Result<Order> {
    let (mut order, mut history) = (Order::default(), History::default());
    spill::merge(spills, |sighting| {
        if history.firsts.first().is_some_and(|first| first.key != sighting.key) {
            order.close(&mut history);
        }
        history.add(sighting);
    })?;
    if !history.firsts.is_empty() {
        order.close(&mut history);
    }
    Ok(order)
}

/// A key may start again from any version after its tombstone.
fn goes_back(earlier: &Sighting, later: &Sighting) -> bool {
    earlier.kind == Kind::VERSION && later.kind == Kind::VERSION && later.version < earlier.version
}

fn crosses((earlier, later): &(Sighting, Sighting)) -> bool {
    earlier.partition != later.partition
}

impl History {
    #[inline]
    fn add(&mut self, sighting: Sighting) {
        if self.firsts.last().is_none_or(|first| first.partition != sighting.partition) {
            self.firsts.push(sighting);
        }
        if sighting.kind == Kind::NO_VERSION {
            return;
        }
        if let Some(last) =
            self.events.last().filter(|it| it.partition == sighting.partition && goes_back(it, &sighting))
        {
            self.regression.get_or_insert((*last, sighting));
        }
        if self.events.len() == MAX_HISTORY {
            self.thin();
        }
        self.events.push(sighting);
    }

    /// Keeps every tombstone, since without one a new life would look like a regression.
    #[cold]
    fn thin(&mut self) {
        let mut keep = [true, false].into_iter().cycle();
        self.events.retain(|event| event.kind == Kind::TOMBSTONE || keep.next() == Some(true));
        if self.events.len() > MAX_HISTORY / 4 * 3 {
            self.events.clear();
            self.is_too_long = true;
        }
    }

    /// Only timestamps order records across partitions, and equal ones prove nothing.
    fn regression_across(&mut self) -> Option<(Sighting, Sighting)> {
        self.events.sort_unstable_by_key(|event| (event.timestamp_ms, event.kind, event.version));
        let deletions: Vec<_> =
            self.events.iter().filter(|event| event.kind == Kind::TOMBSTONE).map(|event| event.timestamp_ms).collect();
        // A tombstone of the same millisecond may lie between the two.
        let is_clear = |event: &Sighting| deletions.binary_search(&event.timestamp_ms).is_err();
        let pairs =
            self.events.iter().copied().tuple_windows().filter(|(earlier, later)| is_clear(earlier) && is_clear(later));
        pairs.filter(|_| !self.is_too_long).find(|pair| crosses(pair) && goes_back(&pair.0, &pair.1))
    }
}

impl Order {
    #[inline]
    fn close(&mut self, history: &mut History) {
        self.keys += 1;
        let mut across = None;
        if history.firsts.len() > 1 {
            self.split_keys += 1;
            self.split_examples.extend((self.split_examples.len() < EXAMPLES).then(|| history.firsts.clone()));
            across = history.regression_across();
        }
        if let Some(regression) = across.or(history.regression.take()) {
            self.regressed_keys += 1;
            self.regressed_across += u64::from(across.is_some());
            self.regressions.push(regression);
            self.regressions.sort_by_key(|regression| !crosses(regression));
            self.regressions.truncate(EXAMPLES);
        }
        history.firsts.clear();
        history.events.clear();
        history.is_too_long = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One key's records, as partition and version, a millisecond apart. Returns split, regressed and across.
    fn judged(records: &[(u32, Option<i64>)]) -> [u64; 3] {
        let mut spill = Spill::one_of(1);
        for (time, &(partition, version)) in (0..).zip(records) {
            let kind = if version.is_some() { Kind::VERSION } else { Kind::TOMBSTONE };
            let version = version.unwrap_or_default();
            spill.push(Sighting { key: 1, partition, kind, offset: time, timestamp_ms: time, version }).unwrap();
        }
        let order = judge(vec![spill]).unwrap();
        [order.split_keys, order.regressed_keys, order.regressed_across]
    }

    #[test]
    fn tells_a_move_from_a_regression() {
        assert_eq!(judged(&[(0, Some(1)), (0, Some(1)), (0, Some(2))]), [0, 0, 0]);
        assert_eq!(judged(&[(0, Some(2)), (0, Some(1))]), [0, 1, 0]);
        assert_eq!(judged(&[(5, Some(1)), (5, Some(2)), (3, Some(3))]), [1, 0, 0]);
        assert_eq!(judged(&[(0, Some(1)), (3, Some(4)), (3, Some(6)), (0, Some(5)), (3, Some(7))]), [1, 1, 1]);
        assert_eq!(judged(&[(0, Some(5)), (3, Some(6)), (3, Some(3))]), [1, 1, 0]);
    }

    #[test]
    fn a_tombstone_starts_a_new_life() {
        assert_eq!(judged(&[(0, Some(9)), (0, None), (0, Some(1))]), [0, 0, 0]);
        assert_eq!(judged(&[(0, Some(9)), (3, None), (3, Some(1))]), [1, 0, 0]);
    }
}
