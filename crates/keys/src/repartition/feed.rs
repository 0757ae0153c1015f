//! Reads a topic's committed records at the throttle's pace, and reports progress.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::{TryStreamExt, stream};
use retopic_kafka::batch::Record;
use retopic_kafka::{BulkReader, Chunk, ErrorKind, ReadLimits, ReadRange, Until};
use retopic_model::codes::repartition::{RECORDS_GONE, UNREADABLE_RECORDS};
use retopic_model::{CopyProgress, Event, Finding, Rate, Size, TopicName};
use tokio::task::JoinHandle;

use super::{Error, Result, Session, partition_of};
use crate::extent;

const PROGRESS_EVERY: Duration = Duration::from_millis(500);
const SMALLEST_BUFFER: u64 = 64 << 10;
const LARGEST_BUFFER: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub activity: &'static str,
    pub topic: &'a TopicName,
    pub rate: Option<Rate>,
}

pub(super) struct Feed<'a> {
    session: &'a Session,
    reader: BulkReader,
    activity: &'static str,
    rate: Option<Rate>,
    started: Instant,
    told: Instant,
    bytes: Size,
    offsets_read: i64,
    offsets: i64,
}

impl Reading<'_> {
    /// Takes offsets by partition.
    pub(super) async fn open(
        self,
        session: &Session,
        ranges: impl IntoIterator<Item = (usize, Range<i64>)>,
    ) -> Result<Feed<'_>> {
        let (mut wanted, mut offsets) = (Vec::new(), 0);
        for (index, range) in ranges.into_iter().filter(|(_, range)| !range.is_empty()) {
            offsets += range.end - range.start;
            let partition = partition_of(self.topic, index);
            wanted.push(ReadRange { partition, from: range.start, until: Until::Offset(range.end) });
        }
        // Reading ahead must not outrun the throttle by more than a second.
        let buffer = self.rate.map_or(LARGEST_BUFFER, |Rate(rate)| rate.clamp(SMALLEST_BUFFER, LARGEST_BUFFER));
        let limits = ReadLimits { buffer_bytes: buffer as usize, ..ReadLimits::default() };
        let reader = session.client.read_committed(&wanted, limits).await?;
        let (Self { activity, rate, .. }, now) = (self, Instant::now());
        Ok(Feed { session, reader, activity, rate, started: now, told: now, bytes: Size(0), offsets_read: 0, offsets })
    }
}

impl Feed<'_> {
    /// Each partition's chunks come in order.
    pub(super) async fn next(&mut self) -> Result<Option<Chunk>> {
        if let Some(rate) = self.rate {
            tokio::time::sleep(rate.time_for(self.bytes).saturating_sub(self.started.elapsed())).await;
        }
        let Some(chunk) = self.reader.next().await.map_err(unreadable)? else { return Ok(None) };
        self.bytes += Size(chunk.size() as u64);
        self.offsets_read += chunk.offsets.end - chunk.offsets.start;
        if self.told.elapsed() >= PROGRESS_EVERY {
            self.told = Instant::now();
            self.session.tell(Event::Reading(self.activity, self.progress()));
        }
        Ok(Some(chunk))
    }

    /// The total is an estimate, from the bytes per offset so far.
    fn progress(&self) -> CopyProgress {
        let total = Size((self.bytes.0 as f64 * self.offsets as f64 / self.offsets_read as f64) as u64);
        let measured = Rate((self.bytes.0 as f64 / self.started.elapsed().as_secs_f64()) as u64);
        let rate = self.rate.map_or(measured, |limit| limit.min(measured));
        CopyProgress { copied: self.bytes, total, rate: Some(rate), remaining: Some(rate.time_for(total - self.bytes)) }
    }

    /// Sums up each chunk on a thread of its own, and merges the sums in the chunks' order.
    pub(super) async fn fold<T: Default + Send + 'static>(
        self,
        add: impl Fn(&mut T, usize, Record<'_>) + Send + Sync + 'static,
        mut merge: impl FnMut(usize, T),
    ) -> Result<()> {
        let add = Arc::new(add);
        let chunks = stream::try_unfold(self, async |mut feed| Ok(feed.next().await?.map(|chunk| (chunk, feed))));
        let sums = chunks.map_ok(|chunk| {
            let add = add.clone();
            finished(tokio::task::spawn_blocking(move || {
                let (partition, mut sum) = (index_of(&chunk), T::default());
                for_each_record(&chunk, &mut Vec::new(), |record| {
                    add(&mut sum, partition, record);
                    Ok(())
                })?;
                Ok((partition, sum))
            }))
        });
        let mut sums = std::pin::pin!(sums.try_buffered(threads()));
        while let Some((partition, sum)) = sums.try_next().await? {
            merge(partition, sum);
        }
        Ok(())
    }
}

/// How many chunks or waves are worked on at once. Each takes memory, so more cores do not raise it without end.
pub(super) fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(4)
}

pub(super) async fn finished<T>(task: JoinHandle<Result<T>>) -> Result<T> {
    match task.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_cancelled)) => Err(retopic_engine::Error::Interrupted.into()),
    }
}

pub(super) fn index_of(chunk: &Chunk) -> usize {
    extent::index(chunk.partition.partition)
}

#[inline]
pub(super) fn for_each_record(
    chunk: &Chunk,
    scratch: &mut Vec<u8>,
    visit: impl FnMut(Record<'_>) -> Result<()>,
) -> Result<()> {
    chunk.for_each_record(scratch, visit).map_err(|error| match error {
        Error::CouldNotRun(retopic_engine::Error::Kafka(error)) => unreadable(error),
        other => other,
    })
}

pub(super) fn unreadable(error: retopic_kafka::Error) -> Error {
    match error.kind {
        ErrorKind::Corrupt => Finding::error(UNREADABLE_RECORDS, error.message)
            .next(
                "No record is skipped. Make a sound replica the leader and try again, or abort and start anew once \
                 the batch has been deleted.",
            )
            .into(),
        ErrorKind::Invalid => Finding::error(RECORDS_GONE, error.message)
            .next("No record is skipped. Find out what deleted them, then abort and start anew.")
            .into(),
        _ => error.into(),
    }
}
