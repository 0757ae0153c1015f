use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Oracle;

/// Records that Java's producer places by key: `order-0`, `order-1`… with values such as `{"version":1,"note":"…"}`.
/// Every key gets one version before any gets the next.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Orders {
    pub keys: usize,
    pub first_version: usize,
    pub versions: usize,
    /// Gives every nth record to the key `hot-customer`, unless it is 0.
    pub hot_every: usize,
    pub value_bytes: usize,
    /// Places keys as a producer does that still believes in this partition count.
    pub stale_count: Option<usize>,
    pub transaction: Option<Ending>,
    /// A Java producer's.
    pub settings: BTreeMap<String, String>,
}

/// How a transaction ends.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Commit,
    Abort,
}

impl Orders {
    pub fn new(keys: usize, versions: std::ops::RangeInclusive<usize>) -> Self {
        Self { keys, first_version: *versions.start(), versions: versions.count(), ..Self::default() }
    }

    pub fn setting(mut self, key: &str, value: impl ToString) -> Self {
        self.settings.insert(key.into(), value.to_string());
        self
    }
}

/// What a `read_committed` Java consumer finds in a whole topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyScan {
    pub records: u64,
    pub keys: u64,
    pub split_keys: u64,
    /// In the order in which that consumer happened to get the records.
    pub regressed_keys: u64,
    pub moved_keys: u64,
    pub moved_records: u64,
}

impl Oracle {
    pub fn produce_orders(&self, topic: &str, orders: &Orders) -> Result<()> {
        self.call("produceOrders", json!({"topic": topic, "orders": orders}))
    }

    /// `version_field` is a JSON pointer. Keys count as moved if Java's hash puts them elsewhere among `partitions`.
    pub fn scan_keys(&self, topic: &str, version_field: Option<&str>, partitions: Option<usize>) -> Result<KeyScan> {
        self.call("scanKeys", json!({"topic": topic, "versionField": version_field, "partitions": partitions}))
    }
}
