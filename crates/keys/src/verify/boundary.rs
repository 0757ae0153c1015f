//! The latest growth, and which records came after it.

use jiff::Timestamp;
use retopic_kafka::batch::Record;
use retopic_model::{Detection, GroupId, Growth, GrowthSource, SeenGrowth};

use crate::sample::Sample;

pub(super) struct Boundary {
    pub growth: SeenGrowth,
    /// Of the old partitions, where the journal has them.
    pub end_offsets: Option<Vec<i64>>,
    pub seeded: Vec<GroupId>,
}

impl Boundary {
    /// `named` is the old count as the operator gave it. A record of the journal counts only if nothing grew since.
    pub(super) fn find(
        recorded: &[Growth],
        named: Option<usize>,
        (sample, detection): (&Sample, &Detection),
        present: usize,
    ) -> Option<Self> {
        let latest = recorded.last().filter(|growth| growth.to == present);
        if let Some(Growth { from, to, at, end_offsets, seeded, .. }) =
            latest.filter(|it| named.is_none_or(|from| from == it.from))
        {
            let growth = SeenGrowth { from: *from, to: *to, source: GrowthSource::Journal, at: Some(*at) };
            let end_offsets = end_offsets.clone().filter(|offsets| offsets.len() == *from);
            return Some(Self { growth, end_offsets, seeded: seeded.clone() });
        }
        let inferred = || Some((*detection.earlier_counts(present).first()?, GrowthSource::Records));
        let (from, source) = named.map(|from| (from, GrowthSource::Flag)).or_else(inferred)?;
        let at = first_time_from(sample, from).and_then(|time| Timestamp::from_millisecond(time).ok());
        Some(Self { growth: SeenGrowth { from, to: present, source, at }, end_offsets: None, seeded: Vec::new() })
    }

    #[inline]
    pub(super) fn precedes(&self, partition: usize, record: &Record<'_>) -> bool {
        match (&self.end_offsets, self.growth.at) {
            _ if partition >= self.growth.from => true,
            (Some(end_offsets), _) => record.offset >= end_offsets[partition],
            (None, at) => at.is_some_and(|at| record.timestamp_ms > at.as_millisecond()),
        }
    }
}

/// The earliest time among the first records of the partitions from `first` on.
fn first_time_from(sample: &Sample, first: usize) -> Option<i64> {
    let mut scratch = Vec::new();
    let windows = sample.windows.chunk_by(|a, b| a.partition == b.partition).filter(|it| it[0].partition >= first);
    let times = windows.filter_map(|windows| {
        let batch = windows[0].chunks.iter().flat_map(|chunk| chunk.batches()).find(|batch| batch.count() > 0)?;
        Some(batch.records(&mut scratch).ok()?.next()?.ok()?.timestamp_ms)
    });
    times.min()
}
