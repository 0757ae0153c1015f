//! The entries of `topics`, and `defaults`.

use retopic_model::codes::input;
use retopic_model::{
    Acceptance, Finding, KeyOrder, MAX_PARTITIONS, Partitioner, Presence, Rate, Settings, Size, Spanned, TopicGlob,
    TopicName, Workload,
};
use serde_json::{Value as Json, json};

use super::client::{Clients, Consumer, Producer};
use super::config::Configs;
use crate::reader::Reader;
use crate::record::{Fields, Record, Table, fields};
use crate::shape::{List, MapOf, Parsed, Placed, Remark, Scalar, Shape, Switch, Text, Whole, Word};
use crate::yaml::Node;

pub(crate) type PartitionCount = Whole<usize, 1, { MAX_PARTITIONS as i64 }>;
/// Kafka sends a factor as 16 bits.
pub(crate) type Factor = Whole<usize, 1, { i16::MAX as i64 }>;

/// A `name` entry, a `match` entry or `defaults`, as far as it is stated.
#[derive(Default)]
pub(crate) struct TopicEntry {
    pub(crate) name: Option<Spanned<TopicName>>,
    pub(crate) state: Option<Presence>,
    pub(crate) glob: Option<Spanned<TopicGlob>>,
    pub(crate) exclude: Option<Vec<TopicGlob>>,
    pub(crate) settings: Settings,
}

const ONE_TOPIC: Table<TopicEntry> = fields! {
    /// The topic. It must exist, unless `allowCreate` is true.
    "name" => name: Placed<Name>;
    /// `absent` deletes the topic, together with `--allow-delete`.
    "state" => state: Word<Presence>;
    /// Topics that must keep as many partitions as this one, because a consumer joins them by key.
    "coPartitionedWith" => settings.co_partitioned_with: List<Placed<Name>>;
};

const PATTERN: Table<TopicEntry> = fields! {
    /// A pattern over existing topics, with `*`, `?`, `[a-z]` and `{a,b}`. It never creates, grows or deletes one.
    "match" => glob: Placed<Parsed<TopicGlob>>;
    /// Patterns for topics that this `match` leaves alone.
    "exclude" => exclude: List<Parsed<TopicGlob>>;
};

const GROWTH: Table<TopicEntry> = fields! {
    /// The number of partitions. It can grow, and never shrink.
    "partitions" => settings.partitions: Placed<PartitionCount>;
    /// Create the topic if it does not exist.
    "allowCreate" => settings.allow_create: Switch;
    /// Allow more partitions, which sends keys to other partitions than before.
    "allowPartitionIncrease" => settings.allow_partition_increase: Switch;
};

const SETTINGS: Table<TopicEntry> = fields! {
    /// The number of replicas of each partition.
    "replicationFactor" => settings.replication_factor: Placed<Factor>;
    /// `required` blocks a growth until it is accepted, since consumers depend on the order of each key.
    "keyOrder" => settings.key_order: Word<KeyOrder>;
    /// The hash by which producers choose a key's partition.
    "partitioner" => settings.partitioner: Word<Partitioner>;
    /// Topic configs. Durations and sizes take units (`3d`, `10GiB`); `null` removes the override.
    "config" => settings.config: Configs;
    /// Blocking findings to take on, as the plan prints them, such as `drops-records=3d`.
    "accept" => settings.accept: List<Parsed<Acceptance>>;
    /// What the records are.
    "description" => settings.description: Remark;
    /// The team that answers for the topic.
    "owner" => settings.owner: Remark;
    /// The records hold personal or confidential data.
    "sensitive" => settings.sensitive: Switch;
    /// `false` forbids deleting the topic, whatever the flags.
    "deletable" => settings.deletable: Switch;
    /// Clients outside the organisation reach the topic.
    "externalAccess" => settings.external_access: Switch;
    /// Your own keys and values. They never reach the cluster.
    "labels" => settings.labels: MapOf<Text>;
    /// Who writes. A `principal` gets Write on the topic.
    "producers" => settings.producers: Clients<Producer>;
    /// Who reads. A `principal` gets Read on the topic and on its `group`.
    "consumers" => settings.consumers: Clients<Consumer>;
    /// The expected load, for `size` and `lint`.
    "workload" => settings.workload: Load;
};

const ONLY_BY_NAME: &str = "that is about one topic; state it in an entry with a `name`";
const ONLY_BY_MATCH: &str = "that belongs in a `match` entry, and an entry has either `name` or `match`";

struct Named;

