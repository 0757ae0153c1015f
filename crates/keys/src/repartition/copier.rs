//! Copies offsets of the source exactly once: fetching, routing, compressing and producing run side by side.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use retopic_kafka::batch::SealedBatch;
use retopic_kafka::{Producer, TopicConfig};
use retopic_model::Rate;
use retopic_model::config::MAX_MESSAGE_BYTES;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{Instant, timeout_at};

use super::feed::{Reading, finished, threads};
use super::job::{Checkpoint, Job, Writer};
use super::order::Order;
use super::router::{Router, Wave};
use super::store::Store;
use super::{Result, Session, partition_of, topics};

/// What a crash costs at most, and how long readers of the target wait.
const TRANSACTION_TIME: Duration = Duration::from_secs(2);

type Sealing = JoinHandle<Result<Wave<SealedBatch>>>;

/// After an error its checkpoint may be ahead of what was committed, so the next attempt needs a new copier.
pub(super) struct Copier<'a> {
    session: &'a Session,
    job: &'a Job,
    order: &'a Order,
    writer: Writer,
    max_message_bytes: usize,
    pub rate: Option<Rate>,
    pub producer: Producer,
    pub checkpoint: Checkpoint,
}

impl<'a> Copier<'a> {
    pub(super) async fn new(
        session: &'a Session,
        job: &'a Job,
        writer: Writer,
        producer: Producer,
        checkpoint: Checkpoint,
    ) -> Result<Self> {
        let [source, target] = topics::require_unchanged(session, job).await?;
        let sharers = if writer == Writer::Tail { 1 } else { job.shards };
        let rate = session.rate(&source, &target.partitions).map(|Rate(rate)| Rate((rate / sharers as u64).max(1)));
        let TopicConfig { overrides, inherited } = topics::require_kept_whole(session, job).await?;
        let limit = overrides.get(MAX_MESSAGE_BYTES).or(inherited.get(MAX_MESSAGE_BYTES));
        let max_message_bytes = limit.and_then(|limit| limit.as_ref()?.parse().ok()).unwrap_or(usize::MAX);
        Ok(Self { session, job, order: job.require_order()?, writer, max_message_bytes, rate, producer, checkpoint })
    }

    /// Copies the records of the checkpoint's pass, from its positions up to these offsets.
    pub(super) async fn copy(&mut self, store: &Store<'_>, ends: impl Iterator<Item = (usize, i64)>) -> Result<()> {
        let Checkpoint { pass, positions, .. } = &self.checkpoint;
        let ranges: Vec<(usize, Range<i64>)> = ends.map(|(source, end)| (source, positions[source]..end)).collect();
        if ranges.iter().all(|(_, range)| range.is_empty()) {
            return Ok(());
        }
        let mut router = Router::new(self.job, self.order, *pass, positions.clone(), self.max_message_bytes);
        let reading = Reading { activity: "copying", topic: &self.job.source.name, rate: self.rate };
        let mut feed = reading.open(self.session, ranges).await?;
        let (chunks, mut fetched) = mpsc::channel(1);
        let (waves, sealing) = mpsc::channel(threads());

        let fetch = async move {
            while let Some(chunk) = feed.next().await?
                && chunks.send(chunk).await.is_ok()
            {}
            Ok(())
        };
        let (sides, limit) = (Arc::new([self.job.source.clone(), self.job.target.clone()]), self.max_message_bytes);
        let route = spawn_blocking(move || {
            let emit = |wave: Wave<_>| {
                let sides = sides.clone();
                let sent = waves.blocking_send(spawn_blocking(move || wave.seal(&sides, limit)));
                sent.map_err(|_| retopic_engine::Error::Interrupted.into())
            };
            while let Some(chunk) = fetched.blocking_recv() {
                router.route(&chunk, emit)?;
            }
            emit(router.flush())
        });
        // The writer is polled first: when it fails, the router merely sees nobody left to send to.
        futures::try_join!(self.write(store, sealing), fetch, finished(route)).map(drop)
    }

    async fn write(&mut self, store: &Store<'_>, mut waves: mpsc::Receiver<Sealing>) -> Result<()> {
        while let Some(first) = waves.recv().await {
            let (deadline, mut next) = (Instant::now() + TRANSACTION_TIME, Some(first));
            while let Some(wave) = next.take() {
                self.send(finished(wave).await?).await?;
                if Instant::now() < deadline {
                    next = timeout_at(deadline, waves.recv()).await.unwrap_or_default();
                }
            }
            // Records are fetched by name, so those of a later topic of the same name must not be committed.
            topics::require_unchanged(self.session, self.job).await?;
            self.commit(store).await?;
        }
        Ok(())
    }

    async fn send(&mut self, wave: Wave<SealedBatch>) -> Result<()> {
        let (ledgers, batches): (Vec<_>, Vec<_>) = (wave.batches.into_iter())
            .map(|it| ((it.target, it.ledger), (partition_of(&self.job.target.name, it.target), it.records)))
            .unzip();
        for ((target, ledger), offset) in ledgers.into_iter().zip(self.producer.send(batches).await?) {
            self.checkpoint.written[target].add(ledger.at(offset));
        }
        self.checkpoint.positions = wave.positions;
        Ok(())
    }

    pub(super) async fn commit(&mut self, store: &Store<'_>) -> Result<()> {
        store.commit_checkpoint(&mut self.producer, self.writer, &self.checkpoint).await
    }
}
