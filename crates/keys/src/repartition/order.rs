//! Where each record goes, and in which pass, so that a key that a growth split is joined in order.
//!
//! Each partition count that the source has had is a *generation*. A record *fits* the generations under which its
//! key belongs in its partition. The copy makes one pass per generation, oldest first, and a key's records within one
//! pass all come from one partition. So no clock and no memory per key is needed.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;

use retopic_model::Partitioner;
use serde::{Deserialize, Serialize};

use crate::hash::hash;

pub(super) const MAX_GENERATIONS: usize = 16;

/// A set of generations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fit(u32);

impl Fit {
    pub(super) const OLDEST: Self = Self(1);

    /// Keyless records fit every generation. `None` is a record that fits none.
    #[inline]
    pub(super) fn of(counts: &[NonZeroU32], hash: Option<u32>, partition: usize) -> Option<Self> {
        let fits = |count: NonZeroU32| hash.is_none_or(|hash| (hash % count) as usize == partition);
        let bits = counts.iter().rev().fold(0, |bits, &count| bits << 1 | u32::from(fits(count)));
        (bits != 0).then_some(Self(bits))
    }

    pub(super) fn has(self, generation: usize) -> bool {
        self.0 >> generation & 1 == 1
    }

    pub(super) fn earliest(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    pub(super) fn latest(self) -> usize {
        self.0.ilog2() as usize
    }

    /// Whether the key left the partition and came back, as some do from 4 to 6 to 8 partitions.
    pub(super) fn has_gap(self) -> bool {
        self.0.count_ones() as usize != self.latest() - self.earliest() + 1
    }

    pub(super) fn within(self, earliest: usize, latest: usize) -> Option<Self> {
        let bits = self.0 & (u32::MAX << earliest) & !(u32::MAX << (latest + 1));
        (bits != 0).then_some(Self(bits))
    }

    /// Without the generations before this one, but never without its latest.
    pub(super) fn since(self, generation: usize) -> Self {
        Self(self.0 & (u32::MAX << generation.min(self.latest())))
    }
}

/// librdkafka, whose default is CRC-32, treats an empty key as none.
#[inline]
pub(super) fn key_hash(partitioner: Partitioner, key: Option<&[u8]>) -> Option<u32> {
    key.filter(|key| !key.is_empty() || partitioner != Partitioner::Crc32).map(|key| hash(partitioner, key))
}

/// The keyless records of one partition stay together, and so in their order.
#[inline]
pub(super) fn target_of(hash: Option<u32>, source: usize, partitions: NonZeroU32) -> usize {
    (hash.unwrap_or(source as u32) % partitions) as usize
}

/// What the scan of the source found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Order {
    /// Ascending, up to the present count.
    pub counts: Vec<NonZeroU32>,
    pub partitions: Vec<Extent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Extent {
    /// What was scanned. Whatever follows is the live tail.
    pub offsets: Range<i64>,
    /// For each generation but the last: the offset after the last record that fits no later one.
    pub through: Vec<i64>,
    /// No record before this belongs to the last pass.
    pub last_pass_from: i64,
    /// By generation, where it is known: the offset from which on no record is from an earlier one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub none_older_from: BTreeMap<usize, i64>,
}

impl Extent {
    /// The earliest generation that a record at this offset can be from.
    pub(super) fn earliest_at(&self, offset: i64) -> usize {
        self.none_older_from.iter().rfind(|(_, from)| **from <= offset).map_or(0, |(&generation, _)| generation)
    }

    /// The generation that the first known growth after this offset ended.
    pub(super) fn ended_after(&self, offset: i64) -> Option<usize> {
        self.none_older_from.iter().find(|(_, from)| offset < **from).map(|(&generation, _)| generation)
    }

    /// The latest generation that a record at this offset can be from.
    #[inline]
    pub(super) fn latest_at(&self, offset: i64) -> usize {
        self.through.iter().take_while(|&&end| end <= offset).count()
    }

    /// It never falls as the offset rises, so one key's records in one partition keep their order in any case.
    #[inline]
    pub(super) fn pass_of(&self, fit: Option<Fit>, offset: i64) -> usize {
        if offset >= self.offsets.end {
            return self.through.len();
        }
        let mut fit = fit.unwrap_or(Fit::OLDEST);
        if !self.none_older_from.is_empty() && fit.has_gap() {
            fit = fit.since(self.earliest_at(offset));
        }
        fit.within(0, self.latest_at(offset)).map_or(fit.earliest(), Fit::latest)
    }

    /// The scanned offsets that can hold records of a pass.
    pub(super) fn of_pass(&self, pass: usize) -> Range<i64> {
        match self.through.last() {
            Some(&end) if pass < self.through.len() => self.offsets.start..end,
            _ => self.last_pass_from..self.offsets.end,
        }
    }
}

impl Order {
    pub(super) fn passes(&self) -> usize {
        self.counts.len()
    }

    pub(super) fn grown_from(&self) -> Vec<u32> {
        self.counts.iter().take(self.passes().saturating_sub(1)).map(|count| count.get()).collect()
    }

    pub(super) fn starts_of(&self, pass: usize) -> Vec<i64> {
        self.partitions.iter().map(|extent| extent.of_pass(pass).start).collect()
    }

    pub(super) fn ends_of(&self, pass: usize) -> Vec<i64> {
        self.partitions.iter().map(|extent| extent.of_pass(pass).end).collect()
    }
}
