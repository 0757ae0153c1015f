//! What a run did, as read back from the cluster.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ClusterId, Document, Finding, Growth, RunId, Shape, TopicName};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub run: RunId,
    pub cluster_id: ClusterId,
    pub started_at: Timestamp,
    pub duration_ms: u64,
    pub topics: Vec<TopicReport>,
    pub findings: Vec<Finding>,
    /// Each topic that got more partitions, as it was just before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub growths: Vec<Growth>,
}

impl Document for Report {
    const FORMAT: &'static str = "retopic.report";
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TopicReport {
    pub name: TopicName,
    pub status: RunStatus,
    pub before: Option<Shape>,
    /// As read back; `None` where the topic does not exist or could not be read.
    pub after: Option<Shape>,
    pub findings: Vec<Finding>,
    /// From the start of the run until the topic's first write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub began_ms: Option<u64>,
    /// From the start of the run until the topic was verified or given up. Only for topics that the run worked on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RunStatus {
    Applied,
    Unchanged,
    NotInSync,
    Unfinished,
    Blocked,
    Failed,
}

impl TopicReport {
    /// Lag on a topic that the run left alone does not count against it.
    pub fn is_done(&self) -> bool {
        match self.status {
            RunStatus::Applied | RunStatus::Unchanged => true,
            RunStatus::NotInSync => self.duration_ms.is_none(),
            RunStatus::Unfinished | RunStatus::Blocked | RunStatus::Failed => false,
        }
    }
}

impl Report {
    /// Whether every wanted change is done and verified.
    pub fn succeeded(&self) -> bool {
        !self.findings.iter().any(Finding::is_error) && self.topics.iter().all(TopicReport::is_done)
    }
}
