//! The manifest crate, through its public functions.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod export;
mod files;
mod import;
mod layers;
mod reading;
mod schema;

use retopic_model::{Finding, Manifest, TopicName, TopicSpec};

const EVERYTHING: &str = include_str!("everything.yaml");

fn manifest(text: &str, env: Option<&str>) -> Manifest {
    retopic_manifest::from_text("topics.yaml", text, env)
        .unwrap_or_else(|errors| panic!("{errors:#?}\n{text}"))
        .manifest
}

fn errors(text: &str, env: Option<&str>) -> Vec<Finding> {
    retopic_manifest::from_text("topics.yaml", text, env).map(drop).expect_err(text)
}

fn resolved(text: &str, env: Option<&str>, existing: &[&str]) -> Vec<TopicSpec> {
    let existing: Vec<TopicName> = existing.iter().map(|&name| name.into()).collect();
    manifest(text, env).resolve(&existing).unwrap()
}

/// `key=value` for each config, in Kafka's form.
fn configs(topic: &TopicSpec) -> String {
    let pairs =
        topic.settings.config.iter().map(|(key, value)| format!("{key}={}", value.as_deref().unwrap_or("null")));
    pairs.collect::<Vec<_>>().join(" ")
}

/// Partitions and factor.
fn shape(topic: &TopicSpec) -> (Option<usize>, Option<usize>) {
    (topic.settings.partitions.as_deref().copied(), topic.settings.replication_factor.as_deref().copied())
}
