use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Oracle, names};

/// Records to produce: random, so they do not compress, and each with a key of its own.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Records {
    count: u64,
    value_bytes: u64,
    partition: Option<usize>,
}

impl Records {
    /// This many records of 100 bytes, dealt to the partitions in turn.
    pub fn count(count: u64) -> Self {
        Self { count, value_bytes: 100, partition: None }
    }

    /// About this many bytes in records of 10 kB, dealt to the partitions in turn.
    pub fn bytes(total: u64) -> Self {
        const VALUE_BYTES: u64 = 10_000;
        Self { count: total.div_ceil(VALUE_BYTES), value_bytes: VALUE_BYTES, partition: None }
    }

    pub fn in_partition(self, partition: usize) -> Self {
        Self { partition: Some(partition), ..self }
    }
}

/// What became of a [`Writer`]'s records, as a Java consumer found them afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WriteAudit {
    pub acknowledged: u64,
    /// Sends that the producer gave up on.
    pub failed: u64,
    /// Acknowledged, but not in the topic.
    pub lost: u64,
    pub duplicated: u64,
}

/// An idempotent producer with acks=all that writes until it is audited or dropped.
pub struct Writer<'o>(Background<'o>);

impl Writer<'_> {
    /// Stops writing, and reads the topics from their start.
    pub fn audit(self) -> Result<WriteAudit> {
        self.0.oracle.call("auditWriter", json!(self.0.id))
    }
}

/// A member of a consumer group, which reads and commits until it is dropped.
pub struct Consumer<'o>(Background<'o>);

impl Consumer<'_> {
    pub fn records_read(&self) -> Result<u64> {
        self.0.oracle.call("recordsRead", json!(self.0.id))
    }
}

struct Background<'o> {
    oracle: &'o Oracle,
    id: u64,
}

impl Drop for Background<'_> {
    fn drop(&mut self) {
        let _ = self.oracle.call::<()>("stopClient", json!(self.id));
    }
}

impl Oracle {
    /// Returns when all in-sync replicas have the records.
    pub fn produce(&self, topic: &str, records: Records) -> Result<()> {
        self.call("produce", json!({"topic": topic, "records": records}))
    }

    /// The high watermark of each partition, in order.
    pub fn end_offsets(&self, topic: &str) -> Result<Vec<u64>> {
        self.call("endOffsets", json!(topic))
    }

    /// Moves a partition's start up to `before`, as retention does.
    pub fn delete_records(&self, topic: &str, partition: usize, before: u64) -> Result<()> {
        self.call("deleteRecords", json!({"topic": topic, "partition": partition, "before": before}))
    }

    /// Commits `offsets[n]` for partition `n`, in a group that has no live member.
    pub fn commit_offsets(&self, group: &str, topic: &str, offsets: &[u64]) -> Result<()> {
        self.call("commitOffsets", json!({"group": group, "topic": topic, "offsets": offsets}))
    }

    /// A group's committed offsets, by partition.
    pub fn committed_offsets(&self, group: &str, topic: &str) -> Result<BTreeMap<usize, u64>> {
        self.call("committedOffsets", json!({"group": group, "topic": topic}))
    }

    /// Returns after the first acknowledgement. It sends about 200 records a second, spread over `topics`.
    pub fn start_writer(&self, topics: &[impl AsRef<str>]) -> Result<Writer<'_>> {
        Ok(Writer(Background { oracle: self, id: self.call("startWriter", names(topics))? }))
    }

    /// Returns once the consumer has joined `group`. `settings` are a Java consumer's, such as `group.protocol`.
    pub fn start_consumer(
        &self,
        group: &str,
        topics: &[impl AsRef<str>],
        settings: &[(&str, &str)],
    ) -> Result<Consumer<'_>> {
        let settings = BTreeMap::from_iter(settings.iter().copied());
        let id = self.call("startConsumer", json!({"group": group, "topics": names(topics), "settings": settings}))?;
        Ok(Consumer(Background { oracle: self, id }))
    }

    /// Writes one record as the client that a properties file describes. The error names Java's exception.
    pub fn write_as(&self, client_properties: &Path, bootstrap: &str, topic: &str) -> Result<()> {
        self.call("writeAs", json!({"properties": client_properties, "bootstrap": bootstrap, "topic": topic}))
    }

    /// Reads a record in `group`, as the client that a properties file describes. The error names Java's exception.
    pub fn read_as(&self, client_properties: &Path, bootstrap: &str, topic: &str, group: &str) -> Result<()> {
        let client = json!({"properties": client_properties, "bootstrap": bootstrap, "topic": topic, "group": group});
        self.call("readAs", client)
    }
}
