//! What a growth leaves to be done and to be remembered.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{GroupId, Overrides, PartitionId, TopicId, TopicName, TopicPartition};

/// Offset 0 for each group on partitions `from..to`, wherever it has no commit. Without it, a consumer that resets to
/// `latest` skips what is written before it notices the new partitions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Seeding {
    pub from: usize,
    pub to: usize,
    /// Groups with members. Only a transaction can commit for them.
    pub live: Vec<GroupId>,
    pub idle: Vec<GroupId>,
    /// The operator accepted that a live group may go unseeded.
    pub best_effort: bool,
}

impl Seeding {
    pub fn groups(&self) -> impl Iterator<Item = &GroupId> {
        self.live.iter().chain(&self.idle)
    }

    pub fn partitions(&self, topic: &TopicName) -> Vec<TopicPartition> {
        (self.from..self.to).map(|index| TopicPartition::new(topic, PartitionId(index as i32))).collect()
    }
}

/// A topic just before it got more partitions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Growth {
    pub topic: TopicName,
    pub topic_id: Option<TopicId>,
    pub at: Timestamp,
    pub from: usize,
    pub to: usize,
    /// Of each old partition. Every record below these was routed by the old count.
    pub end_offsets: Option<Vec<i64>>,
    pub config: Overrides,
    /// The groups whose commits on the new partitions were read back.
    #[serde(default)]
    pub seeded: Vec<GroupId>,
}
