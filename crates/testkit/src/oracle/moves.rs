use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Oracle, names};
use crate::BrokerId;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Reassignment {
    pub topic: String,
    pub partition: usize,
    pub replicas: Vec<BrokerId>,
    pub adding: Vec<BrokerId>,
    pub removing: Vec<BrokerId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct ReplicaSize {
    pub broker: BrokerId,
    pub topic: String,
    pub partition: usize,
    pub bytes: u64,
}

impl Oracle {
    /// Every move that is running.
    pub fn reassignments(&self) -> Result<Vec<Reassignment>> {
        self.call("reassignments", Value::Null)
    }

    /// Starts a move, with no throttle of its own.
    pub fn reassign(&self, topic: &str, partition: usize, replicas: &[BrokerId]) -> Result<()> {
        self.write("reassign", json!({"topic": topic, "partition": partition, "replicas": replicas}))
    }

    pub fn cancel_reassignment(&self, topic: &str, partition: usize) -> Result<()> {
        self.write("reassign", json!({"topic": topic, "partition": partition, "replicas": null}))
    }

    /// Gives each partition of `topics` back to its first replica, where that is in sync.
    pub fn elect_preferred_leaders(&self, topics: &[impl AsRef<str>]) -> Result<()> {
        self.write("electPreferredLeaders", names(topics))
    }

    /// The size of every replica on a live broker.
    pub fn replica_sizes(&self) -> Result<Vec<ReplicaSize>> {
        self.call("replicaSizes", Value::Null)
    }
}
