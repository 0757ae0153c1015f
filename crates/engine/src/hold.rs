//! Blocks every other change to the two topics of a repartition. Unlike a lock, a hold outlives its process.

use std::collections::BTreeMap;

use retopic_kafka::Client;
use retopic_model::{Snapshot, TopicName};

use crate::state::{Log, Record, State, hold_key};
use crate::{Options, Result, StateLocation};

/// The target of each open repartition, by its source. A growth in place is its own target.
pub async fn list(client: &Client, location: &StateLocation) -> Result<BTreeMap<TopicName, TopicName>> {
    Ok(State::of(&Log::open(client, location).await?)?.holds)
}

/// Also creates the state topic, if need be.
pub async fn place(
    client: &Client,
    location: &StateLocation,
    (snapshot, options): (&Snapshot, &Options),
    (source, target): (&TopicName, &TopicName),
) -> Result<()> {
    let mut log = Log::open(client, location).await?;
    log.create(snapshot, &options.limits).await?;
    log.append(&[Record::Hold(target.clone()).edit(&source.as_str().into())]).await
}

pub async fn lift(client: &Client, location: &StateLocation, source: &TopicName) -> Result<()> {
    Log::open(client, location).await?.append(&[(hold_key(source), None)]).await
}
