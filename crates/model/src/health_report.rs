//! What `health` found.

use serde::Serialize;

use crate::{BrokerId, ClusterId, Document, Finding, GroupId, GroupKind, Load, Rack, TopicPartition};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HealthReport {
    pub cluster_id: ClusterId,
    /// How many topics and partitions were audited.
    pub topics: usize,
    pub partitions: usize,
    /// The most severe first.
    pub findings: Vec<Symptom>,
    pub brokers: Vec<BrokerHealth>,
    /// Empty unless there are several racks.
    pub racks: Vec<RackLoss>,
    /// The furthest behind first. `None` where groups could not be read.
    pub groups: Option<Vec<GroupHealth>>,
}

impl Document for HealthReport {
    const FORMAT: &'static str = "retopic.health";
    const VERSION: u32 = 1;
}

impl HealthReport {
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|symptom| symptom.finding.is_error())
    }
}

/// One finding for all that share a problem.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Symptom {
    #[serde(flatten)]
    pub finding: Finding,
    /// Every topic, broker or group concerned. The message names only the first few.
    pub affected: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BrokerHealth {
    pub id: BrokerId,
    pub rack: Option<Rack>,
    pub live: bool,
    #[serde(flatten)]
    pub load: Load,
    /// Of its fullest log directory, rounded up.
    pub disk_percent: Option<u8>,
}

/// What would stop, of the partitions that work now, if a rack went down.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RackLoss {
    pub rack: Rack,
    pub offline: usize,
    /// Still readable, but with too few in-sync replicas for `acks=all`.
    pub unwritable: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupHealth {
    pub id: GroupId,
    pub kind: GroupKind,
    pub state: String,
    pub members: usize,
    pub idle_members: usize,
    /// In offsets, over the partitions that it has committed. `None` without a commit, or if an end is unknown.
    pub lag: Option<u64>,
    pub furthest_behind: Option<PartitionLag>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PartitionLag {
    #[serde(flatten)]
    pub at: TopicPartition,
    pub lag: u64,
}
