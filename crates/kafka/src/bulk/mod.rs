//! Reads the committed records of many partitions at once.

mod chunk;
mod lane;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use chunk::Chunk;
use itertools::Itertools;
use lane::{Cursor, Deleted, Delivery, Lane, Shared};
use retopic_model::{TopicName, TopicPartition};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;

use crate::{Client, Error};

/// With two, a leader prepares one reply while the other travels.
const LANES_PER_LEADER: usize = 2;
/// Beyond one for each lane. More would only take memory, and be out of the processor's cache when their turn comes.
const SPARE_REPLIES: usize = 1;
const FETCH_BYTES: std::ops::RangeInclusive<usize> = (1 << 20)..=(4 << 20);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadRange {
    pub partition: TopicPartition,
    pub from: i64,
    pub until: Until,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// Up to this offset, which is left out.
    Offset(i64),
    /// The same, but ends early after about this many fetched bytes, and no earlier than after one batch.
    OffsetOrBytes(i64, usize),
}

#[derive(Clone, Copy, Debug)]
pub struct ReadLimits {
    /// Bytes on their way or waiting for [`BulkReader::next`]. A batch is always fetched whole, however large.
    pub buffer_bytes: usize,
    /// No fetch starts once this much has arrived, and the reader ends with its ranges unfinished.
    pub total_bytes: Option<u64>,
}

impl Default for ReadLimits {
    fn default() -> Self {
        Self { buffer_bytes: 32 << 20, total_bytes: None }
    }
}

/// Fetches in the background, over connections of its own, until it is dropped.
pub struct BulkReader {
    deliveries: mpsc::UnboundedReceiver<Result<Delivery, Error>>,
    ready: std::vec::IntoIter<Chunk>,
    shared: Arc<Shared>,
    lanes: JoinSet<()>,
}

impl Client {
    /// Reads as a `read_committed` consumer does, without joining a group. An offset outside the log is an error, and
    /// so is a range whose end stays out of reach for 30 s, as it does behind an open transaction.
    pub async fn read_committed(&self, ranges: &[ReadRange], limits: ReadLimits) -> Result<BulkReader, Error> {
        self.read_in_bulk(ranges, limits, Deleted::Fails).await
    }

    /// The same, but records that retention deletes before they are fetched leave a hole between two chunks.
    pub async fn read_retained(&self, ranges: &[ReadRange], limits: ReadLimits) -> Result<BulkReader, Error> {
        self.read_in_bulk(ranges, limits, Deleted::IsSkipped).await
    }

    async fn read_in_bulk(
        &self,
        ranges: &[ReadRange],
        limits: ReadLimits,
        deleted: Deleted,
    ) -> Result<BulkReader, Error> {
        let topics: Vec<TopicName> = ranges.iter().map(|range| range.partition.topic.clone()).unique().collect();
        let metadata = self.metadata(Some(&topics)).await?;
        let leader = |at: &TopicPartition| {
            let topic = metadata.topics.iter().find(|topic| topic.name == at.topic)?;
            topic.partitions.get(usize::try_from(at.partition.0).ok()?)?.leader
        };
        // This only shares out the work. Each fetch is routed anew, so leaders may change.
        let mut turns: BTreeMap<_, usize> = BTreeMap::new();
        let mut shares: BTreeMap<_, Vec<Cursor>> = BTreeMap::new();
        for cursor in ranges.iter().enumerate().map(Cursor::new).filter(|cursor| !cursor.is_done()) {
            let leader = leader(&cursor.partition);
            let turn = turns.entry(leader).or_default();
            shares.entry((leader, *turn % LANES_PER_LEADER)).or_default().push(cursor);
            *turn += 1;
        }

        let fetch_bytes = (limits.buffer_bytes / (2 * shares.len().max(1)))
            .clamp(*FETCH_BYTES.start(), *FETCH_BYTES.end())
            .min(limits.buffer_bytes.max(1));
        let shared = Arc::new(Shared {
            fetch_bytes,
            slots: Arc::new(Semaphore::new((limits.buffer_bytes / fetch_bytes).clamp(1, shares.len() + SPARE_REPLIES))),
            fetched_bytes: AtomicU64::new(0),
            total_bytes: limits.total_bytes,
            deleted,
        });
        let clients: [Self; LANES_PER_LEADER] = std::array::from_fn(|_| self.dedicated());
        let (sender, deliveries) = mpsc::unbounded_channel();
        let mut lanes = JoinSet::new();
        for ((_, turn), cursors) in shares {
            lanes.spawn(Lane::new(clients[turn].clone(), cursors, shared.clone()).run(sender.clone()));
        }
        Ok(BulkReader { deliveries, ready: Vec::new().into_iter(), shared, lanes })
    }
}

impl BulkReader {
    /// Each range's chunks come in order and without a hole. An error ends the reader. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Error> {
        loop {
            if let Some(chunk) = self.ready.next() {
                return Ok(Some(chunk));
            }
            match self.deliveries.recv().await {
                Some(Ok(delivery)) => self.ready = delivery.chunks.into_iter(),
                Some(Err(error)) => {
                    self.lanes.abort_all();
                    return Err(error);
                }
                None => break,
            }
        }
        // A lane that panicked must not look like one that finished.
        while let Some(ended) = self.lanes.join_next().await {
            if let Err(Ok(panic)) = ended.map_err(tokio::task::JoinError::try_into_panic) {
                std::panic::resume_unwind(panic);
            }
        }
        Ok(None)
    }

    /// The record bytes that brokers have sent so far, compressed as they are stored.
    pub fn fetched_bytes(&self) -> u64 {
        self.shared.fetched_bytes.load(Ordering::Relaxed)
    }
}
