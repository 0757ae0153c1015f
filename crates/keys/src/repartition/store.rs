//! One source's job and checkpoints, in the state topic.

use std::collections::HashMap;
use std::time::UNIX_EPOCH;

use retopic_engine::{CHECKPOINTS, decode_record, encode_record};
use retopic_kafka::batch::{BatchBuilder, Codec, SealedBatch};
use retopic_kafka::{ErrorKind, OffsetKind, Producer, ReadLimits, ReadRange, Until};
use retopic_model::{TopicName, TopicPartition};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::job::{Checkpoint, Job, Writer, ended};
use super::ledger::Ledger;
use super::{Result, Session, usage};

pub(super) struct Store<'a> {
    session: &'a Session,
    partition: TopicPartition,
    position: i64,
    records: HashMap<String, (i64, String)>,
}

impl<'a> Store<'a> {
    /// Reads what no open transaction hides. That is enough to look, and never to resume.
    pub(super) async fn open(session: &'a Session) -> Result<Self> {
        let mut store = Self::unread(session);
        store.refresh().await?;
        Ok(store)
    }

    pub(super) fn unread(session: &'a Session) -> Self {
        let partition = TopicPartition::new(&session.options.state_topic, CHECKPOINTS);
        Self { session, partition, position: 0, records: HashMap::new() }
    }

    pub(super) async fn refresh(&mut self) -> Result<()> {
        self.read_to(OffsetKind::LastStable).await
    }

    /// Waits for open transactions, so that nothing committed stays hidden behind one.
    pub(super) async fn catch_up(&mut self) -> Result<()> {
        self.read_to(OffsetKind::Latest).await
    }

    /// Fences the writer's predecessor, and then reads all that it committed. That can mean waiting for another
    /// writer's open transaction: a checkpoint hidden behind it would have records copied twice.
    pub(super) async fn take_over(&mut self, writer: Writer) -> Result<Producer> {
        let producer = self.fence(writer).await?;
        self.catch_up().await?;
        Ok(producer)
    }

    pub(super) async fn fence(&self, writer: Writer) -> Result<Producer> {
        let id = format!("retopic-{}/{}", self.session.options.state_topic, self.key(Some(writer)));
        let explain = |error: retopic_kafka::Error| {
            let message = format!("cannot begin a transaction: {error}");
            retopic_kafka::Error { message, ..error }
        };
        Ok(self.session.client.producer(&id).await.map_err(explain)?)
    }

    async fn read_to(&mut self, kind: OffsetKind) -> Result<()> {
        let (client, partition) = (&self.session.client, std::slice::from_ref(&self.partition));
        let end = match client.offsets(partition, kind).await.swap_remove(0) {
            Err(error) if error.kind == ErrorKind::UnknownTopic && kind == OffsetKind::LastStable => return Ok(()),
            end => end?,
        };
        if end <= self.position {
            return Ok(());
        }
        let from = self.position.max(client.offsets(partition, OffsetKind::Earliest).await.swap_remove(0)?);
        let range = ReadRange { partition: self.partition.clone(), from, until: Until::Offset(end) };
        let mut reader = client.read_committed(&[range], ReadLimits::default()).await?;
        let (prefix, mut scratch) = (format!("{}/", self.session.source), Vec::new());
        while let Some(chunk) = reader.next().await? {
            chunk.for_each_record(&mut scratch, |record| {
                let key = String::from_utf8_lossy(record.key.unwrap_or_default());
                if key.starts_with(&prefix) {
                    let value = String::from_utf8_lossy(record.value.unwrap_or_default());
                    self.records.insert(key.into(), (record.offset, value.into()));
                }
                Ok::<_, retopic_kafka::Error>(())
            })?;
        }
        self.position = end;
        Ok(())
    }

    pub(super) fn job(&self) -> Result<Option<Job>> {
        self.get(None)
    }

    pub(super) fn require_job(&self) -> Result<Job> {
        self.job()?.ok_or_else(|| usage(format!("`{}` has no repartition", self.session.source)))
    }