impl Record for Named {
    type Value = TopicEntry;
    const WHAT: &'static str = "a topic";
    const FIELDS: &'static [Table<TopicEntry>] = &[ONE_TOPIC, GROWTH, SETTINGS];
    const ELSEWHERE: &'static [(Table<TopicEntry>, &'static str)] = &[(PATTERN, ONLY_BY_MATCH)];
}

struct Matched;

impl Record for Matched {
    type Value = TopicEntry;
    const WHAT: &'static str = "a `match` entry";
    const FIELDS: &'static [Table<TopicEntry>] = &[PATTERN, SETTINGS];
    const ELSEWHERE: &'static [(Table<TopicEntry>, &'static str)] = &[
        (ONE_TOPIC, ONLY_BY_NAME),
        (GROWTH, "a `match` never creates or grows a topic; state that in an entry with a `name`"),
    ];
}

pub(crate) struct Defaults;

impl Record for Defaults {
    type Value = TopicEntry;
    const WHAT: &'static str = "the `defaults` map";
    const FIELDS: &'static [Table<TopicEntry>] = &[GROWTH, SETTINGS];
    const ELSEWHERE: &'static [(Table<TopicEntry>, &'static str)] =
        &[(ONE_TOPIC, ONLY_BY_NAME), (PATTERN, ONLY_BY_MATCH)];
}

/// An item of `topics`.
pub(crate) struct Topic;

impl Shape for Topic {
    type Value = TopicEntry;

    fn read(reader: &mut Reader, node: &Node) -> Option<TopicEntry> {
        if node.text().is_some() {
            reader.wrong_type(node, "an entry such as `- name: orders`");
            return None;
        }
        if node.get("name").is_none() && node.get("match").is_some() {
            return Fields::<Matched>::read(reader, node);
        }
        let mut entry = Fields::<Named>::read(reader, node)?;
        match &entry.name {
            // One list, shared through an anchor, names every member of the set.
            Some(name) => entry.settings.co_partitioned_with.retain(|other| other.value != name.value),
            None if node.get("name").is_some() => {}
            None => {
                reader.report(|| Finding::error(input::BAD_VALUE, "a topic needs a `name` or a `match`").at(&node.span))
            }
        }
        Some(entry)
    }

    fn schema() -> Json {
        let with = |mut schema: Json, key: &str| {
            schema["required"] = json!([key]);
            schema
        };
        json!({"oneOf": [with(Fields::<Named>::schema(), "name"), with(Fields::<Matched>::schema(), "match")]})
    }
}

pub(crate) struct Name;

impl Scalar for Name {
    type Value = TopicName;
    const EXPECTED: &'static str = "a topic name";

    fn parse(text: &str) -> Result<TopicName, String> {
        let name = TopicName::from(text.trim());
        match name.flaw() {
            None => Ok(name),
            Some(flaw) if name.contains('*') => Err(format!("{flaw}; a pattern goes in `match`")),
            Some(flaw) => Err(flaw),
        }
    }

    fn schema() -> Json {
        json!({"type": "string", "pattern": r"^([a-zA-Z0-9._-]|\$\{env\}){1,249}$"})
    }
}

struct Load;

impl Record for Load {
    type Value = Workload;
    const WHAT: &'static str = "a workload";
    const FIELDS: &'static [Table<Workload>] = &[fields! {
        /// How many records arrive in a day.
        "messagesPerDay" => messages_per_day: Whole<u64, 0, { i64::MAX }>;
        /// The size of a typical record as it is stored, such as `1KB`.
        "messageSize" => message_size: MessageSize;
        /// The highest rate of writes, such as `50MB/s`.
        "peakThroughput" => peak_throughput: Parsed<Rate>;
        /// What one consumer instance can process, such as `8MB/s`.
        "consumerThroughput" => consumer_throughput: Parsed<Rate>;
    }];
}

impl Shape for Load {
    type Value = Box<Workload>;

    fn read(reader: &mut Reader, node: &Node) -> Option<Box<Workload>> {
        Fields::<Self>::read(reader, node).map(Box::new)
    }

    fn schema() -> Json {
        Fields::<Self>::schema()
    }
}

struct MessageSize;

impl Scalar for MessageSize {
    type Value = Size;
    const EXPECTED: &'static str = "a size such as `1KB`";

    fn parse(text: &str) -> Result<Size, String> {
        Workload::parse_message_size(text)
    }

    fn schema() -> Json {
        json!({"type": ["string", "integer"]})
    }
}
