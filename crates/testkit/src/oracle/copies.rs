use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;

use super::Oracle;

/// What a `read_committed` Java consumer found of the records that [`Oracle::write_history`] wrote.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HistoryAudit {
    /// Sorted, with any repeats.
    pub serials: Vec<i64>,
    /// Records whose key, value, headers or timestamp are not the ones written.
    pub altered: u64,
    pub out_of_order: u64,
    /// Records that are not where Java's producer would put their key.
    pub misplaced: u64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JavaCopy {
    pub records: u64,
    cpu_ms: u64,
}

impl JavaCopy {
    pub fn cpu(&self) -> Duration {
        Duration::from_millis(self.cpu_ms)
    }
}

impl Oracle {
    /// Writes numbered records in transactions, after one that it aborts. Their keys repeat, and among them are null
    /// keys, tombstones, empty values and repeated headers.
    pub fn write_history(&self, topic: &str, serials: Range<i64>, codec: &str) -> Result<()> {
        self.call("writeHistory", json!({"topic": topic, "from": serials.start, "to": serials.end, "codec": codec}))
    }

    /// Reads from a group's commits, or from the start.
    pub fn audit_history(&self, topic: &str, group: Option<&str>) -> Result<HistoryAudit> {
        self.call("auditHistory", json!({"topic": topic, "group": group}))
    }

    /// Fails unless the topic holds each of these records once and intact, with every key in order in its partition.
    pub fn require_history(&self, topic: &str, serials: Range<i64>) -> Result<()> {
        let HistoryAudit { serials: found, altered, out_of_order, misplaced } = self.audit_history(topic, None)?;
        ensure!(
            found.iter().copied().eq(serials.clone()) && [altered, out_of_order, misplaced] == [0; 3],
            "{topic} should hold {serials:?}, and has {} records: {altered} altered, {out_of_order} out of order, \
             {misplaced} misplaced",
            found.len()
        );
        Ok(())
    }

    /// Copies a topic into one that exists, with a tuned consumer and a transactional producer.
    pub fn copy_in_java(&self, from: &str, to: &str, codec: &str) -> Result<JavaCopy> {
        self.call("copyInJava", json!({"from": from, "to": to, "codec": codec}))
    }
}
