//! Runs as other machines see them.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{BrokerId, ClusterId, Document, Replicas, RunId, Size, TopicName, TopicPartition};

/// Who ran what, and when by their own clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunInfo {
    pub id: RunId,
    /// `user@host`.
    pub operator: String,
    pub command: String,
    pub started_at: Timestamp,
}

impl fmt::Display for RunInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "run {} (`{}` by {} at {:.0})", self.id, self.command, self.operator, self.started_at)
    }
}

/// What a run tells others with each renewal of its lock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunProgress {
    pub topics_done: usize,
    pub topics: usize,
    pub moves_done: usize,
    pub moves: usize,
    pub remaining_seconds: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub cluster_id: ClusterId,
    pub locks: Vec<LockStatus>,
    pub moves: Vec<MoveStatus>,
    /// Brokers whose throttle rates a run has set and not yet restored.
    pub throttled_brokers: Vec<BrokerId>,
    /// Topics under a temporary `min.insync.replicas`.
    pub lowered_min_isr: Vec<TopicName>,
    /// Topics that a run left with mixed factors.
    pub half_changed: Vec<TopicName>,
    pub repartitions: Vec<RepartitionHold>,
    /// Newest first.
    pub runs: Vec<PastRun>,
}

impl Document for Status {
    const FORMAT: &'static str = "retopic.status";
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LockStatus {
    pub holder: RunInfo,
    /// Whether the holder renewed the lock while we watched.
    pub alive: bool,
    pub pausing: bool,
    pub progress: Option<RunProgress>,
}

/// Two topics that take no other change until a repartition ends. For a growth in place they are the same.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RepartitionHold {
    pub source: TopicName,
    pub target: TopicName,
}

/// A reassignment that the cluster is running.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MoveStatus {
    #[serde(flatten)]
    pub at: TopicPartition,
    pub from: Replicas,
    pub to: Replicas,
    /// `None` for somebody else's move.
    pub run: Option<RunId>,
    pub copied_bytes: Option<Size>,
    pub total_bytes: Option<Size>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PastRun {
    #[serde(flatten)]
    pub info: RunInfo,
    pub topics: usize,
    /// `None` while it runs, and if it was killed.
    pub succeeded: Option<bool>,
}
