//! The sizing calculator's answer.

use serde::Serialize;

use crate::{Document, Size, TopicName};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SizeReport {
    pub topics: Vec<Sizing>,
}

impl Document for SizeReport {
    const FORMAT: &'static str = "retopic.size";
    const VERSION: u32 = 1;
}

/// A figure is `None` where the workload does not say enough for it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sizing {
    pub name: TopicName,
    pub consumers: Option<u64>,
    pub partitions: u64,
    /// Of all replicas together.
    pub disk_bytes: Option<Size>,
    pub steps: Vec<Calculation>,
    /// What was assumed or could not be worked out.
    pub notes: Vec<String>,
    /// An item for a manifest's `topics`, in YAML.
    pub entry: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Calculation {
    pub what: &'static str,
    pub arithmetic: String,
    pub result: String,
}
