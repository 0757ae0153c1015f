//! Reads one partition to its end.

use std::ops::RangeInclusive;

use bytes::Bytes;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::FetchRequest;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use retopic_model::TopicPartition;

use crate::batch::{BatchError, Batches};
use crate::driver::{Answers, Call, Persistence, Response, Route, check};
use crate::{Client, Error, ErrorKind, OffsetKind, wire};

const FETCH_BYTES: i32 = 16 << 20;

#[derive(Clone, PartialEq, Eq)]
pub struct StoredRecord {
    pub offset: i64,
    pub timestamp_ms: i64,
    pub key: Option<Bytes>,
    pub value: Option<Bytes>,
}

/// Leaves out the contents, which must not reach a log.
impl std::fmt::Debug for StoredRecord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StoredRecord").field("offset", &self.offset).finish_non_exhaustive()
    }
}

impl Client {
    /// Reads from `from`, or from the log's start if that is later, to the high watermark, without waiting for more.
    /// Also returns the offset to go on from. Transactions are not looked at: aborted records are returned too.
    ///
    /// A new leader's watermark can trail for a moment, so compare that offset with one that you must have passed.
    pub async fn read_to_end(&self, at: &TopicPartition, from: i64) -> Result<(Vec<StoredRecord>, i64), Error> {
        let mut records = Vec::new();
        let mut position = from.max(0);
        let mut end = None;
        while end.is_none_or(|end| position < end) {
            let Fetched::Batches { bytes, high_watermark } = self.ask_one(&Fetch(position), at.clone()).await? else {
                position = self.start_after(at, position).await?;
                continue;
            };
            let end = *end.get_or_insert(high_watermark);
            let corrupt = |why: String| Error::new(ErrorKind::Corrupt, format!("partition {at}: {why}"));
            let next = unpack(&bytes, position, &mut records).map_err(|error| corrupt(error.to_string()))?;
            if next == position && position < end {
                return Err(corrupt(format!("the broker sent no whole batch at offset {position}")));
            }
            position = next;
        }
        Ok((records, position))
    }

    /// The log's start, given that `position` lies outside the log.
    async fn start_after(&self, at: &TopicPartition, position: i64) -> Result<i64, Error> {
        let start = self.offsets(std::slice::from_ref(at), OffsetKind::Earliest).await.swap_remove(0)?;
        if start <= position {
            let message = format!("partition {at} ends before offset {position}: it was truncated or created anew");
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        Ok(start)
    }
}

/// Adds the records from `position` on, and returns the offset after the last whole batch.
fn unpack(bytes: &[u8], position: i64, records: &mut Vec<StoredRecord>) -> Result<i64, BatchError> {
    let mut next = position;
    let mut scratch = Vec::new();
    for batch in Batches::new(bytes) {
        let batch = batch?;
        next = next.max(batch.next_offset());
        if batch.is_control() {
            continue;
        }
        for record in batch.records(&mut scratch)? {
            let record = record?;
            if record.offset >= position {
                records.push(StoredRecord {
                    offset: record.offset,
                    timestamp_ms: record.timestamp_ms,
                    key: record.key.map(Bytes::copy_from_slice),
                    value: record.value.map(Bytes::copy_from_slice),
                });
            }
        }
    }
    Ok(next)
}

enum Fetched {
    Batches { bytes: Bytes, high_watermark: i64 },
    OutOfRange,
}

/// Fetches from an offset.
struct Fetch(i64);

impl Call for Fetch {
    type Item = TopicPartition;
    type Key = ();
    type Answer = Fetched;
    type Request = FetchRequest;
    /// Version 13 names topics by id.
    const VERSIONS: RangeInclusive<i16> = 4..=12;
    const PERSISTENCE: Persistence = Persistence::ThroughFailover;

    fn key(_: &TopicPartition) {}

    fn route<'a>(&self, at: &'a TopicPartition) -> Route<'a> {
        Route::Leader(at)
    }

    fn needs(&self, at: &TopicPartition) -> String {
        format!("Read on topic `{}`", at.topic)
    }

    fn request(&self, partitions: &[&TopicPartition], _: i16, _: i32) -> FetchRequest {
        let at = partitions[0];
        let partition = FetchPartition::default()
            .with_partition(at.partition.0)
            .with_fetch_offset(self.0)
            .with_partition_max_bytes(FETCH_BYTES);
        let topic = FetchTopic::default().with_topic(wire::topic(&at.topic)).with_partitions(vec![partition]);
        FetchRequest::default().with_max_bytes(FETCH_BYTES).with_topics(vec![topic])
    }

    fn answers(&self, _: &[&TopicPartition], response: Response<Self>, _: i16) -> Answers<Self> {
        check(response.error_code, None)?;
        // A broker that enforces a quota answers with no partition at all.
        let row = response.responses.into_iter().flat_map(|topic| topic.partitions).next();
        let row = row.ok_or(ResponseError::ThrottlingQuotaExceeded)?;
        let bytes = row.records.unwrap_or_default();
        let fetched = match check(row.error_code, None) {
            Ok(()) if bytes.is_empty() && self.0 < row.high_watermark => Err(ResponseError::OffsetNotAvailable.into()),
            Ok(()) => Ok(Fetched::Batches { bytes, high_watermark: row.high_watermark }),
            Err(failure) if failure.is(ResponseError::OffsetOutOfRange) => Ok(Fetched::OutOfRange),
            Err(failure) => Err(failure),
        };
        Ok(vec![((), fetched)])
    }
}