    /// The present state of a job, unless another has replaced it.
    pub(super) fn latest(&self, job: &Job) -> Result<Job> {
        self.job()?.filter(|latest| latest.id == job.id).ok_or_else(|| ended(&job.source.name))
    }

    /// Rises whenever anything of this source is committed.
    pub(super) fn version(&self) -> Option<i64> {
        self.records.values().map(|(offset, _)| *offset).max()
    }

    pub(super) fn checkpoint(&self, job: &Job, writer: Writer) -> Result<Option<Checkpoint>> {
        Ok(self.get::<Checkpoint>(Some(writer))?.filter(|checkpoint| checkpoint.job == job.id))
    }

    pub(super) fn shards(&self, job: &Job) -> Result<Vec<Option<Checkpoint>>> {
        (0..job.shards).map(|shard| self.checkpoint(job, Writer::Shard(shard))).collect()
    }

    /// What all writers together have put in each partition of the target.
    pub(super) fn written(&self, job: &Job) -> Result<Vec<Ledger>> {
        if let Some(tail) = self.checkpoint(job, Writer::Tail)? {
            return Ok(tail.written);
        }
        let mut sums = vec![Ledger::default(); job.target.partitions];
        for shard in self.shards(job)?.into_iter().flatten() {
            sums.iter_mut().zip(shard.written).for_each(|(sum, ledger)| sum.add(ledger));
        }
        Ok(sums)
    }

    /// The tail's checkpoint, from the moment that every shard has verified its part.
    pub(super) fn tail(&self, job: &Job) -> Result<Option<Checkpoint>> {
        if let Some(tail) = self.checkpoint(job, Writer::Tail)? {
            return Ok(Some(tail));
        }
        let is_verified = |shard: &Option<Checkpoint>| shard.as_ref().is_some_and(|shard| shard.verified.is_some());
        let all_verified = self.shards(job)?.iter().all(is_verified);
        let Some(order) = job.order.as_ref().filter(|_| all_verified) else { return Ok(None) };
        let (pass, written) = (order.passes() - 1, self.written(job)?);
        Ok(Some(Checkpoint {
            job: job.id,
            pass,
            positions: order.ends_of(pass),
            verified: Some(written.clone()),
            written,
        }))
    }

    pub(super) async fn commit_job(&self, producer: &mut Producer, job: &Job) -> Result<()> {
        self.commit(producer, None, job).await
    }

    /// Ends the transaction of the records that it accounts for.
    pub(super) async fn commit_checkpoint(
        &self,
        producer: &mut Producer,
        writer: Writer,
        checkpoint: &Checkpoint,
    ) -> Result<()> {
        self.commit(producer, Some(writer), checkpoint).await
    }

    async fn commit(&self, producer: &mut Producer, writer: Option<Writer>, record: &impl Serialize) -> Result<()> {
        let now_ms = UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64);
        let mut batch = BatchBuilder::new();
        batch.push(now_ms, Some(self.key(writer).as_bytes()), Some(encode_record(record).as_bytes()));
        producer.send(vec![(self.partition.clone(), SealedBatch::new(batch, Codec::Gzip)?)]).await?;
        producer.commit().await?;
        self.session.note_progress();
        Ok(())
    }

    fn get<T: DeserializeOwned>(&self, writer: Option<Writer>) -> Result<Option<T>> {
        let key = self.key(writer);
        let Some((offset, text)) = self.records.get(&key) else { return Ok(None) };
        let unreadable = |flaw| format!("the record {key:?} at offset {offset} of {} {flaw}", self.partition);
        Ok(Some(decode_record(text).map_err(|flaw| retopic_engine::Error::State(unreadable(flaw)))?))
    }

    fn key(&self, writer: Option<Writer>) -> String {
        key_of(&self.session.source, writer)
    }
}

pub(super) fn key_of(source: &TopicName, writer: Option<Writer>) -> String {
    match writer {
        None => format!("{source}/job"),
        Some(Writer::Tail) => format!("{source}/tail"),
        Some(Writer::Shard(shard)) => format!("{source}/shard-{shard}"),
    }
}
