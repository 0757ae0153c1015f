//! Splices the source's records into batches for the target, without taking them apart.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use retopic_kafka::Chunk;
use retopic_kafka::batch::{BatchBuilder, Codec, SealedBatch};
use retopic_model::codes::repartition::RECORD_TOO_LARGE;
use retopic_model::{Finding, Partitioner, TopicSide};

use super::feed::{for_each_record, index_of};
use super::job::Job;
use super::ledger::{Unplaced, fingerprint};
use super::order::{Fit, Order, key_hash, target_of};
use super::survey::order_unknown;
use super::{Result, nonzero};

/// Several waves are on their way at once, each in up to three copies, so this sets the peak of memory.
const WAVE_BYTES: usize = 4 << 20;
/// A slow copy sends smaller waves, so that its checkpoint keeps moving.
const WAVE_TIME: Duration = Duration::from_secs(1);
const BATCH_BYTES: usize = 1_000_000;
/// The most that a record's length, attributes, timestamp and offset take.
const RECORD_OVERHEAD: usize = 21;

/// At most one batch for each partition of the target.
pub(super) struct Wave<B> {
    pub batches: Vec<Routed<B>>,
    /// By partition of the source: the offset after what this wave and those before it account for.
    pub positions: Vec<i64>,
    codec: Codec,
}

#[derive(Default)]
pub(super) struct Routed<B> {
    pub target: usize,
    pub records: B,
    pub ledger: Unplaced,
    /// The partition and offset of its first record in the source.
    origin: (usize, i64),
}

pub(super) struct Router {
    source: TopicSide,
    order: Order,
    partitioner: Partitioner,
    accepts_unknown_order: bool,
    targets: NonZeroU32,
    pass: usize,
    batch_bytes: usize,
    open: Vec<Routed<BatchBuilder>>,
    positions: Vec<i64>,
    /// That of the last compressed batch.
    codec: Codec,
    bytes: usize,
    since: Instant,
    scratch: Vec<u8>,
}

impl Router {
    pub(super) fn new(job: &Job, order: &Order, pass: usize, positions: Vec<i64>, max_message_bytes: usize) -> Self {
        Self {
            source: job.source.clone(),
            order: order.clone(),
            partitioner: job.partitioner,
            accepts_unknown_order: job.accepts_unknown_order,
            targets: nonzero(job.target.partitions),
            pass,
            batch_bytes: max_message_bytes.min(BATCH_BYTES),
            open: (0..job.target.partitions).map(|target| Routed { target, ..Routed::default() }).collect(),
            positions,
            codec: Codec::None,
            bytes: 0,
            since: Instant::now(),
            scratch: Vec::new(),
        }
    }

    pub(super) fn route(
        &mut self,
        chunk: &Chunk,
        mut emit: impl FnMut(Wave<BatchBuilder>) -> Result<()>,
    ) -> Result<()> {
        let (source, mut scratch) = (index_of(chunk), std::mem::take(&mut self.scratch));
        let expected_bytes = (WAVE_BYTES / self.open.len() * 5 / 4).min(self.batch_bytes);
        self.codec =
            chunk.batches().map(|batch| batch.codec()).find(|&codec| codec != Codec::None).unwrap_or(self.codec);
        for_each_record(chunk, &mut scratch, |record| {
            let hash = key_hash(self.partitioner, record.key);
            if !self.is_due(hash, source, record.offset)? {
                return Ok(());
            }
            let (target, size) = (target_of(hash, source, self.targets), record.payload.len() + RECORD_OVERHEAD);
            let batch = &self.open[target].records;
            if self.bytes >= WAVE_BYTES || (batch.count() > 0 && batch.size() + size > self.batch_bytes) {
                self.positions[source] = record.offset;
                emit(self.flush())?;
            }
            let open = &mut self.open[target];
            if open.records.count() == 0 {
                open.origin = (source, record.offset);
                open.records.reserve(expected_bytes);
            }
            open.records.splice(record.timestamp_ms, record.payload);
            open.ledger.enter(fingerprint(&record));
            self.bytes += size;
            Ok(())
        })?;
        (self.positions[source], self.scratch) = (chunk.offsets.end, scratch);
        if self.since.elapsed() >= WAVE_TIME { emit(self.flush()) } else { Ok(()) }
    }

    /// Whether the record belongs to this pass.
    #[inline]
    fn is_due(&self, hash: Option<u32>, source: usize, offset: i64) -> Result<bool> {
        let (extent, passes) = (&self.order.partitions[source], self.order.passes());
        if offset < extent.offsets.end {
            return Ok(passes == 1 || extent.pass_of(Fit::of(&self.order.counts, hash, source), offset) == self.pass);
        }
        if self.accepts_unknown_order || Fit::of(&self.order.counts[passes - 1..], hash, source).is_some() {
            return Ok(true);
        }
        let why = format!("it came after the scan, and is not where {} puts its key", self.partitioner);
        let next = "A producer uses another partitioner or an old partition count. Mend it, then abort and start anew.";
        Err(order_unknown(&self.source, source, offset, &why).next(next).into())
    }

    pub(super) fn flush(&mut self) -> Wave<BatchBuilder> {
        let filled = self.open.iter_mut().filter(|open| open.records.count() > 0);
        let batches = filled.map(|open| std::mem::replace(open, Routed { target: open.target, ..Routed::default() }));
        (self.bytes, self.since) = (0, Instant::now());
        Wave { batches: batches.collect(), positions: self.positions.clone(), codec: self.codec }
    }
}

impl Wave<BatchBuilder> {
    /// Only a record that is alone in its batch can be too large.
    pub(super) fn seal(self, [source, target]: &[TopicSide; 2], max_message_bytes: usize) -> Result<Wave<SealedBatch>> {
        let seal = |Routed { target: index, records, ledger, origin }| {
            let records = SealedBatch::new(records, self.codec)?;
            let (size, (partition, offset), name) = (records.size(), origin, &target.name);
            if size <= max_message_bytes {
                return Ok(Routed { target: index, records, ledger, origin });
            }
            let message = format!(
                "the record at offset {offset} of {}-{partition} takes {size} bytes, and `{name}` allows \
                 {max_message_bytes}",
                source.name
            );
            let next = format!(
                "Run `kafka-configs.sh --alter --topic {name} --add-config max.message.bytes={size}`, or with a \
                 higher value, and then this command again."
            );
            Err(Finding::error(RECORD_TOO_LARGE, message).on(name).next(next).into())
        };
        let batches = self.batches.into_iter().map(seal).collect::<Result<_>>()?;
        Ok(Wave { batches, positions: self.positions, codec: self.codec })
    }
}
