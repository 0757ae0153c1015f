//! Writes keyed records to one partition.

use std::ops::RangeInclusive;
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use kafka_protocol::messages::ProduceRequest;
use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use retopic_model::TopicPartition;

use crate::batch::BatchBuilder;
use crate::driver::{Answers, Call, Persistence, Response, Route, check};
use crate::{Client, Error, OffsetKind, wire};

/// Below the smallest default of `message.max.bytes`, which was 1,000,012 in Kafka 2.4.
const MAX_BATCH_BYTES: usize = 950_000;
const ALL_IN_SYNC_REPLICAS: i16 = -1;

impl Client {
    /// Appends records in order, and returns the offset after the last. A value of `None` is a tombstone.
    ///
    /// A batch whose reply is lost is sent again, so the records must bear being written twice. After an error,
    /// any of them may have been written.
    pub async fn append(&self, at: &TopicPartition, records: &[(String, Option<Vec<u8>>)]) -> Result<i64, Error> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let now_ms = now.as_millis().try_into().unwrap_or(i64::MAX);
        let mut records = records.iter().peekable();
        let mut end = None;
        while records.peek().is_some() {
            let mut batch = BatchBuilder::new();
            while let Some((key, value)) = records.next_if(|(key, value)| {
                let added = key.len() + value.as_ref().map_or(0, Vec::len);
                batch.count() == 0 || batch.size() + added <= MAX_BATCH_BYTES
            }) {
                batch.push(now_ms, Some(key.as_bytes()), value.as_deref());
            }
            let count = i64::from(batch.count());
            let first = self.ask_one(&Produce(batch.finish()), at.clone()).await?;
            end = Some(first.saturating_add(count));
        }
        match end {
            Some(end) => Ok(end),
            None => self.offsets(std::slice::from_ref(at), OffsetKind::Latest).await.swap_remove(0),
        }
    }
}

struct Produce(Bytes);

impl Call for Produce {
    type Item = TopicPartition;
    type Key = ();
    /// The offset of the batch's first record.
    type Answer = i64;
    type Request = ProduceRequest;
    const VERSIONS: RangeInclusive<i16> = 3..=9;
    const PERSISTENCE: Persistence = Persistence::ThroughCreation;

    fn key(_: &TopicPartition) {}

    fn route<'a>(&self, at: &'a TopicPartition) -> Route<'a> {
        Route::Leader(at)
    }

    fn needs(&self, at: &TopicPartition) -> String {
        format!("Write on topic `{}`", at.topic)
    }

    fn request(&self, partitions: &[&TopicPartition], _: i16, timeout_ms: i32) -> ProduceRequest {
        let at = partitions[0];
        let data = PartitionProduceData::default().with_index(at.partition.0).with_records(Some(self.0.clone()));
        let topic = TopicProduceData::default().with_name(wire::topic(&at.topic)).with_partition_data(vec![data]);
        ProduceRequest::default()
            .with_acks(ALL_IN_SYNC_REPLICAS)
            .with_timeout_ms(timeout_ms)
            .with_topic_data(vec![topic])
    }

    fn answers(&self, _: &[&TopicPartition], response: Response<Self>, _: i16) -> Answers<Self> {
        let rows = response.responses.iter().flat_map(|topic| &topic.partition_responses);
        Ok(rows.map(|row| ((), check(row.error_code, row.error_message.as_ref()).map(|()| row.base_offset))).collect())
    }
}
