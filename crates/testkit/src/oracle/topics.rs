use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Configs, Oracle, names};
use crate::{BrokerId, wait_for};

/// Keeps a request under the controller's limit of 10,000 metadata records.
const RECORDS_PER_REQUEST: usize = 5_000;

#[derive(Clone, Debug, Serialize)]
pub struct NewTopic {
    pub name: String,
    pub partitions: usize,
    pub factor: usize,
    pub configs: Configs,
    assignment: Option<Vec<Vec<BrokerId>>>,
}

impl NewTopic {
    /// Kafka chooses the brokers.
    pub fn new(name: impl Into<String>, partitions: usize, factor: usize) -> Self {
        Self { name: name.into(), partitions, factor, assignment: None, configs: Configs::new() }
    }

    /// One list of replicas for each partition, the preferred leader first.
    pub fn assigned(name: impl Into<String>, replicas: &[impl AsRef<[BrokerId]>]) -> Self {
        let assignment = Some(replicas.iter().map(|list| list.as_ref().to_vec()).collect());
        let factor = replicas.first().map_or(0, |list| list.as_ref().len());
        Self { assignment, ..Self::new(name, replicas.len(), factor) }
    }

    pub fn config(mut self, key: &str, value: impl ToString) -> Self {
        self.configs.insert(key.into(), value.to_string());
        self
    }

    fn metadata_records(&self) -> usize {
        1 + self.partitions + self.configs.len()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Topic {
    /// All zeros (`AAAA…`) before Kafka 2.8.
    pub id: String,
    /// In order, so the index is the partition's number.
    pub partitions: Vec<Partition>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Partition {
    pub leader: Option<BrokerId>,
    pub replicas: Vec<BrokerId>,
    pub isr: BTreeSet<BrokerId>,
    /// The different racks of the replicas on live brokers.
    pub racks: BTreeSet<String>,
}

impl Topic {
    /// `None` if the partitions disagree.
    pub fn factor(&self) -> Option<usize> {
        let factor = self.partitions.first()?.replicas.len();
        self.partitions.iter().all(|partition| partition.replicas.len() == factor).then_some(factor)
    }

    pub fn assignment(&self) -> Vec<Vec<BrokerId>> {
        self.partitions.iter().map(|partition| partition.replicas.clone()).collect()
    }

    pub fn is_in_sync(&self) -> bool {
        self.partitions
            .iter()
            .all(|partition| partition.leader.is_some() && partition.isr.len() == partition.replicas.len())
    }
}

impl Oracle {
    /// Returns when every replica on a live broker has its log.
    pub fn create_topics(&self, topics: &[NewTopic]) -> Result<()> {
        let largest = topics.iter().map(NewTopic::metadata_records).max().unwrap_or(1);
        for chunk in topics.chunks((RECORDS_PER_REQUEST / largest).max(1)) {
            self.write("createTopics", json!(chunk))?;
            self.wait_for_logs(&chunk.iter().map(|topic| &topic.name).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    pub fn delete_topics(&self, topics: &[impl AsRef<str>]) -> Result<()> {
        topics.chunks(RECORDS_PER_REQUEST).try_for_each(|chunk| self.write("deleteTopics", names(chunk)))
    }

    /// Grows a topic to `total` partitions.
    pub fn add_partitions(&self, topic: &str, total: usize) -> Result<()> {
        self.write("addPartitions", json!({"topic": topic, "total": total}))?;
        self.wait_for_logs(&[topic])
    }

    /// Internal topics included.
    pub fn topic_names(&self) -> Result<BTreeSet<String>> {
        self.call("topicNames", Value::Null)
    }

    /// Those of `topics` that exist, as one broker sees them now.
    pub fn describe_topics(&self, topics: &[impl AsRef<str>]) -> Result<BTreeMap<String, Topic>> {
        self.call("describeTopics", names(topics))
    }

    /// Fails if the topic does not exist.
    pub fn topic(&self, name: &str) -> Result<Topic> {
        self.describe_topics(&[name])?.remove(name).with_context(|| format!("there is no topic {name}"))
    }

    /// Waits until all of `topics` exist, with nothing moving, a leader and a full ISR on every partition.
    pub fn wait_until_in_sync(&self, topics: &[impl AsRef<str>]) -> Result<BTreeMap<String, Topic>> {
        let wanted: BTreeSet<&str> = topics.iter().map(AsRef::as_ref).collect();
        wait_for("topics to be in sync", || {
            if self.reassignments()?.iter().any(|moving| wanted.contains(moving.topic.as_str())) {
                return Ok(None);
            }
            self.wait_for_metadata()?;
            let found = self.describe_topics(topics)?;
            Ok((found.len() == wanted.len() && found.values().all(Topic::is_in_sync)).then_some(found))
        })
    }

    /// Waits until all of `topics` exist and every replica on a live broker has its log.
    ///
    /// The controller calls a new partition in sync before any broker has made it.
    pub fn wait_for_logs(&self, topics: &[impl AsRef<str>]) -> Result<()> {
        wait_for("brokers to create their logs", || Ok(self.call::<bool>("haveLogs", names(topics))?.then_some(())))
    }
}
