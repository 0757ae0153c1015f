//! Fetches a share of the ranges, one request after another.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use retopic_model::TopicPartition;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::{Chunk, ReadRange, Until};
use crate::fetch::{Data, Fetch, Fetched, Isolation, Wanted};
use crate::{Client, Error, ErrorKind};

const STALL: Duration = Duration::from_secs(30);
const MAX_WAIT_MS: i32 = 200;
/// Keeps a broker that answers at once with nothing from being asked in a tight loop.
const IDLE_PACE: Duration = Duration::from_millis(20);

pub(super) struct Shared {
    pub fetch_bytes: usize,
    /// One for each reply that the buffer has room for.
    pub slots: Arc<Semaphore>,
    pub fetched_bytes: AtomicU64,
    pub total_bytes: Option<u64>,
    pub deleted: Deleted,
}

/// What becomes of an offset below the log's start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Deleted {
    Fails,
    IsSkipped,
}

pub(super) struct Delivery {
    pub chunks: Vec<Chunk>,
    _slot: OwnedSemaphorePermit,
}

pub(super) struct Cursor {
    range: usize,
    pub partition: TopicPartition,
    position: i64,
    end: i64,
    bytes_left: Option<usize>,
    /// Time spent on fetches that should have moved it and did not.
    stalled: Duration,
}

impl Cursor {
    pub(super) fn new((range, wanted): (usize, &ReadRange)) -> Self {
        let (end, bytes_left) = match wanted.until {
            Until::Offset(end) => (end, None),
            Until::OffsetOrBytes(end, bytes) => (end, Some(bytes.max(1))),
        };
        let partition = wanted.partition.clone();
        Self { range, partition, position: wanted.from, end, bytes_left, stalled: Duration::ZERO }
    }

    pub(super) fn is_done(&self) -> bool {
        self.position >= self.end || self.bytes_left == Some(0)
    }

    fn advance(&mut self, data: Data) -> Result<Option<Chunk>, Error> {
        let received = data.bytes.len();
        let chunk = Chunk::cut(self.range, &self.partition, self.position..self.end, data)?;
        if let Some(chunk) = &chunk {
            (self.position, self.stalled) = (chunk.offsets.end, Duration::ZERO);
            self.bytes_left = self.bytes_left.map(|left| left.saturating_sub(received));
        }
        Ok(chunk)
    }

    fn stall(&mut self, waited: Duration, last_stable_offset: i64, high_watermark: i64) -> Result<(), Error> {
        self.stalled += waited;
        if self.stalled < STALL {
            return Ok(());
        }
        let why = if self.position < last_stable_offset {
            "the broker sends no whole batch"
        } else if self.position < high_watermark {
            "a transaction is still open"
        } else {
            "the log ends"
        };
        let message = format!("partition {}: {why} at offset {}, after {STALL:?}", self.partition, self.position);
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    fn out_of_range(&self) -> Error {
        let Self { partition, position, .. } = self;
        let cause = "its records were deleted, or the log was truncated or created anew";
        Error::new(ErrorKind::Invalid, format!("partition {partition} no longer has offset {position}: {cause}"))
    }
}

pub(super) struct Lane {
    client: Client,
    /// Whoever has waited longest is first.
    cursors: Vec<Cursor>,
    shared: Arc<Shared>,
}

impl Lane {
    pub(super) fn new(client: Client, cursors: Vec<Cursor>, shared: Arc<Shared>) -> Self {
        Self { client, cursors, shared }
    }

    pub(super) async fn run(mut self, deliveries: mpsc::UnboundedSender<Result<Delivery, Error>>) {
        while !self.cursors.is_empty()
            && let Ok(slot) = self.shared.slots.clone().acquire_owned().await
            && self.shared.total_bytes.is_none_or(|total| self.shared.fetched_bytes.load(Ordering::Relaxed) < total)
        {
            let delivery = self.fetch().await.map(|chunks| Delivery { chunks, _slot: slot });
            let failed = delivery.is_err();
            if deliveries.send(delivery).is_err() || failed {
                break;
            }
        }
    }

    async fn fetch(&mut self) -> Result<Vec<Chunk>, Error> {
        let max_bytes = self.shared.fetch_bytes;
        // A request names a partition once, so its other ranges wait their turn.
        let mut named = HashSet::new();
        let (asked, mut unserved): (Vec<_>, Vec<_>) =
            self.cursors.drain(..).partition(|cursor| named.insert(cursor.partition.clone()));
        let wanted = asked.iter().map(|cursor| Wanted {
            partition: cursor.partition.clone(),
            offset: cursor.position,
            max_bytes: cursor.bytes_left.unwrap_or(max_bytes).min(max_bytes),
        });
        let started = Instant::now();
        let fetch = Fetch { isolation: Isolation::Committed, max_bytes, max_wait_ms: MAX_WAIT_MS };
        let replies = self.client.ask(&fetch, &wanted.collect::<Vec<_>>()).await;
        let received =
            replies.iter().map(|reply| if let Ok(Fetched::Data(data)) = reply { data.bytes.len() } else { 0 });
        let received = received.sum::<usize>();
        self.shared.fetched_bytes.fetch_add(received as u64, Ordering::Relaxed);

        let (mut chunks, mut served, mut idle) = (Vec::new(), Vec::new(), Vec::new());
        for (mut cursor, reply) in asked.into_iter().zip(replies) {
            let Fetched::Data(data) = reply? else {
                cursor.position = self.log_start_after(&cursor).await?;
                served.push(cursor);
                continue;
            };
            let ends = (data.last_stable_offset, data.high_watermark);
            match cursor.advance(data)? {
                Some(chunk) => {
                    chunks.push(chunk);
                    served.push(cursor);
                }
                None => idle.push((cursor, ends)),
            }
        }
        if chunks.is_empty() {
            tokio::time::sleep_until((started + IDLE_PACE).into()).await;
        }
        for (mut cursor, (last_stable_offset, high_watermark)) in idle {
            // One with records to fetch may only have been crowded out of the reply.
            if chunks.is_empty() || cursor.position >= last_stable_offset {
                cursor.stall(started.elapsed(), last_stable_offset, high_watermark)?;
            }
            self.cursors.push(cursor);
        }
        self.cursors.append(&mut unserved);
        self.cursors.extend(served.into_iter().filter(|cursor| !cursor.is_done()));
        Ok(chunks)
    }

    async fn log_start_after(&self, cursor: &Cursor) -> Result<i64, Error> {
        if self.shared.deleted == Deleted::Fails {
            return Err(cursor.out_of_range());
        }
        self.client.start_after(&cursor.partition, cursor.position).await?.ok_or_else(|| cursor.out_of_range())
    }
}
