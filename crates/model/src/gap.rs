//! What could not be read. Unknown is not absent, and not zero.

use serde::{Deserialize, Serialize};

use crate::{BrokerId, TopicName};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub missing: Missing,
    /// The denied right, the missing API or the failure, in words for the operator.
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Missing {
    /// The topic may not be described, so it may or may not exist.
    Topic(TopicName),
    TopicConfig(TopicName),
    /// The values that topics inherit.
    TopicDefaults,
    Reassignments,
    LogDirs(BrokerId),
    Groups,
    /// Listed beside `Groups` where a coordinator did not answer, so that a later reading may see them.
    SomeGroups,
    Acls,
    /// A kind of write that the cluster does not offer.
    Write(WriteKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "camelCase")]
pub enum WriteKind {
    CreateTopics,
    DeleteTopics,
    CreatePartitions,
    AlterConfigs,
    Reassign,
    AlterAcls,
}
