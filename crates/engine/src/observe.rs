//! Reads a cluster into a [`Snapshot`], piece by piece. What cannot be read becomes a gap.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::OptionFuture;
use retopic_kafka::{BrokerConfig, Client, ErrorKind, LogDirs, Metadata, OffsetKind, RunningMove, TopicConfig};
use retopic_model::{
    Access, Broker, BrokerId, Gap, Missing, Reassignment, Snapshot, TopicName, TopicPartition, WriteKind,
};
use strum::VariantArray;

use crate::Result;

type Reply<T> = std::result::Result<T, retopic_kafka::Error>;

/// A topic, and the config keys to read of it, or `None` for all.
pub type ConfigKeys = (TopicName, Option<Vec<String>>);

const OPEN_WITHOUT_ACLS: &str = "allow.everyone.if.no.acl.found";

/// What to read on top of the layout.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub configs: Vec<ConfigKeys>,
    /// Partition sizes, disks, and the racks of brokers that are down.
    pub storage: bool,
    pub defaults: bool,
    pub groups: bool,
    pub acls: bool,
}

impl Details {
    /// Asks for the whole config of each topic.
    pub fn with_configs<'a>(mut self, topics: impl IntoIterator<Item = &'a TopicName>) -> Self {
        self.configs.extend(topics.into_iter().map(|name| (name.clone(), None)));
        self
    }
}

/// Everything that a plan could need, so that the result can stand in for the cluster.
pub async fn everything(client: &Client) -> Result<Snapshot> {
    let mut snapshot = layout(client, &[]).await?;
    let all = Details { configs: Vec::new(), storage: true, defaults: true, groups: true, acls: true };
    let all = all.with_configs(snapshot.topics.iter().map(|topic| &topic.name));
    add_details(client, &mut snapshot, &all).await?;
    Ok(snapshot)
}

/// Brokers, every topic's partitions, running moves and the given configs, in one round trip.
pub async fn layout(client: &Client, configs: &[ConfigKeys]) -> Result<Snapshot> {
    // Brokers answer in order. A move that ends between the first two must not leave its extra replicas unexplained.
    let (running, metadata, config_replies) =
        futures::join!(client.reassignments(), client.metadata(None), client.topic_configs(configs));
    let Metadata { cluster_id, brokers, topics, .. } = metadata?;
    let mut snapshot = Snapshot::new(cluster_id, brokers, topics);
    add_down_brokers(&mut snapshot);
    if let Some(running) = or_gap(&mut snapshot, Missing::Reassignments, running)? {
        overlay_moves(&mut snapshot, &running);
    }
    for &kind in WriteKind::VARIANTS {
        or_gap(&mut snapshot, Missing::Write(kind), client.offers(kind))?;
    }
    add_configs(&mut snapshot, configs, config_replies)?;
    snapshot.sort();
    Ok(snapshot)
}

/// A list of all topics leaves out those that may not be described, so absence from it proves nothing.
pub async fn confirm_absent<'a>(
    client: &Client,
    snapshot: &mut Snapshot,
    names: impl Iterator<Item = &'a TopicName>,
) -> Result<()> {
    let unseen: Vec<_> = names.filter(|name| snapshot.topic(name).is_none()).cloned().collect();
    if unseen.is_empty() {
        return Ok(());
    }
    let metadata = client.metadata(Some(&unseen)).await?;
    snapshot.topics.extend(metadata.topics);
    for (name, error) in metadata.errors.into_iter().filter(|(_, error)| error.kind != ErrorKind::UnknownTopic) {
        snapshot.gaps.push(Gap { missing: Missing::Topic(name), reason: error.message });
    }
    snapshot.sort();
    Ok(())
}

pub async fn add_details(client: &Client, snapshot: &mut Snapshot, details: &Details) -> Result<()> {
    let live: Vec<BrokerId> = snapshot.brokers.iter().filter(|broker| broker.live).map(|broker| broker.id).collect();
    let with_disks = if details.storage { live.as_slice() } else { &[] };
    let (configs, log_dirs, fenced, defaults, groups, access) = futures::join!(
        client.topic_configs(&details.configs),
        client.log_dirs(with_disks, None),
        OptionFuture::from(details.storage.then(|| client.fenced_brokers())),
        OptionFuture::from(details.defaults.then(|| client.topic_defaults())),
        OptionFuture::from(details.groups.then(|| client.groups())),
        OptionFuture::from(details.acls.then(|| access(client, &live))),
    );
    // Before Kafka 4.0 a broker that is down has no known rack, which placement allows for.
    for broker in fenced.and_then(Reply::ok).into_iter().flatten() {
        snapshot.brokers.retain(|known| known.id != broker.id || known.live);
        if !live.contains(&broker.id) {
            snapshot.brokers.push(broker);
        }
    }
    snapshot.sort();
    if let Some(defaults) = defaults {
        let defaults = or_gap(snapshot, Missing::TopicDefaults, defaults)?;
        snapshot.topic_defaults.extend(defaults.into_iter().flatten());
    }
    add_configs(snapshot, &details.configs, configs)?;
    for (&broker, reply) in with_disks.iter().zip(log_dirs) {
        match reply {
            Ok(dirs) => add_log_dirs(snapshot, broker, dirs),
            // A broker that has just crashed still counts as live, and the plan can do without its sizes.
            Err(error) => snapshot.gaps.push(Gap { missing: Missing::LogDirs(broker), reason: error.message }),
        }
    }
    match groups {
        Some(Ok(groups)) => snapshot.groups = Some(groups),
        Some(Err(error)) => {
            let may_pass = !matches!(error.kind, ErrorKind::Denied | ErrorKind::Unsupported);
            let missing = [Missing::Groups].into_iter().chain(may_pass.then_some(Missing::SomeGroups));
            snapshot.gaps.extend(missing.map(|missing| Gap { missing, reason: error.message.clone() }));
        }
        None => {}
    }
    if let Some(access) = access {
        // Without an authorizer there are no ACLs to miss, and none can be written.
        if let Err(error) = &access
            && error.kind == ErrorKind::Unsupported
        {
            snapshot.gaps.push(Gap { missing: Missing::Write(WriteKind::AlterAcls), reason: error.message.clone() });
        }
        snapshot.access = or_gap(snapshot, Missing::Acls, access)?;
    }
    snapshot.sort();
    snapshot.gaps.dedup_by(|a, b| a.missing == b.missing);
    Ok(())
}

