//! The committed batches that one fetch brought for one partition.

use std::collections::HashSet;
use std::ops::Range;

use bytes::Bytes;
use retopic_model::TopicPartition;

use crate::batch::{Batch, BatchError, Batches, Flaw, Record};
use crate::fetch::Data;
use crate::{Error, ErrorKind};

/// The key of a control record is a version and then a type, of two bytes each.
const ABORT_TYPE: [u8; 2] = [0, 0];

/// Checksums hold, and markers and aborted batches are gone. Nothing is decompressed yet, so that any thread can.
#[derive(Clone)]
pub struct Chunk {
    /// The place of its range among those that the reader was given.
    pub range: usize,
    pub partition: TopicPartition,
    /// The offsets that it accounts for, never none. They may hold no record.
    pub offsets: Range<i64>,
    pub last_stable_offset: i64,
    pub high_watermark: i64,
    /// Records of aborted transactions in the batches that were stepped over.
    pub aborted_records: u64,
    bytes: Bytes,
    /// Runs of batches to deliver.
    kept: Vec<Range<usize>>,
}

impl Chunk {
    /// Accounts for as much of `wanted` as `data` covers with whole batches, if that is anything.
    pub(super) fn cut(
        range: usize,
        partition: &TopicPartition,
        wanted: Range<i64>,
        mut data: Data,
    ) -> Result<Option<Self>, Error> {
        let corrupt = |error| corrupt(partition, &error);
        data.aborted.sort_unstable_by_key(|transaction| transaction.first_offset);
        let mut upcoming = data.aborted.iter().peekable();
        let mut aborting = HashSet::new();
        let mut kept: Vec<Range<usize>> = Vec::new();
        let (mut position, mut place, mut aborted_records) = (wanted.start, 0, 0);
        let mut batches = Batches::new(&data.bytes);
        while position < wanted.end
            && let Some(batch) = batches.next()
        {
            let batch = batch.map_err(corrupt)?;
            let bytes = place..place + batch.size();
            let overlaps = batch.next_offset() > position && batch.base_offset < wanted.end;
            (position, place) = (position.max(batch.next_offset()).min(wanted.end), bytes.end);
            while let Some(transaction) = upcoming.next_if(|it| it.first_offset < batch.next_offset()) {
                aborting.insert(transaction.producer_id);
            }
            if batch.is_control() {
                if is_abort(&batch).map_err(corrupt)? {
                    aborting.remove(&batch.producer_id);
                }
            } else if !overlaps {
                continue;
            } else if batch.is_transactional() && aborting.contains(&batch.producer_id) {
                aborted_records += u64::from(batch.count());
            } else if let Some(run) = kept.last_mut().filter(|run| run.end == bytes.start) {
                run.end = bytes.end;
            } else {
                kept.push(bytes);
            }
        }
        Ok((position > wanted.start).then(|| Self {
            range,
            partition: partition.clone(),
            offsets: wanted.start..position,
            last_stable_offset: data.last_stable_offset,
            high_watermark: data.high_watermark,
            aborted_records,
            bytes: data.bytes,
            kept,
        }))
    }

    /// The bytes of its batches as they are stored.
    pub fn size(&self) -> usize {
        self.kept.iter().map(Range::len).sum()
    }

    /// The first and the last may hold records outside [`Chunk::offsets`].
    pub fn batches(&self) -> impl Iterator<Item = Batch<'_>> {
        self.kept.iter().flat_map(|run| Batches::already_checked(&self.bytes[run.clone()]))
    }

    /// Visits the records within [`Chunk::offsets`], in order. `scratch` holds one expanded batch at a time.
    #[inline]
    pub fn for_each_record<E: From<Error>>(
        &self,
        scratch: &mut Vec<u8>,
        mut visit: impl FnMut(Record<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        for batch in self.batches() {
            for record in batch.records(scratch).map_err(|error| self.corrupt(&error))? {
                let record = record.map_err(|error| self.corrupt(&error))?;
                if self.offsets.contains(&record.offset) {
                    visit(record)?;
                }
            }
        }
        Ok(())
    }

    /// Names the partition and the offset.
    #[cold]
    pub fn corrupt(&self, error: &BatchError) -> Error {
        corrupt(&self.partition, error)
    }
}

fn corrupt(partition: &TopicPartition, error: &BatchError) -> Error {
    Error::new(ErrorKind::Corrupt, format!("partition {partition}: {error}"))
}

/// Compaction can leave a marker's batch empty, once nothing of its transaction is left.
fn is_abort(batch: &Batch<'_>) -> Result<bool, BatchError> {
    let mut scratch = Vec::new();
    let Some(marker) = batch.records(&mut scratch)?.next().transpose()? else { return Ok(false) };
    let kind = marker.key.and_then(|key| key.get(2..4));
    kind.map(|kind| kind == ABORT_TYPE).ok_or(BatchError { offset: batch.base_offset, flaw: Flaw::Layout })
}
