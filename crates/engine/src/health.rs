//! Reads what an audit needs, in a number of requests that grows with brokers and chunks alone.

use std::collections::{BTreeSet, HashMap};

use retopic_kafka::{BrokerConfig, Client, ErrorKind, OffsetKind};
use retopic_model::config::{
    FOLLOWER_THROTTLED_RATE, FOLLOWER_THROTTLED_REPLICAS, LEADER_THROTTLED_RATE, LEADER_THROTTLED_REPLICAS, MIN_ISR,
};
use retopic_model::{BrokerId, HealthReport, Manifest, Overrides, Snapshot, TopicPartition};
use retopic_planner::Options;
use retopic_planner::health::{self, AUTO_CREATE_TOPICS, Facts};

use crate::observe::{self, Details};
use crate::{Error, Result};

/// Audits a live cluster. It never writes.
pub async fn audit(client: &Client, manifest: Option<&Manifest>, options: &Options) -> Result<HealthReport> {
    let mut snapshot = observe::layout(client, &[]).await?;
    let named = manifest.iter().flat_map(|manifest| &manifest.topics).map(|spec| &spec.name);
    observe::confirm_absent(client, &mut snapshot, named).await?;

    let keys = [MIN_ISR, LEADER_THROTTLED_REPLICAS, FOLLOWER_THROTTLED_REPLICAS].map(String::from);
    let selected = snapshot.topics.iter().filter(|topic| options.selection.includes(&topic.name));
    let configs = selected.map(|topic| (topic.name.clone(), Some(keys.to_vec()))).collect();
    let details = Details { configs, storage: true, groups: true, ..Details::default() };
    let live: Vec<BrokerId> = snapshot.brokers.iter().filter(|broker| broker.live).map(|broker| broker.id).collect();
    let (added, broker_configs) = futures::join!(
        observe::add_details(client, &mut snapshot, &details),
        client.broker_configs(&live, &[AUTO_CREATE_TOPICS, LEADER_THROTTLED_RATE, FOLLOWER_THROTTLED_RATE]),
    );
    added?;
    let mut facts = Facts { end_offsets: end_offsets(client, &snapshot, options).await, ..Facts::default() };
    for (broker, reply) in live.into_iter().zip(broker_configs) {
        if let Err(error) = &reply
            && error.kind == ErrorKind::Unreachable
        {
            facts.unreachable.insert(broker, error.message.clone());
        }
        facts.broker_configs.insert(broker, reply.map(to_judge).map_err(|error| error.message));
    }
    health::audit(&snapshot, &facts, manifest, options).map_err(Error::Input)
}

pub fn audit_offline(snapshot: &Snapshot, manifest: Option<&Manifest>, options: &Options) -> Result<HealthReport> {
    health::audit(snapshot, &Facts::default(), manifest, options).map_err(Error::Input)
}

/// A rate that the broker inherits is the cluster's policy, and no leftover.
fn to_judge(BrokerConfig { mut overrides, mut effective }: BrokerConfig) -> Overrides {
    overrides.extend(effective.remove_entry(AUTO_CREATE_TOPICS));
    overrides
}

/// Read after the commits, so that no commit is ahead of its partition's end.
async fn end_offsets(
    client: &Client,
    snapshot: &Snapshot,
    options: &Options,
) -> HashMap<TopicPartition, std::result::Result<i64, String>> {
    let committed = snapshot.groups.iter().flatten().flat_map(|group| &group.commits).map(|commit| &commit.at);
    let committed: BTreeSet<_> = committed.filter(|at| options.selection.includes(&at.topic)).collect();
    // Asking about a partition with no leader would only wait for one.
    let is_led = |at: &TopicPartition| snapshot.partition(at).is_some_and(|partition| partition.leader.is_some());
    let (led, leaderless): (Vec<_>, Vec<_>) = committed.into_iter().cloned().partition(is_led);
    let ends = client.offsets(&led, OffsetKind::Latest).await.into_iter().map(|end| end.map_err(|error| error.message));
    let leaderless = leaderless.into_iter().map(|at| (at, Err("a partition has no leader".into())));
    led.into_iter().zip(ends).chain(leaderless).collect()
}
