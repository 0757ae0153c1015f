//! The desired state. What is not declared is not managed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Acceptance, BrokerId, ClusterId, GroupId, Policy, Rate, Size, Span, Spanned, TopicGlob, TopicName};

/// The most partitions that a manifest may ask for, far above what a cluster can hold in one topic.
pub const MAX_PARTITIONS: usize = 1_000_000;

/// All the files of one run, with the environment applied and variables filled in.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub cluster: ClusterSpec,
    pub policy: Option<Policy>,
    /// The name given with `--env`.
    pub environment: Option<String>,
    pub defaults: Settings,
    pub patterns: Vec<PatternSpec>,
    /// With distinct names. [`Manifest::resolve`] lays them over `patterns` and `defaults`.
    pub topics: Vec<TopicSpec>,
}

#[derive(Clone, Debug, Default)]
pub struct ClusterSpec {
    pub id: Option<Spanned<ClusterId>>,
    pub exclude_brokers: Vec<Spanned<BrokerId>>,
}

/// A `match` entry.
#[derive(Clone, Debug)]
pub struct PatternSpec {
    pub glob: Spanned<TopicGlob>,
    pub exclude: Vec<TopicGlob>,
    pub settings: Settings,
}

#[derive(Clone, Debug)]
pub struct TopicSpec {
    pub name: TopicName,
    /// Of the `name`, or of the `match` that took the topic.
    pub span: Span,
    pub state: Presence,
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::VariantArray, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Presence {
    #[default]
    Present,
    Absent,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub partitions: Option<Spanned<usize>>,
    pub replication_factor: Option<Spanned<usize>>,
    pub allow_create: Option<bool>,
    pub allow_partition_increase: Option<bool>,
    pub key_order: Option<KeyOrder>,
    pub partitioner: Option<Partitioner>,
    pub co_partitioned_with: Vec<Spanned<TopicName>>,
    /// In Kafka's own form (`259200000`, not `3d`). `None` removes the override.
    pub config: BTreeMap<String, Spanned<Option<String>>>,
    pub accept: Vec<Acceptance>,
    pub description: Option<String>,
    pub owner: Option<String>,
    pub sensitive: Option<bool>,
    pub deletable: Option<bool>,
    pub external_access: Option<bool>,
    pub labels: BTreeMap<String, String>,
    pub producers: Vec<ClientSpec>,
    pub consumers: Vec<ClientSpec>,
    pub workload: Option<Box<Workload>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum KeyOrder {
    Required,
    None,
}

/// A family of key hashes.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Partitioner {
    Murmur2,
    Crc32,
    Fnv1aAbs,
    Fnv1aMask,
    KafkajsLegacy,
}

/// A producer or consumer. With a principal it gets ACLs; a name alone only documents it.
#[derive(Clone, Debug)]
pub struct ClientSpec {
    pub span: Span,
    pub name: Option<String>,
    pub principal: Option<String>,
    pub state: Presence,
    /// This and the fields below are for consumers only.
    pub group: Option<GroupId>,
    pub instances: Option<usize>,
    pub downstream_limit: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    pub messages_per_day: Option<u64>,
    pub message_size: Option<Size>,
    pub peak_throughput: Option<Rate>,
    pub consumer_throughput: Option<Rate>,
}

impl Workload {
    /// A bare number is bytes.
    pub fn parse_message_size(text: &str) -> Result<Size, String> {
        match i32::try_from(crate::config::bytes(text)?) {
            Ok(bytes @ 1..) => Ok(Size(bytes.unsigned_abs().into())),
            _ => Err(format!("`{text}` is not from 1 byte to below 2GiB")),
        }
    }

    /// This workload, with whatever it leaves open taken from `under`.
    pub fn over(&self, under: &Self) -> Self {
        Self {
            messages_per_day: self.messages_per_day.or(under.messages_per_day),
            message_size: self.message_size.or(under.message_size),
            peak_throughput: self.peak_throughput.or(under.peak_throughput),
            consumer_throughput: self.consumer_throughput.or(under.consumer_throughput),
        }
    }
}
