//! What `impact` expects of another partition count. Shares run from 0 to 1, and `None` is unknown.

use serde::Serialize;

use crate::{
    Coverage, Detection, Document, Finding, GroupId, GroupKind, KeyLabel, PartitionId, Partitioner, Placing, TopicName,
};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImpactReport {
    pub topic: TopicName,
    pub from: usize,
    pub to: usize,
    /// As detected, or else as declared.
    pub partitioner: Placing,
    /// `None` where no record was read.
    pub detection: Option<Detection>,
    pub sample: Option<Coverage>,
    #[serde(flatten)]
    pub keys: KeyImpact,
    pub groups: Option<Vec<GroupImpact>>,
    pub findings: Vec<Finding>,
    /// The safest first.
    pub verdict: Vec<Advice>,
}

impl Document for ImpactReport {
    const FORMAT: &'static str = "retopic.impact";
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyImpact {
    /// Counted over `counted_keys` keys, or, where that is 0, what any hash gives for many keys.
    pub moved_key_share: Option<f64>,
    pub counted_keys: usize,
    pub moved_record_share: Option<f64>,
    pub moved_byte_share: Option<f64>,
    /// Where several hashes are possible, the answer of each.
    pub candidates: Vec<CandidateShare>,
    /// Counts nearby that move fewer keys.
    pub better_counts: Vec<BetterCount>,
    pub load: Vec<PartitionLoad>,
    /// The hottest first.
    pub hot_keys: Vec<HotKey>,
    /// The most consumers that the hottest key lets work at full speed, at any partition count.
    pub parallelism_ceiling: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CandidateShare {
    pub partitioner: Partitioner,
    pub moved_key_share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BetterCount {
    pub partitions: usize,
    pub moved_key_share: f64,
}

/// A partition's share of the records.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PartitionLoad {
    pub partition: PartitionId,
    pub now: f64,
    pub projected: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HotKey {
    pub key: KeyLabel,
    pub share: f64,
    /// Within the newest eighth of each partition, where that holds enough records to tell.
    pub recent_share: Option<f64>,
    pub partition: Option<PartitionId>,
    pub projected_partition: Option<PartitionId>,
}

impl HotKey {
    pub fn peak_share(&self) -> f64 {
        self.share.max(self.recent_share.unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupImpact {
    pub id: GroupId,
    /// `None` for a group that only the manifest knows.
    pub kind: Option<GroupKind>,
    pub members: usize,
    pub idle_members: usize,
    /// In offsets, over the partitions that have a commit.
    pub lag: Option<u64>,
    pub lag_change_per_second: Option<f64>,
    pub partitions: Vec<LagTrend>,
    /// How long today's backlog takes at the pace seen. Until then a moved key's new records overtake its old ones.
    pub reorder_seconds: Option<f64>,
    pub rebalance: String,
    /// Consumers that work at once.
    pub concurrency_now: usize,
    pub concurrency_after: usize,
    pub downstream_limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LagTrend {
    pub partition: PartitionId,
    pub lag: u64,
    pub lag_change_per_second: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    pub action: Remedy,
    pub reason: String,
    pub commands: Vec<String>,
    pub success: String,
    pub stop_if: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    FixHotKey,
    FixConsumer,
    Grow,
    /// With producers paused and groups drained.
    GrowInOrder,
    Repartition,
}
