//! What a topic's records reveal about how its producers place keys.

use std::fmt;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::{PartitionId, Partitioner, Size};

/// How producers choose a key's partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    Hash(Partitioner),
    /// Keys are ignored.
    RoundRobin,
    /// Keys stay put, by no hash that we know.
    Custom,
    Mixed,
    Unknown,
}

impl fmt::Display for Placing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hash(partitioner) => partitioner.fmt(f),
            Self::RoundRobin => f.write_str("round-robin"),
            Self::Custom => f.write_str("custom"),
            Self::Mixed => f.write_str("mixed"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

impl Serialize for Placing {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(self)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detection {
    pub partitioner: Placing,
    /// The grounds for it, as a clause.
    pub evidence: String,
    /// Distinct pairs of key and partition that were judged. A hot key counts once.
    pub placements: usize,
    pub unexplained: usize,
    /// The largest partition count first.
    pub fits: Vec<Fit>,
    /// Where the partitioner is unknown, the families that explain every key.
    pub candidates: Vec<Partitioner>,
}

/// A hash and a partition count that explain more placements than luck would.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fit {
    pub partitioner: Partitioner,
    pub partitions: usize,
    /// Those that no fit before it explains.
    pub placements: usize,
    pub last_seen: Option<Timestamp>,
}

impl Detection {
    /// The partition counts below `present` that keys were placed by, the largest first.
    pub fn earlier_counts(&self, present: usize) -> Vec<usize> {
        let mut counts: Vec<_> = self.fits.iter().map(|fit| fit.partitions).filter(|&count| count < present).collect();
        counts.dedup();
        counts
    }
}

/// How much of a topic was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// Every committed record.
    pub complete: bool,
    pub records: u64,
    /// Those with a null or empty key, which clients do not place alike.
    pub keyless_records: u64,
    pub fetched_bytes: Size,
    /// Those that hold records, of which the sample had no room for any.
    pub unread_partitions: Vec<PartitionId>,
}

/// A key, told without its text unless that was asked for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KeyLabel {
    /// Where one of its records is, such as `offset 17 of partition 3`.
    pub place: String,
    /// Bytes that are not printable UTF-8 are escaped, and a long key is cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl fmt::Display for KeyLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.text {
            Some(text) => write!(f, "key \"{text}\""),
            None => write!(f, "the key at {}", self.place),
        }
    }
}

/// A share from 0 to 1 as `66.7%`.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0).replace(".0%", "%")
}
