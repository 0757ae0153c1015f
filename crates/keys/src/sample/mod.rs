//! Reads a bounded sample of a topic: the head of every partition, its tail, and windows spread between them.

mod layout;

use std::ops::Range;

use itertools::Itertools;
use retopic_kafka::{Chunk, Client, Error, ReadLimits, ReadRange, Until};
use retopic_model::{Coverage, Size};

use crate::extent::{self, Extent, span};

pub const DEFAULT_SAMPLE: Size = Size(64 << 20);

pub(crate) struct Sample {
    /// By partition, then by offset.
    pub windows: Vec<Window>,
    pub fetched_bytes: Size,
}

/// Consecutive offsets of one partition.
pub(crate) struct Window {
    pub partition: usize,
    pub offsets: Range<i64>,
    pub chunks: Vec<Chunk>,
    /// How many of the topic's records each of its records stands for.
    pub weight: f64,
}

impl Sample {
    pub(crate) async fn read(client: &Client, extents: &[Extent], budget: Size) -> Result<Self, Error> {
        let mut sample = Self { windows: Vec::new(), fetched_bytes: Size(0) };
        // The heads show how many bytes an offset takes, which says how long the other windows can be.
        let share = usize::try_from(budget.0 / 8).unwrap_or(usize::MAX) / extents.len().max(1);
        let heads = extents.iter().map(|extent| ReadRange {
            partition: extent.at.clone(),
            from: extent.committed.start,
            until: Until::OffsetOrBytes(extent.committed.end, share),
        });
        sample.add(client, &heads.collect_vec(), budget.0 / 2).await?;
        let left = (budget - sample.fetched_bytes).0;
        let rest = layout::after_heads(extents, &sample.windows, left - left / 8);
        sample.add(client, &rest, left).await?;
        sample.windows.sort_by_key(|window| (window.partition, window.offsets.start));
        for windows in sample.windows.chunk_by_mut(|a, b| a.partition == b.partition) {
            layout::weigh(&extents[windows[0].partition].committed, windows);
        }
        Ok(sample)
    }

    async fn add(&mut self, client: &Client, ranges: &[ReadRange], budget: u64) -> Result<(), Error> {
        if ranges.is_empty() {
            return Ok(());
        }
        // Fetches that are under way when the total is reached still arrive.
        let in_flight = budget / 8;
        let buffer_bytes = ReadLimits::default().buffer_bytes.min(usize::try_from(in_flight).unwrap_or(usize::MAX));
        let limits = ReadLimits { buffer_bytes, total_bytes: Some(budget - in_flight) };
        let mut reader = client.read_retained(ranges, limits).await?;
        let mut by_range = vec![Vec::new(); ranges.len()];
        while let Some(chunk) = reader.next().await? {
            by_range[chunk.range].push(chunk);
        }
        self.fetched_bytes += Size(reader.fetched_bytes());
        self.windows.extend(by_range.into_iter().filter_map(|chunks| {
            let (first, last) = (chunks.first()?, chunks.last()?);
            let (partition, offsets) =
                (extent::index(first.partition.partition), first.offsets.start..last.offsets.end);
            Some(Window { partition, offsets, chunks, weight: 1.0 })
        }));
        Ok(())
    }

    pub(crate) fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.windows.iter().flat_map(|window| &window.chunks)
    }

    /// With no records counted yet.
    pub(crate) fn coverage(&self, extents: &[Extent]) -> Coverage {
        let mut covered = vec![0; extents.len()];
        for window in &self.windows {
            covered[window.partition] += span(&window.offsets);
        }
        let partly_read = extents.iter().zip(covered).filter(|(extent, covered)| *covered < span(&extent.committed));
        let partly_read = partly_read.collect_vec();
        let unread = partly_read.iter().filter(|(_, covered)| *covered == 0);
        Coverage {
            complete: partly_read.is_empty(),
            fetched_bytes: self.fetched_bytes,
            unread_partitions: unread.map(|(extent, _)| extent.at.partition).collect(),
            ..Coverage::default()
        }
    }
}
