//! The top of a manifest, which each of its `environments` repeats.

use std::collections::{BTreeMap, HashMap};

use retopic_model::{BrokerId, ClusterId, Spanned, TopicName};
use serde_json::{Value as Json, json};

use super::policy::{InManifest, PolicyEntry};
use super::topic::{Defaults, Topic, TopicEntry};
use crate::reader::Reader;
use crate::record::{Fields, Record, Table, fields};
use crate::shape::{List, Placed, Scalar, Shape, Whole};
use crate::yaml::Node;

/// One document, or one environment.
#[derive(Default)]
pub(crate) struct Sections {
    pub(crate) cluster: Option<ClusterEntry>,
    pub(crate) policy: Option<PolicyEntry>,
    pub(crate) defaults: Option<TopicEntry>,
    pub(crate) topics: Vec<TopicEntry>,
    pub(crate) environments: BTreeMap<String, Sections>,
}

const SECTIONS: Table<Sections> = fields! {
    /// The cluster that this manifest is for.
    "cluster" => cluster: Fields<Cluster>;
    /// House rules. `lint` checks every topic against them; `plan` and `apply` check the topics that they change.
    "policy" => policy: Fields<InManifest>;
    /// What holds for every managed topic, unless its own entry or a `match` says otherwise.
    "defaults" => defaults: Fields<Defaults>;
    /// The managed topics. A topic, field or config key that is not declared is left alone.
    "topics" => topics: List<Topic>;
};

const ENVIRONMENTS: Table<Sections> = fields! {
    /// What differs by environment. `--env` chooses one, and its name fills in `${env}`.
    "environments" => environments: Environments;
};

/// The sections that the files of one run may state only once.
pub(crate) const SINGLE: [&str; 4] = ["cluster", "policy", "defaults", "environments"];

pub(crate) struct Document;

impl Record for Document {
    type Value = Sections;
    const WHAT: &'static str = "a manifest";
    const FIELDS: &'static [Table<Sections>] = &[SECTIONS, ENVIRONMENTS];

    /// `x-…` keys are a place for anchors, and `$schema` is for editors.
    fn ignores(key: &str) -> bool {
        key.starts_with("x-") || key == "$schema"
    }
}

struct Environment;

impl Record for Environment {
    type Value = Sections;
    const WHAT: &'static str = "an environment";
    const FIELDS: &'static [Table<Sections>] = &[SECTIONS];
    const ELSEWHERE: &'static [(Table<Sections>, &'static str)] = &[(ENVIRONMENTS, "environments do not nest")];
}

struct Environments;

impl Shape for Environments {
    type Value = BTreeMap<String, Sections>;

    /// Reads every environment, so that a mistake in one shows before the day on which it is chosen.
    fn read(reader: &mut Reader, node: &Node) -> Option<Self::Value> {
        let entries = reader.map(node, "a map such as `{test: {}, prod: {}}`")?;
        let chosen = reader.environment.take();
        let mut environments = BTreeMap::new();
        let mut first = HashMap::new();
        for entry in entries {
            if let Some(flaw) = environment_flaw(&entry.key) {
                reader.bad_value(&entry.key_span, flaw);
            } else if let Some(first) = first.insert(entry.key.to_ascii_lowercase(), &entry.key_span) {
                reader.duplicate(format_args!("the environment `{}`", entry.key), first, &entry.key_span);
            } else {
                reader.environment = Some(entry.key.to_string());
                let sections = reader.within(entry, Fields::<Environment>::read);
                environments.insert(entry.key.to_string(), sections.unwrap_or_default());
            }
        }
        reader.environment = chosen;
        Some(environments)
    }

    fn schema() -> Json {
        let mut environment = Fields::<Environment>::schema();
        environment["type"] = json!(["object", "null"]);
        json!({"type": "object", "additionalProperties": environment})
    }
}

/// An environment's name ends up in topic names.
pub(crate) fn environment_flaw(name: &str) -> Option<String> {
    let flaw = TopicName::from(name).flaw()?;
    Some(format!("`{name}` cannot name an environment, which follows the rules of topic names: {flaw}"))
}

#[derive(Default)]
pub(crate) struct ClusterEntry {
    pub(crate) id: Option<Spanned<ClusterId>>,
    pub(crate) exclude_brokers: Option<Vec<Spanned<BrokerId>>>,
}

struct Cluster;

impl Record for Cluster {
    type Value = ClusterEntry;
    const WHAT: &'static str = "the `cluster` map";
    const FIELDS: &'static [Table<ClusterEntry>] = &[fields! {
        /// The cluster's id. Any other cluster is refused.
        "id" => id: Placed<Id>;
        /// Brokers that never get a new replica.
        "excludeBrokers" => exclude_brokers: List<Placed<Broker>>;
    }];
}

struct Id;

impl Scalar for Id {
    type Value = ClusterId;
    const EXPECTED: &'static str = "a cluster id";

    fn parse(text: &str) -> Result<ClusterId, String> {
        Some(text.trim())
            .filter(|id| !id.is_empty())
            .map(Into::into)
            .ok_or_else(|| "a cluster id cannot be empty".into())
    }
}

struct Broker;

type BrokerNumber = Whole<i32, 0, { i32::MAX as i64 }>;

impl Scalar for Broker {
    type Value = BrokerId;
    const EXPECTED: &'static str = "a broker id";

    fn parse(text: &str) -> Result<BrokerId, String> {
        BrokerNumber::parse(text).map(BrokerId)
    }

    fn schema() -> Json {
        <BrokerNumber as Scalar>::schema()
    }
}
