//! One fetch of many partitions.

use std::ops::RangeInclusive;

use bytes::Bytes;
use itertools::Itertools;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::FetchRequest;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::fetch_response::PartitionData;
use retopic_model::TopicPartition;

use crate::driver::{Answers, Call, Failure, Persistence, Response, Route, check, millis};
use crate::wire;

pub(crate) struct Fetch {
    pub isolation: Isolation,
    pub max_bytes: usize,
    /// How long a broker may hold a fetch that has nothing to return.
    pub max_wait_ms: i32,
}

/// The discriminants are the codes on the wire.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Isolation {
    Uncommitted = 0,
    Committed = 1,
}

pub(crate) struct Wanted {
    pub partition: TopicPartition,
    pub offset: i64,
    pub max_bytes: usize,
}

pub(crate) enum Fetched {
    Data(Data),
    OutOfRange,
}

pub(crate) struct Data {
    pub bytes: Bytes,
    pub aborted: Vec<AbortedTransaction>,
    pub last_stable_offset: i64,
    pub high_watermark: i64,
}

#[derive(Clone, Copy)]
pub(crate) struct AbortedTransaction {
    pub producer_id: i64,
    pub first_offset: i64,
}

impl Call for Fetch {
    type Item = Wanted;
    type Key = TopicPartition;
    type Answer = Fetched;
    type Request = FetchRequest;
    /// Version 13 names topics by id.
    const VERSIONS: RangeInclusive<i16> = 4..=12;
    const PERSISTENCE: Persistence = Persistence::ThroughFailover;

    fn key(wanted: &Wanted) -> TopicPartition {
        wanted.partition.clone()
    }

    fn route<'a>(&self, wanted: &'a Wanted) -> Route<'a> {
        Route::Leader(&wanted.partition)
    }

    fn needs(&self, wanted: &Wanted) -> String {
        format!("Read on topic `{}`", wanted.partition.topic)
    }

    /// Keeps the order given, since a broker fills its reply from the front.
    fn request(&self, wanted: &[&Wanted], _: i16, _: i32) -> FetchRequest {
        let bytes = |bytes: usize| i32::try_from(bytes).unwrap_or(i32::MAX);
        let partition = |wanted: &&Wanted| {
            FetchPartition::default()
                .with_partition(wanted.partition.partition.0)
                .with_fetch_offset(wanted.offset)
                .with_partition_max_bytes(bytes(wanted.max_bytes))
        };
        let topics = wanted.chunk_by(|a, b| a.partition.topic == b.partition.topic).map(|run| {
            FetchTopic::default()
                .with_topic(wire::topic(&run[0].partition.topic))
                .with_partitions(run.iter().map(partition).collect())
        });
        FetchRequest::default()
            .with_isolation_level(self.isolation as i8)
            .with_max_wait_ms(self.max_wait_ms)
            .with_min_bytes(1)
            .with_max_bytes(bytes(self.max_bytes))
            .with_topics(topics.collect())
    }

    fn answers(&self, wanted: &[&Wanted], response: Response<Self>, _: i16) -> Answers<Self> {
        check(response.error_code, None)?;
        // A broker that enforces a quota answers with no partition at all.
        if response.responses.is_empty() {
            return Err(ResponseError::ThrottlingQuotaExceeded.into());
        }
        let answers = response.responses.into_iter().flat_map(|topic| {
            let at = wire::partitions_of(&topic.topic);
            topic.partitions.into_iter().map(move |row| (at(row.partition_index), fetched(row)))
        });
        let mut answers = answers.collect_vec();
        // Alone in its request, a partition cannot have been crowded out of the reply.
        if let ([only], [(_, answer)]) = (wanted, answers.as_mut_slice())
            && let Ok(Fetched::Data(data)) = answer
            && self.isolation == Isolation::Uncommitted
            && data.bytes.is_empty()
            && only.offset < data.high_watermark
        {
            *answer = Err(ResponseError::OffsetNotAvailable.into());
        }
        Ok(answers)
    }

    fn pause(response: &Response<Self>) -> std::time::Duration {
        millis(response.throttle_time_ms)
    }
}

fn fetched(row: PartitionData) -> Result<Fetched, Failure> {
    match check(row.error_code, None) {
        Err(failure) if failure.is(ResponseError::OffsetOutOfRange) => return Ok(Fetched::OutOfRange),
        other => other?,
    }
    let aborted = row.aborted_transactions.into_iter().flatten();
    Ok(Fetched::Data(Data {
        bytes: row.records.unwrap_or_default(),
        aborted: aborted
            .map(|it| AbortedTransaction { producer_id: it.producer_id.0, first_offset: it.first_offset })
            .collect(),
        last_stable_offset: row.last_stable_offset,
        high_watermark: row.high_watermark,
    }))
}
