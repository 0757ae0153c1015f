//! Where keys were seen, for a fair selection of them that stays small however many there are.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use retopic_model::Partitioner;
use strum::VariantArray;

use crate::hash::{fingerprint, hash};

/// Half as many still put a share within 0.6 points, 19 times in 20.
const MAX_PLACEMENTS: usize = 50_000;

/// One key's hash in every family.
#[derive(Clone, Copy)]
pub(crate) struct Hashes([u32; Partitioner::VARIANTS.len()]);

impl Hashes {
    fn of(key: &[u8]) -> Self {
        Self(std::array::from_fn(|family| hash(Partitioner::VARIANTS[family], key)))
    }

    pub(crate) fn partition(&self, family: Partitioner, count: usize) -> usize {
        self.0[family as usize] as usize % count
    }
}

/// One key in one partition.
pub(crate) struct Placement {
    pub key: u64,
    pub hashes: Hashes,
    pub partition: usize,
    pub records: u64,
    pub seen_ms: RangeInclusive<i64>,
}

impl Placement {
    pub(crate) fn fits(&self, family: Partitioner, count: usize) -> bool {
        self.hashes.partition(family, count) == self.partition
    }
}

#[derive(Default)]
pub(crate) struct Census {
    placements: HashMap<(u64, usize), Placement, foldhash::fast::RandomState>,
    /// One key in 2 to this power is kept, chosen by its fingerprint so that all of a key's placements are.
    thinning: u32,
}

impl Census {
    pub(crate) fn add(&mut self, key: &[u8], partition: usize, timestamp_ms: i64) {
        let id = fingerprint(key);
        if id.leading_zeros() < self.thinning {
            return;
        }
        let placement = self.placements.entry((id, partition)).or_insert_with(|| Placement {
            key: id,
            hashes: Hashes::of(key),
            partition,
            records: 0,
            seen_ms: timestamp_ms..=timestamp_ms,
        });
        placement.records += 1;
        placement.seen_ms = timestamp_ms.min(*placement.seen_ms.start())..=timestamp_ms.max(*placement.seen_ms.end());
        if self.placements.len() > MAX_PLACEMENTS {
            self.thinning += 1;
            self.placements.retain(|(id, _), _| id.leading_zeros() >= self.thinning);
        }
    }

    /// Sorted by fingerprint, so a key's placements are together and any run of keys is a fair selection.
    pub(crate) fn finish(self) -> Vec<Placement> {
        let mut placements: Vec<_> = self.placements.into_values().collect();
        placements.sort_unstable_by_key(|placement| (placement.key, placement.partition));
        placements
    }
}

pub(crate) fn by_key(placements: &[Placement]) -> impl Iterator<Item = &[Placement]> {
    placements.chunk_by(|a, b| a.key == b.key)
}
