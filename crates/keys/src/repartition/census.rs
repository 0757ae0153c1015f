//! What a scan learns of where each generation's records lie. Parts can be taken on any thread and merged.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::ops::Range;

use super::order::{Extent, Fit, MAX_GENERATIONS, Order};

/// Enough to show a generation that holds one stray key in a hundred. A rarer one shows in the next scan.
const SAMPLED_STRAYS: usize = 4096;

/// A key's hash, and a partition that it was found in.
pub(super) type Stray = (u32, usize);

/// The records of one partition, or of a part of it.
#[derive(Clone)]
pub(super) struct Census {
    /// By generation: the offset after the last record that fits no later one.
    through: [i64; MAX_GENERATIONS],
    /// The first record that fits no earlier one.
    from: [i64; MAX_GENERATIONS],
    /// The newest timestamp among its records whose keys moved on.
    newest_left_ms: [i64; MAX_GENERATIONS],
    /// The oldest timestamp among the records that came after such a move.
    oldest_moved_ms: [i64; MAX_GENERATIONS],
    has_gaps: bool,
    /// Records that fit no generation.
    pub strays: u64,
    pub first_stray: Option<i64>,
    /// The lowest hashes, which makes for the same sample in whatever order records come.
    pub sample: BTreeSet<Stray>,
}

impl Default for Census {
    fn default() -> Self {
        let (low, high) = ([i64::MIN; MAX_GENERATIONS], [i64::MAX; MAX_GENERATIONS]);
        let (has_gaps, strays, first_stray, sample) = Default::default();
        Self {
            through: low,
            from: high,
            newest_left_ms: low,
            oldest_moved_ms: high,
            has_gaps,
            strays,
            first_stray,
            sample,
        }
    }
}

/// A record as a scan sees it.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub hash: Option<u32>,
    pub partition: usize,
    pub offset: i64,
    pub timestamp_ms: i64,
}

impl Census {
    #[inline]
    pub(super) fn add(&mut self, counts: &[NonZeroU32], record: Sighting) {
        let fit = Fit::of(counts, record.hash, record.partition).unwrap_or_else(|| {
            self.strays += 1;
            self.first_stray.get_or_insert(record.offset);
            self.keep((record.hash.unwrap_or_default(), record.partition));
            Fit::OLDEST
        });
        let last = counts.len() - 1;
        if last == 0 {
            return;
        }
        self.through[fit.latest()] = record.offset + 1;
        self.from[fit.earliest()] = self.from[fit.earliest()].min(record.offset);
        self.has_gaps |= fit.has_gap();
        for generation in 0..last {
            if !fit.has(generation) && fit.latest() > generation {
                self.oldest_moved_ms[generation] = self.oldest_moved_ms[generation].min(record.timestamp_ms);
            } else if fit.has(generation) && (generation..=last).any(|later| !fit.has(later)) {
                self.newest_left_ms[generation] = self.newest_left_ms[generation].max(record.timestamp_ms);
            }
        }
    }

    fn keep(&mut self, stray: Stray) {
        if self.sample.len() < SAMPLED_STRAYS {
            self.sample.insert(stray);
        } else if self.sample.last().is_some_and(|last| stray < *last) && self.sample.insert(stray) {
            self.sample.pop_last();
        }
    }

    /// Takes in the next part of the same partition. Its sample goes to `whole`, so that memory stays bounded.
    pub(super) fn merge(&mut self, part: Self, whole: &mut Self) {
        for generation in 0..MAX_GENERATIONS {
            self.through[generation] = self.through[generation].max(part.through[generation]);
            self.from[generation] = self.from[generation].min(part.from[generation]);
            whole.newest_left_ms[generation] = whole.newest_left_ms[generation].max(part.newest_left_ms[generation]);
            whole.oldest_moved_ms[generation] = whole.oldest_moved_ms[generation].min(part.oldest_moved_ms[generation]);
        }
        self.first_stray = self.first_stray.or(part.first_stray);
        whole.has_gaps |= part.has_gaps;
        whole.strays += part.strays;
        part.sample.into_iter().for_each(|stray| whole.keep(stray));
    }

    /// The earliest generation that a record at this offset can be from.
    pub(super) fn earliest_at(&self, offset: i64) -> usize {
        self.from.iter().rposition(|&from| from <= offset).unwrap_or(0)
    }

    /// Whether a record of this pass is stamped later than some record that came after its generation.
    pub(super) fn overlaps(&self, pass: usize, timestamp_ms: i64) -> bool {
        timestamp_ms > self.oldest_moved_ms[pass]
    }

    /// Whether the order needs a look at single keys.
    pub(super) fn leaves_doubt(&self) -> bool {
        self.has_gaps || (0..MAX_GENERATIONS).any(|pass| self.overlaps(pass, self.newest_left_ms[pass]))
    }
}

pub(super) fn order_of(counts: &[NonZeroU32], scanned: &[Range<i64>], partitions: &[Census]) -> Order {
    let last = counts.len() - 1;
    let extent = |(offsets, census): (&Range<i64>, &Census)| {
        let running_max = census.through[..last].iter().scan(offsets.start, |end, &through| {
            *end = through.max(*end);
            Some(*end)
        });
        let through: Vec<_> = running_max.collect();
        let last_pass_from = through.last().map_or(offsets.start, |&end| end.min(census.from[last]));
        Extent { offsets: offsets.clone(), through, last_pass_from, none_older_from: Default::default() }
    };
    Order { counts: counts.to_vec(), partitions: scanned.iter().zip(partitions).map(extent).collect() }
}
