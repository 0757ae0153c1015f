//! The client against real brokers. Kafka's Java client sets the scene and judges the result.

mod admin;
mod bad_server;
mod bulk;
mod failover;
mod faults;
mod groups;
mod matrix;
mod records;
mod rights;
mod secure;
mod transactions;

use std::time::Duration;

use retopic_kafka::{Client, ClientConfig, ConfigSources, Error, ErrorKind, Outcome};
use retopic_model::{BrokerId, PartitionId, Replicas, TopicPartition};

async fn connect(bootstrap: &str, overrides: &[&str]) -> Result<Client, Error> {
    let overrides = overrides.iter().map(|&text| text.into()).collect();
    let sources = ConfigSources { bootstrap: Some(bootstrap.into()), overrides, ..ConfigSources::default() };
    Client::connect(ClientConfig::load(&sources)?).await
}

fn at(topic: &str, partition: i32) -> TopicPartition {
    TopicPartition::new(&topic.into(), PartitionId(partition))
}

fn on(brokers: &[i32]) -> Replicas {
    brokers.iter().copied().map(BrokerId).collect()
}

/// `None` for an applied item, and the kind of error for a rejected one.
#[track_caller]
fn verdicts(outcomes: &[Outcome]) -> Vec<Option<ErrorKind>> {
    let verdict = |outcome: &Outcome| match outcome {
        Outcome::Applied => None,
        Outcome::Rejected(error) => Some(error.kind),
        Outcome::Unknown(error) => panic!("unknown outcome: {error}"),
    };
    outcomes.iter().map(verdict).collect()
}

/// Brokers hear of a write a moment after it is acknowledged.
async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let poll = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    assert!(tokio::time::timeout(Duration::from_secs(120), poll).await.is_ok(), "gave up waiting for {what}");
}
