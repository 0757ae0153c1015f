//! The records that an impact is measured on.

use retopic_kafka::{Chunk, Error};

use crate::extent::{Extent, partition_at};
use crate::hash::usable_key;
use crate::label;
use crate::sample::Sample;

/// The part of each partition that counts as recent.
const RECENT_DIVISOR: i64 = 8;

/// Can be gone through several times.
pub(super) trait Traffic {
    fn visit(&self, visit: impl FnMut(Seen<'_>)) -> Result<(), Error>;
}

pub(super) struct Seen<'a> {
    pub key: Option<&'a [u8]>,
    pub origin: Origin,
    /// How many records of the topic it stands for.
    pub weight: f64,
    /// Key, value and headers, uncompressed.
    pub bytes: usize,
    pub age: Age,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Record { partition: usize, offset: i64 },
    Line(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Age {
    /// Compaction left one record of each key here, which says nothing of its heat.
    Cleaned,
    Older,
    Recent,
}

impl Origin {
    pub(super) fn partition(self) -> Option<usize> {
        match self {
            Self::Record { partition, .. } => Some(partition),
            Self::Line(_) => None,
        }
    }

    pub(super) fn place(self) -> String {
        match self {
            Self::Record { partition, offset } => label::place(partition_at(partition), offset),
            Self::Line(line) => format!("line {line}"),
        }
    }
}

pub(super) struct SampledTraffic<'a> {
    pub sample: &'a Sample,
    pub extents: &'a [Extent],
    pub is_compacted: bool,
}

impl Traffic for SampledTraffic<'_> {
    fn visit(&self, mut visit: impl FnMut(Seen<'_>)) -> Result<(), Error> {
        let mut scratch = Vec::new();
        for windows in self.sample.windows.chunk_by(|a, b| a.partition == b.partition) {
            let partition = windows[0].partition;
            let offsets = &self.extents[partition].committed;
            let recent_from = offsets.end - (offsets.end - offsets.start) / RECENT_DIVISOR;
            let chunks = || windows.iter().flat_map(|window| window.chunks.iter().map(|chunk| (chunk, window.weight)));
            let cleaned_until = chunks().filter(|_| self.is_compacted).filter_map(|(chunk, _)| last_gap(chunk)).max();
            for (chunk, weight) in chunks() {
                chunk.for_each_record(&mut scratch, |record| {
                    let age = match record.offset {
                        offset if Some(offset) < cleaned_until => Age::Cleaned,
                        offset if offset < recent_from => Age::Older,
                        _ => Age::Recent,
                    };
                    let parts = [record.key, record.value, Some(record.raw_headers)];
                    let bytes = parts.into_iter().flatten().map(<[u8]>::len).sum();
                    let origin = Origin::Record { partition, offset: record.offset };
                    visit(Seen { key: usable_key(&record), origin, weight, bytes, age });
                    Ok::<_, Error>(())
                })?;
            }
        }
        Ok(())
    }
}

/// Where the last sign of the cleaner's work ends. Transactions leave gaps between batches, but never within one.
fn last_gap(chunk: &Chunk) -> Option<i64> {
    let mut expected = chunk.offsets.start;
    let gaps = chunk.batches().filter_map(|batch| {
        let follows_gap = batch.base_offset > std::mem::replace(&mut expected, batch.next_offset());
        if i64::from(batch.count()) < batch.next_offset().saturating_sub(batch.base_offset) {
            Some(batch.next_offset())
        } else {
            (follows_gap && !batch.is_transactional()).then_some(batch.base_offset)
        }
    });
    gaps.last()
}
