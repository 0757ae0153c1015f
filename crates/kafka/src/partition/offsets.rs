//! Where partitions start and end.

use std::ops::RangeInclusive;

use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::{self, ListOffsetsRequest};
use retopic_model::TopicPartition;

use crate::driver::{Answers, Call, Response, Route, check};
use crate::{Client, Error, wire};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetKind {
    Earliest,
    /// The high watermark.
    Latest,
    /// Where the oldest open transaction starts, or else the high watermark.
    LastStable,
    /// The first record stamped at or after this time, in milliseconds from 0 on, or -1 where there is none.
    Since(i64),
}

impl Client {
    pub async fn offsets(&self, partitions: &[TopicPartition], kind: OffsetKind) -> Vec<Result<i64, Error>> {
        self.ask(&ListOffsets(kind), partitions).await
    }
}

struct ListOffsets(OffsetKind);

impl Call for ListOffsets {
    type Item = TopicPartition;
    type Key = TopicPartition;
    type Answer = i64;
    type Request = ListOffsetsRequest;
    const VERSIONS: RangeInclusive<i16> = 2..=7;

    fn key(at: &TopicPartition) -> TopicPartition {
        at.clone()
    }

    fn route<'a>(&self, at: &'a TopicPartition) -> Route<'a> {
        Route::Leader(at)
    }

    fn needs(&self, at: &TopicPartition) -> String {
        format!("Describe on topic `{}`", at.topic)
    }

    fn request(&self, partitions: &[&TopicPartition], _: i16, _: i32) -> ListOffsetsRequest {
        let timestamp = match self.0 {
            OffsetKind::Earliest => -2,
            OffsetKind::Latest | OffsetKind::LastStable => -1,
            OffsetKind::Since(timestamp_ms) => timestamp_ms,
        };
        let entries = partitions.iter().map(|&at| {
            (at, ListOffsetsPartition::default().with_partition_index(at.partition.0).with_timestamp(timestamp))
        });
        ListOffsetsRequest::default()
            .with_replica_id(messages::BrokerId(-1))
            .with_isolation_level((self.0 == OffsetKind::LastStable).into())
            .with_topics(wire::by_topic(entries, |name, partitions| {
                ListOffsetsTopic::default().with_name(name).with_partitions(partitions)
            }))
    }

    fn answers(&self, _: &[&TopicPartition], response: Response<Self>, _: i16) -> Answers<Self> {
        let mut answers = Vec::new();
        for topic in response.topics {
            let at = wire::partitions_of(&topic.name);
            let rows = topic.partitions.iter();
            answers.extend(rows.map(|row| (at(row.partition_index), check(row.error_code, None).map(|()| row.offset))));
        }
        Ok(answers)
    }
}
