//! Where a sample's windows lie, and what each stands for.

use std::ops::Range;

use itertools::Itertools;
use retopic_kafka::{Chunk, ReadRange, Until};

use super::Window;
use crate::extent::{Extent, span};

const MAX_WINDOWS: u64 = 32;
const MIN_WINDOW_BYTES: u64 = 32 << 10;
/// A window is planned shorter than its bytes allow, so that the newest one reaches the partition's end.
const FILL: f64 = 0.8;

struct Unread<'a> {
    extent: &'a Extent,
    offsets: Range<i64>,
    bytes_per_offset: f64,
    batch_bytes: u64,
}

impl Unread<'_> {
    fn bytes(&self) -> f64 {
        span(&self.offsets) as f64 * self.bytes_per_offset
    }

    /// The newest first.
    fn windows(&self, budget: u64) -> impl Iterator<Item = ReadRange> {
        let offsets = span(&self.offsets);
        // A fetch returns whole batches, so a smaller window would cost as much.
        let count = (budget / MIN_WINDOW_BYTES.max(2 * self.batch_bytes)).clamp(1, MAX_WINDOWS).min(offsets);
        let bytes = budget / count;
        let length = ((bytes as f64 * FILL / self.bytes_per_offset) as i64).max(1);
        let edge =
            move |place: u64| self.offsets.start + (u128::from(offsets) * u128::from(place) / u128::from(count)) as i64;
        (0..count).rev().map(move |place| ReadRange {
            partition: self.extent.at.clone(),
            from: edge(place).max(edge(place + 1).saturating_sub(length)),
            until: Until::OffsetOrBytes(edge(place + 1), bytes.try_into().unwrap_or(usize::MAX)),
        })
    }
}

/// Shares `budget` out by the bytes that each partition seems to hold. All the tails come first.
pub(super) fn after_heads(extents: &[Extent], heads: &[Window], budget: u64) -> Vec<ReadRange> {
    let unread = heads.iter().map(|head| {
        let extent = &extents[head.partition];
        let batches = || head.chunks.iter().flat_map(Chunk::batches);
        Unread {
            extent,
            offsets: head.offsets.end..extent.committed.end,
            bytes_per_offset: (batches().map(|it| it.size()).sum::<usize>() as f64 / span(&head.offsets) as f64)
                .max(1.0),
            batch_bytes: batches().map(|batch| batch.size() as u64).max().unwrap_or(0),
        }
    });
    let unread = unread.filter(|unread| !unread.offsets.is_empty()).collect_vec();
    let total: f64 = unread.iter().map(Unread::bytes).sum();
    let windows = unread.iter().flat_map(|it| it.windows((budget as f64 * it.bytes() / total) as u64).enumerate());
    // Counting in reversed binary halves the gaps with each round, so a sample that is cut short is still spread out.
    windows.sorted_by_key(|(age, _)| age.reverse_bits()).map(|(_, range)| range).collect()
}

/// Each offset that was not read is stood for by the nearest window.
pub(super) fn weigh(partition: &Range<i64>, windows: &mut [Window]) {
    let middles = windows.iter().tuple_windows().map(|(a, b)| a.offsets.end.midpoint(b.offsets.start));
    let edges = [partition.start].into_iter().chain(middles).chain([partition.end]).collect_vec();
    for (window, (start, end)) in windows.iter_mut().zip(edges.into_iter().tuple_windows()) {
        window.weight = span(&(start..end)) as f64 / span(&window.offsets) as f64;
    }
}
