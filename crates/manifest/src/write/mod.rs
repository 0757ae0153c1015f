//! Writes a manifest as a person would: readable units, and what most topics share under `defaults`.

mod quote;

use std::collections::BTreeMap;

use itertools::Itertools;
use retopic_model::{ClusterId, Finding, Presence, TopicName, config};

pub(crate) use self::quote::fits_as_key;
use self::quote::{quoted, value};

/// A manifest's text, and a warning for each thing that it could not express.
#[derive(Debug)]
pub struct Written {
    pub text: String,
    pub findings: Vec<Finding>,
}

/// The fields that a cluster or another tool's file can supply.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Draft {
    pub(crate) state: Presence,
    pub(crate) partitions: Option<usize>,
    pub(crate) factor: Option<usize>,
    /// In Kafka's form. `None` removes the override.
    pub(crate) config: BTreeMap<String, Option<String>>,
    pub(crate) description: Option<String>,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) producers: Vec<Client>,
    pub(crate) consumers: Vec<Client>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Client {
    Named(String),
    Granted { principal: String, group: Option<String> },
}

pub(crate) type Drafts = BTreeMap<TopicName, Draft>;

const HEADING: &str = "\
# A listed topic must exist, and gains no partitions, until it or `defaults` has
# `allowCreate: true` or `allowPartitionIncrease: true`.
";

pub(crate) fn manifest(cluster: Option<&ClusterId>, mut topics: Drafts) -> String {
    let mut text = String::from(HEADING);
    if let Some(id) = cluster {
        text += &format!("cluster:\n  id: {}  # any other cluster is refused\n", value(id));
    }
    let defaults = lines(&lift_defaults(&mut topics));
    if !defaults.is_empty() {
        text += "defaults:\n";
        text.extend(defaults.iter().flat_map(|line| ["  ", line, "\n"]));
    }
    text += if topics.is_empty() { "topics: []\n" } else { "topics:\n" };
    for (name, topic) in &topics {
        text.extend(["  - name: ", &value(name), "\n"]);
        text.extend(lines(topic).iter().flat_map(|line| ["    ", line, "\n"]));
    }
    text
}

/// Only a field that every topic states can be lifted: a default would also reach a topic that leaves it open.
fn lift_defaults(topics: &mut Drafts) -> Draft {
    let mut present = topics.values_mut().filter(|topic| topic.state == Presence::Present).collect_vec();
    let mut defaults = Draft { factor: usual(present.iter().map(|topic| topic.factor)), ..Draft::default() };
    for key in present.first().into_iter().flat_map(|topic| topic.config.keys()) {
        if let Some(value) = usual(present.iter().map(|topic| topic.config.get(key))) {
            defaults.config.insert(key.clone(), value.clone());
        }
    }
    for topic in &mut present {
        topic.factor.take_if(|factor| Some(*factor) == defaults.factor);
        topic.config.retain(|key, value| defaults.config.get(key) != Some(value));
    }
    defaults
}

/// The value of most topics, if every topic has one and there are several.
fn usual<T: Eq + std::hash::Hash>(values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let values: Vec<T> = values.collect::<Option<_>>()?;
    let needed = (values.len() / 2 + 1).max(2);
    values.into_iter().counts().into_iter().find_map(|(value, uses)| (uses >= needed).then_some(value))
}

fn lines(topic: &Draft) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend((topic.state == Presence::Absent).then(|| "state: absent".to_owned()));
    lines.extend(topic.description.as_ref().map(|text| format!("description: {}", value(text))));
    lines.extend(topic.partitions.map(|count| format!("partitions: {count}")));
    lines.extend(topic.factor.map(|factor| format!("replicationFactor: {factor}")));
    let mut section = |name: &str, items: Vec<String>| {
        if !items.is_empty() {
            lines.push(format!("{name}:"));
            lines.extend(items.iter().map(|item| format!("  {item}")));
        }
    };
    section("config", topic.config.iter().map(|(key, set)| config_line(key, set.as_deref())).collect());
    section("labels", topic.labels.iter().map(|(key, text)| format!("{}: {}", quoted(key), value(text))).collect());
    section("producers", topic.producers.iter().map(client_line).collect());
    section("consumers", topic.consumers.iter().map(client_line).collect());
    lines
}

fn config_line(key: &str, set: Option<&str>) -> String {
    let text = match (set, config::known(key).map(|known| known.kind)) {
        (None, _) => "null".into(),
        (Some(text), None | Some(config::Kind::List | config::Kind::Text | config::Kind::SetOf(_))) => value(text),
        // Numbers, switches and fixed words, which have been through `config::parse`.
        (Some(text), Some(_)) => config::readable(key, text),
    };
    format!("{}: {text}", quoted(key))
}

fn client_line(client: &Client) -> String {
    match client {
        Client::Named(name) => format!("- {{name: {}}}", value(name)),
        Client::Granted { principal, group: None } => format!("- {{principal: {}}}", value(principal)),
        Client::Granted { principal, group: Some(group) } => {
            format!("- {{principal: {}, group: {}}}", value(principal), value(group))
        }
    }
}
