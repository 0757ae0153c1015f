//! A keyed log in which the last value of each key counts, wherever it is kept.

use std::collections::BTreeMap;
use std::path::PathBuf;

use retopic_kafka::Client;
use retopic_model::{PartitionId, Snapshot, TopicName};
use retopic_planner::placement::Limits;
use serde::{Deserialize, Serialize};

use super::Edit;
use super::local::LocalStore;
use super::topic::TopicStore;
use crate::Result;

#[derive(Clone, Debug)]
pub enum StateLocation {
    Cluster(TopicName),
    /// The state folder. It guards only against runs that share it.
    Local(PathBuf),
}

/// History is bulky, so it sits apart from what every run must read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lane {
    Journal,
    History,
}

/// A repartition's checkpoints follow the lanes, so that its open transactions never hide a lock.
pub const CHECKPOINTS: PartitionId = PartitionId(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub offset: i64,
    pub value: String,
}

/// The records as last read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// The offset that the next record gets.
    pub end: i64,
    pub records: BTreeMap<String, Stored>,
}

impl Contents {
    pub(super) fn put(&mut self, offset: i64, (key, value): Edit) {
        match value {
            Some(value) => self.records.insert(key, Stored { offset, value }),
            None => self.records.remove(&key),
        };
    }
}

#[derive(Clone)]
enum Store {
    Topic(TopicStore),
    Local(LocalStore),
}

#[derive(Clone)]
pub(crate) struct Log {
    store: Store,
    lane: Lane,
    pub contents: Contents,
}

impl Log {
    /// Reads the journal lane. It creates nothing: a log that does not exist yet is empty.
    pub(crate) async fn open(client: &Client, location: &StateLocation) -> Result<Self> {
        let store = match location {
            StateLocation::Cluster(topic) => Store::Topic(TopicStore::find(client, topic).await?),
            StateLocation::Local(folder) => {
                Store::Local(LocalStore::new(folder, &client.metadata(Some(&[])).await?.cluster_id))
            }
        };
        let mut log = Self { store, lane: Lane::Journal, contents: Contents::default() };
        log.refresh().await?;
        Ok(log)
    }

    /// Must come before the first append.
    pub(crate) async fn create(&mut self, snapshot: &Snapshot, limits: &Limits) -> Result<()> {
        match &mut self.store {
            Store::Topic(store) => store.create(snapshot, limits).await,
            Store::Local(store) => store.create(),
        }
    }

    /// The history lane, not yet read.
    pub(crate) fn history(&self) -> Self {
        Self { store: self.store.clone(), lane: Lane::History, contents: Contents::default() }
    }

    /// The same log on connections of its own, so that no slow call delays it.
    pub(crate) fn dedicated(&self) -> Self {
        let mut log = self.clone();
        if let Store::Topic(store) = &mut log.store {
            store.use_own_connections();
        }
        log
    }

    pub(crate) async fn refresh(&mut self) -> Result<()> {
        match &mut self.store {
            Store::Topic(store) => store.read(self.lane, &mut self.contents).await,
            Store::Local(store) => store.read(self.lane).map(|contents| self.contents = contents),
        }
    }

    pub(crate) async fn append(&self, edits: &[Edit]) -> Result<()> {
        match &self.store {
            _ if edits.is_empty() => Ok(()),
            Store::Topic(store) => store.append(self.lane, edits).await,
            Store::Local(store) => store.append(self.lane, edits),
        }
    }

    /// Where the log is, for a message.
    pub(crate) fn place(&self) -> String {
        match &self.store {
            Store::Topic(store) => format!("topic {}", store.topic),
            Store::Local(store) => store.file(self.lane).display().to_string(),
        }
    }
}
