//! Reads one partition to its end.

use bytes::Bytes;
use retopic_model::TopicPartition;

use crate::batch::{BatchError, Batches};
use crate::fetch::{Data, Fetch, Fetched, Isolation, Wanted};
use crate::{Client, Error, ErrorKind, OffsetKind};

const FETCH: Fetch = Fetch { isolation: Isolation::Uncommitted, max_bytes: 16 << 20, max_wait_ms: 0 };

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
            let wanted = Wanted { partition: at.clone(), offset: position, max_bytes: FETCH.max_bytes };
            let Fetched::Data(Data { bytes, high_watermark, .. }) = self.ask_one(&FETCH, wanted).await? else {
                let message = format!("partition {at} ends before offset {position}: it was truncated or created anew");
                position = self.start_after(at, position).await?.ok_or(Error::new(ErrorKind::Invalid, message))?;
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

    /// The log's start, if it is past `position`. If not, an offset outside the log is beyond its end.
    pub(crate) async fn start_after(&self, at: &TopicPartition, position: i64) -> Result<Option<i64>, Error> {
        let start = self.offsets(std::slice::from_ref(at), OffsetKind::Earliest).await.swap_remove(0)?;
        Ok((start > position).then_some(start))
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
