//! The writes of a plan. Each states what it expects to find and what it leaves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::document::is_false;
use crate::{Acl, Overrides, Partition, PartitionId, Replicas, Seeding, Size, WriteKind, config, without};

/// A topic's steps run in order, each after the one before is seen to hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Step {
    Create {
        assignment: Vec<Replicas>,
        config: BTreeMap<String, String>,
    },
    SetConfig {
        changes: Vec<ConfigChange>,
    },
    Reassign {
        moves: Vec<Move>,
        /// A lower `min.insync.replicas` to hold while the moves run. Kafka counts replicas that are still copying
        /// towards the minimum, so without it a topic whose factor is below its minimum stops taking writes.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        temporary_min_isr: Option<usize>,
    },
    /// Stops these running moves, and restores each one's `from`.
    Cancel {
        moves: Vec<Move>,
    },
    AddPartitions {
        from: usize,
        assignment: Vec<Replicas>,
    },
    SeedOffsets(Seeding),
    Grant {
        acls: Vec<Acl>,
    },
    Revoke {
        acls: Vec<Acl>,
    },
    Delete,
}

/// A change of one override, where `None` is "not set".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigChange {
    pub key: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// How the cluster stands towards a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// Its result holds.
    Done,
    /// It finds what it expects.
    Due,
    /// Somebody changed what it would overwrite.
    Changed,
}

impl ConfigChange {
    pub fn standing(&self, overrides: &Overrides) -> Standing {
        let is = |expected: &Option<String>| match (overrides.get(&self.key), expected) {
            (Some(Some(value)), Some(expected)) => config::same(&self.key, value, expected),
            (present, expected) => present.is_some() == expected.is_some(),
        };
        let is_hidden = overrides.get(&self.key) == Some(&None);
        if is(&self.to) {
            Standing::Done
        } else if is(&self.from) || is_hidden {
            Standing::Due
        } else {
            Standing::Changed
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    pub partition: PartitionId,
    pub from: Replicas,
    pub to: Replicas,
    /// Whether the first of `to` is then made the leader.
    #[serde(default, skip_serializing_if = "is_false")]
    pub elect: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size_bytes: Option<Size>,
}

impl Move {
    /// Elects where the preferred leader changes. A move to the present replicas is an election alone.
    pub fn of(partition: &Partition, to: Replicas) -> Self {
        let from = partition.target();
        let elect = from.first() != to.first() || from == to;
        Self { partition: partition.id, from, to, elect, size_bytes: partition.size_bytes }
    }

    /// The brokers that receive a copy.
    pub fn added(&self) -> Replicas {
        without(&self.to, &self.from)
    }

    /// The move back to `from`.
    pub fn reversed(&self) -> Self {
        Self { from: self.to.clone(), to: self.from.clone(), ..self.clone() }
    }
}

impl Step {
    pub fn reassign(moves: Vec<Move>) -> Self {
        Self::Reassign { moves, temporary_min_isr: None }
    }

    pub fn moves(&self) -> &[Move] {
        match self {
            Self::Reassign { moves, .. } => moves,
            _ => &[],
        }
    }

    pub fn kind(&self) -> WriteKind {
        match self {
            Self::Create { .. } => WriteKind::CreateTopics,
            Self::SetConfig { .. } => WriteKind::AlterConfigs,
            Self::Reassign { .. } | Self::Cancel { .. } => WriteKind::Reassign,
            Self::AddPartitions { .. } | Self::SeedOffsets(_) => WriteKind::CreatePartitions,
            Self::Grant { .. } | Self::Revoke { .. } => WriteKind::AlterAcls,
            Self::Delete => WriteKind::DeleteTopics,
        }
    }
}
