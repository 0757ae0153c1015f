//! Moving a topic's records to another partition count: the plan, where it stands, and how the two topics compare.

use serde::{Deserialize, Serialize};

use crate::{ClusterId, Document, Finding, GroupId, Partitioner, Rate, Size, TopicName};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TopicSide {
    pub name: TopicName,
    pub partitions: usize,
}

/// What `repartition start` is about to do.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RepartitionPlan {
    pub cluster_id: ClusterId,
    pub source: TopicSide,
    pub target: TopicSide,
    pub replication_factor: usize,
    pub partitioner: Partitioner,
    /// One replica of the source. `None` here and below is unknown.
    pub bytes_to_copy: Option<Size>,
    /// All replicas of the target.
    pub disk_bytes: Option<Size>,
    /// What the throttle allows for the whole topic.
    pub rate: Option<Rate>,
    pub estimated_seconds: Option<u64>,
    pub groups: Option<Vec<GroupId>>,
    pub findings: Vec<Finding>,
}

impl Document for RepartitionPlan {
    const FORMAT: &'static str = "retopic.repartition-plan";
    const VERSION: u32 = 1;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RepartitionPhase {
    /// Scanning the source and creating the target.
    Preparing,
    Copying,
    /// A cutover is copying the last records.
    Closing,
    /// The target is complete, but its configs, ACLs or groups may not be.
    Sealed,
    CutOver,
    Aborted,
}

/// What a `repartition` command leaves behind.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RepartitionReport {
    pub topic: TopicName,
    /// `None` for a growth in place, and for a command that stopped before a copy began.
    pub copy: Option<CopyStatus>,
    /// The count after a growth in place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grown_to: Option<usize>,
    pub groups: Vec<GroupMove>,
    pub findings: Vec<Finding>,
    /// In order.
    pub next_steps: Vec<String>,
}

impl Document for RepartitionReport {
    const FORMAT: &'static str = "retopic.repartition";
    const VERSION: u32 = 1;
}

impl RepartitionReport {
    pub fn new(topic: &TopicName) -> Self {
        let (groups, findings, next_steps) = Default::default();
        Self { topic: topic.clone(), copy: None, grown_to: None, groups, findings, next_steps }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CopyStatus {
    pub phase: RepartitionPhase,
    pub source: TopicSide,
    pub target: TopicSide,
    pub partitioner: Partitioner,
    /// The partition counts that the source had before, oldest first.
    pub grown_from: Vec<u32>,
    pub records_copied: u64,
    /// Whether every copied record has been read back.
    pub verified: bool,
    /// How far the source's end is ahead of the copy, where that is known. Markers and gaps count as offsets.
    pub offsets_behind: Option<u64>,
    pub shards: Vec<ShardStatus>,
    /// Where the copied records end in each partition of the target, from the cutover on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seam: Option<Vec<i64>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShardStatus {
    pub records_copied: u64,
    pub stage: ShardStage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ShardStage {
    NotStarted,
    Copying,
    Copied,
    Verified,
}

/// Where a consumer group starts on the target.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupMove {
    pub group: GroupId,
    /// Records of the source that it has yet to read. With none, it is drained.
    pub unread: u64,
    /// Records that it has read, and reads again if it starts at `offsets`.
    pub replay: u64,
    /// By partition of the target.
    pub offsets: Vec<i64>,
    pub committed: bool,
}

/// The result of `verify NEW --against OLD`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub source: TopicSide,
    pub target: TopicSide,
    pub partitioner: Partitioner,
    pub source_records: u64,
    pub target_records: u64,
    /// The source's distinct keys.
    pub keys: u64,
    pub findings: Vec<Finding>,
}

impl Document for Comparison {
    const FORMAT: &'static str = "retopic.comparison";
    const VERSION: u32 = 1;
}
