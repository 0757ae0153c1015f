//! Writes keyed records to one partition.

use std::time::{SystemTime, UNIX_EPOCH};

use retopic_model::TopicPartition;

use crate::batch::BatchBuilder;
use crate::produce::{Produce, Shipment};
use crate::{Client, Error, OffsetKind};

/// Below the smallest default of `message.max.bytes`, which was 1,000,012 in Kafka 2.4.
const MAX_BATCH_BYTES: usize = 950_000;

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
            let shipment = Shipment { at: at.clone(), batch: batch.finish() };
            let first = self.ask_one(&Produce { transactional_id: None }, shipment).await?;
            end = Some(first.saturating_add(count));
        }
        match end {
            Some(end) => Ok(end),
            None => self.offsets(std::slice::from_ref(at), OffsetKind::Latest).await.swap_remove(0),
        }
    }
}