/// Finds out whether each topic holds records. Where that fails it stays unknown, which counts as "it may".
pub async fn add_record_presence(client: &Client, snapshot: &mut Snapshot, topics: &[TopicName]) {
    let partitions = topics.iter().filter_map(|name| snapshot.topic(name));
    let partitions: Vec<_> = partitions
        .flat_map(|topic| topic.partitions.iter().map(|partition| (&topic.name, partition)))
        .map(|(name, partition)| TopicPartition::new(name, partition.id))
        .collect();
    let (starts, ends) = futures::join!(
        client.offsets(&partitions, OffsetKind::Earliest),
        client.offsets(&partitions, OffsetKind::Latest)
    );
    let mut holds = BTreeMap::<&TopicName, Option<bool>>::new();
    for (at, start, end) in itertools::izip!(&partitions, starts, ends) {
        let so_far = holds.entry(&at.topic).or_insert(Some(false));
        match start.ok().zip(end.ok()).map(|(start, end)| end > start) {
            Some(true) => *so_far = Some(true),
            None if *so_far == Some(false) => *so_far = None,
            _ => {}
        }
    }
    for (name, holds) in holds {
        if let Some(topic) = snapshot.topic_mut(name) {
            topic.holds_records = holds;
        }
    }
}

async fn access(client: &Client, live: &[BrokerId]) -> Reply<Access> {
    let (acls, configs) =
        futures::join!(client.acls(), client.broker_configs(&live[..live.len().min(1)], &[OPEN_WITHOUT_ACLS]));
    let is_off = |config: &BrokerConfig| match config.effective.get(OPEN_WITHOUT_ACLS) {
        None => true,
        Some(value) => value.as_deref().is_some_and(|value| value.eq_ignore_ascii_case("false")),
    };
    Ok(Access { acls: acls?, open_without_acls: !configs.iter().all(|config| config.as_ref().is_ok_and(is_off)) })
}

/// A denied or missing call is a gap. Any other failure means that the cluster cannot be read just now.
fn or_gap<T>(snapshot: &mut Snapshot, missing: Missing, reply: Reply<T>) -> Result<Option<T>> {
    match reply {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::Unsupported) => {
            snapshot.gaps.push(Gap { missing, reason: error.message });
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

pub(crate) fn add_configs(
    snapshot: &mut Snapshot,
    asked: &[ConfigKeys],
    replies: Vec<Reply<TopicConfig>>,
) -> Result<()> {
    for ((name, keys), reply) in asked.iter().zip(replies) {
        if snapshot.topic(name).is_none() {
            continue;
        }
        // The topic was created or deleted between two reads.
        let reply = reply.map_err(|error| match error.kind {
            ErrorKind::UnknownTopic => retopic_kafka::Error { kind: ErrorKind::Unsupported, ..error },
            _ => error,
        });
        let Some(config) = or_gap(snapshot, Missing::TopicConfig(name.clone()), reply)? else { continue };
        snapshot.topic_defaults.extend(config.inherited);
        if let Some(topic) = snapshot.topic_mut(name) {
            topic.config.retain(|key, _| keys.as_ref().is_some_and(|keys| !keys.contains(key)));
            topic.config.extend(config.overrides);
        }
    }
    Ok(())
}

/// The list comes from the controller, so it outranks a broker's metadata.
pub(crate) fn overlay_moves(snapshot: &mut Snapshot, running: &[RunningMove]) {
    for each in running {
        if let Some(partition) = snapshot.partition_mut(&each.at) {
            partition.replicas = each.replicas.clone();
            partition.isr.retain(|broker| each.replicas.contains(broker));
            partition.reassignment =
                Some(Box::new(Reassignment { adding: each.adding.clone(), removing: each.removing.clone() }));
        }
    }
}

/// A partition's size is its leader's, or else that of any replica in sync.
pub(crate) fn add_log_dirs(snapshot: &mut Snapshot, broker: BrokerId, reply: LogDirs) {
    for (at, size) in reply.sizes {
        if let Some(partition) = snapshot.partition_mut(&at)
            && (partition.leader == Some(broker) || (partition.size_bytes.is_none() && partition.isr.contains(&broker)))
        {
            partition.size_bytes = Some(size);
        }
    }
    if let Some(known) = snapshot.brokers.iter_mut().find(|known| known.id == broker) {
        known.log_dirs = reply.dirs;
    }
}

/// Metadata lists only live brokers. The others show in replica lists.
fn add_down_brokers(snapshot: &mut Snapshot) {
    let replicas = snapshot.topics.iter().flat_map(|topic| &topic.partitions).flat_map(|partition| &partition.replicas);
    let down: BTreeSet<_> = replicas.copied().filter(|&id| snapshot.broker(id).is_none()).collect();
    snapshot.brokers.extend(down.into_iter().map(|id| Broker { live: false, ..Broker::live(id, None) }));
}
