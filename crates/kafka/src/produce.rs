//! Writes batches, one request per leader.

use std::ops::RangeInclusive;

use bytes::Bytes;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::ProduceRequest;
use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use retopic_model::TopicPartition;

use crate::driver::{Answers, Call, MAX_WEIGHT, Persistence, Response, Route, check};
use crate::wire;

const REQUEST_BYTES: usize = 8 << 20;
const ALL_IN_SYNC_REPLICAS: i16 = -1;

pub(crate) struct Shipment {
    pub at: TopicPartition,
    pub batch: Bytes,
}

/// It may be sent again. In a transaction, a leader knows a batch that it has by its sequence number.
pub(crate) struct Produce<'a> {
    pub transactional_id: Option<&'a str>,
}

impl Call for Produce<'_> {
    type Item = Shipment;
    type Key = TopicPartition;
    /// The offset of the batch's first record.
    type Answer = i64;
    type Request = ProduceRequest;
    const VERSIONS: RangeInclusive<i16> = 3..=9;
    const PERSISTENCE: Persistence = Persistence::ThroughCreation;

    fn key(item: &Shipment) -> TopicPartition {
        item.at.clone()
    }

    fn route<'a>(&self, item: &'a Shipment) -> Route<'a> {
        Route::Leader(&item.at)
    }

    fn needs(&self, item: &Shipment) -> String {
        format!("Write on topic `{}`", item.at.topic)
    }

    fn weight(item: &Shipment, _: i16) -> usize {
        item.batch.len().div_ceil(REQUEST_BYTES / MAX_WEIGHT)
    }

    fn request(&self, items: &[&Shipment], _: i16, timeout_ms: i32) -> ProduceRequest {
        let rows = items.iter().map(|Shipment { at, batch }| {
            (at, PartitionProduceData::default().with_index(at.partition.0).with_records(Some(batch.clone())))
        });
        ProduceRequest::default()
            .with_transactional_id(self.transactional_id.map(|id| wire::text(id).into()))
            .with_acks(ALL_IN_SYNC_REPLICAS)
            .with_timeout_ms(timeout_ms)
            .with_topic_data(wire::by_topic(rows, |name, partitions| {
                TopicProduceData::default().with_name(name).with_partition_data(partitions)
            }))
    }

    fn answers(&self, _: &[&Shipment], response: Response<Self>, _: i16) -> Answers<Self> {
        let mut answers = Vec::new();
        for topic in &response.responses {
            let at = wire::partitions_of(&topic.name);
            answers.extend(topic.partition_responses.iter().map(|row| {
                let answer = match check(row.error_code, row.error_message.as_ref()) {
                    // The coordinator is still closing the transaction before this one.
                    Err(failure) if failure.is(ResponseError::ConcurrentTransactions) => {
                        Err(ResponseError::NotEnoughReplicas.into())
                    }
                    checked => checked.map(|()| row.base_offset),
                };
                (at(row.index), answer)
            }));
        }
        Ok(answers)
    }
}
