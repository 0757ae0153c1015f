//! Looks at single keys, where the generations alone do not settle their order.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::census::{Census, Sighting};
use super::order::{Fit, Order};

/// About 100 MB.
const MAX_KEYS: usize = 1_500_000;

/// Why a record's place in its key's order is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(super) enum Doubt {
    #[strum(to_string = "its key left this partition and came back, and nothing shows which visit it is from")]
    WhichVisit,
    #[strum(to_string = "it is stamped earlier than a record of its key that an older partition count placed")]
    Backwards,
    #[strum(to_string = "timestamps from before and after a growth overlap for too many keys to check")]
    TooManyKeys,
}

/// Takes the records in the order of the copy.
pub(super) struct Doubts<'a> {
    order: &'a Order,
    partitions: &'a [Census],
    whole: &'a Census,
    /// By a hash of the key: its newest timestamp that overlaps a later generation, and where that record is.
    newest: HashMap<u64, (i64, usize)>,
}

impl<'a> Doubts<'a> {
    pub(super) fn new(order: &'a Order, partitions: &'a [Census], whole: &'a Census) -> Self {
        Self { order, partitions, whole, newest: HashMap::new() }
    }

    pub(super) fn check(&mut self, pass: usize, key: &[u8], record: Sighting) -> Result<(), Doubt> {
        let Sighting { hash, partition, offset, timestamp_ms } = record;
        let (extent, last) = (&self.order.partitions[partition], self.order.passes() - 1);
        let Some(fit) = Fit::of(&self.order.counts, hash, partition) else { return Ok(()) };
        let never_moved = (0..=last).all(|generation| fit.has(generation));
        if never_moved || extent.pass_of(Some(fit), offset) != pass {
            return Ok(());
        }
        let possible = fit.within(self.partitions[partition].earliest_at(offset), extent.latest_at(offset));
        if fit.has_gap() && possible.is_none_or(Fit::has_gap) {
            return Err(Doubt::WhichVisit);
        }
        let key = xxh3_64(key);
        if self.newest.get(&key).is_some_and(|&(newest, at)| at != partition && newest > timestamp_ms) {
            return Err(Doubt::Backwards);
        }
        if self.whole.overlaps(pass, timestamp_ms) {
            let newest = self.newest.entry(key).or_insert((timestamp_ms, partition));
            if timestamp_ms >= newest.0 {
                *newest = (timestamp_ms, partition);
            }
        }
        if self.newest.len() > MAX_KEYS { Err(Doubt::TooManyKeys) } else { Ok(()) }
    }
}
