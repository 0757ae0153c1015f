//! What `verify` found in a topic's records and groups.

use jiff::Timestamp;
use serde::Serialize;

use crate::{Coverage, Detection, Document, Finding, GroupId, KeyLabel, PartitionId, Placing, TopicName};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VerifyReport {
    pub topic: TopicName,
    /// As detected, or else as declared.
    pub partitioner: Placing,
    pub detection: Detection,
    pub read: Coverage,
    /// The latest, if any is known.
    pub growth: Option<SeenGrowth>,
    pub partitions: Vec<PartitionTraffic>,
    /// Records placed by the old count after the growth. `None` without a growth or a known hash.
    pub stale_records: Option<u64>,
    /// Distinct keys read.
    pub keys: u64,
    pub split_keys: u64,
    pub split_examples: Vec<SplitKey>,
    /// `None` without `--version-field`.
    pub versions: Option<VersionCheck>,
    /// `None` without a growth, or where groups could not be read.
    pub groups: Option<Vec<GroupUptake>>,
    pub findings: Vec<Finding>,
}

impl Document for VerifyReport {
    const FORMAT: &'static str = "retopic.verify";
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SeenGrowth {
    pub from: usize,
    pub to: usize,
    pub source: GrowthSource,
    /// The time in the journal, or else that of the first record in a new partition.
    pub at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GrowthSource {
    Journal,
    /// Inferred from where keys sit.
    Records,
    /// `--from`.
    Flag,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PartitionTraffic {
    pub partition: PartitionId,
    pub records: u64,
    pub records_since_growth: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SplitKey {
    pub key: KeyLabel,
    pub partitions: Vec<PartitionId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VersionCheck {
    pub field: String,
    pub checked_records: u64,
    /// Keyed records with a value and no readable version.
    pub unreadable_records: u64,
    /// Keys whose version goes backwards.
    pub regressed_keys: u64,
    /// Those of them where it does so from one partition to another.
    pub regressed_across_partitions: u64,
    pub examples: Vec<Regression>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Regression {
    pub key: KeyLabel,
    pub crosses_partitions: bool,
    pub earlier: VersionAt,
    pub later: VersionAt,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct VersionAt {
    pub partition: PartitionId,
    pub offset: i64,
    /// Part of a record's contents, so shown only with its key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupUptake {
    pub id: GroupId,
    pub members: usize,
    /// New partitions that no member of a live group is assigned.
    pub unassigned: Vec<PartitionId>,
    /// New partitions that hold records and have no commit.
    pub uncommitted: Vec<PartitionId>,
    pub skipped: Skipped,
    /// Offsets left to read of what was written before the growth. `None` where that cannot be told.
    pub old_backlog: Option<u64>,
}

/// Whether a group passed over records of the new partitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Skipped {
    Nothing,
    /// It has no commit on one that holds records, so it will if it resets to `latest`.
    AtRisk,
    /// A commit does not show where the group began.
    Unknown,
}
