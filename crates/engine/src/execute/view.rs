//! The cluster as the executor last read it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, Instant};

use futures::future::OptionFuture;
use retopic_kafka::{Client, ErrorKind, Metadata, RunningMove};
use retopic_model::{Acl, Missing, Reassignment, Snapshot, TopicName, TopicPartition};

use crate::Result;
use crate::observe::{self, ConfigKeys};

/// What the next reading must cover.
#[derive(Default)]
pub(super) struct Focus {
    pub topics: BTreeSet<TopicName>,
    pub configs: Vec<ConfigKeys>,
    pub acls: bool,
}

pub(super) struct View {
    pub snapshot: Snapshot,
    pub running: Vec<RunningMove>,
    pub acls: HashSet<Acl>,
    /// Topics that we may no longer read, with the reason. They keep their last known state.
    pub denied: BTreeMap<TopicName, String>,
    pub acls_denied: Option<String>,
    /// How long a reading may lack the result of a write.
    pub trailing: Duration,
    pub partitions_polled: u32,
    /// When every topic was last read.
    pub swept_at: Instant,
    /// Still the reading that the plan was made from, with nothing sent since.
    is_unused: bool,
}

impl View {
    pub(super) fn new(snapshot: Snapshot, read_at: Instant, trailing: Duration) -> Self {
        let partitions =
            snapshot.topics.iter().flat_map(|topic| topic.partitions.iter().map(move |each| (&topic.name, each)));
        let running = partitions.filter_map(|(name, partition)| {
            let Reassignment { adding, removing } = partition.reassignment.as_deref()?.clone();
            Some(RunningMove {
                at: TopicPartition::new(name, partition.id),
                replicas: partition.replicas.clone(),
                adding,
                removing,
            })
        });
        Self {
            running: running.collect(),
            acls: snapshot.access.iter().flat_map(|access| access.acls.clone()).collect(),
            snapshot,
            denied: BTreeMap::new(),
            acls_denied: None,
            trailing,
            partitions_polled: 0,
            swept_at: read_at,
            is_unused: true,
        }
    }

    pub(super) fn is_due_for_sweep(&self) -> bool {
        let partitions: usize = self.snapshot.topics.iter().map(|topic| topic.partitions.len()).sum();
        self.swept_at.elapsed() > Duration::from_secs(2).max(Duration::from_micros(100) * partitions as u32)
    }

    /// With `sweep`, reads the topics outside the focus too.
    pub(super) async fn refresh(&mut self, client: &Client, focus: &Focus, sweep: bool) -> Result<()> {
        if std::mem::take(&mut self.is_unused) && !sweep {
            return Ok(());
        }
        let names: Vec<_> = focus.topics.iter().cloned().collect();
        let can_list = self.snapshot.gap(&Missing::Reassignments).is_none();
        // A list of all topics leaves out those that are denied, so only an answer by name proves one gone.
        let (running, named, all, configs, acls) = futures::join!(
            OptionFuture::from(can_list.then(|| client.reassignments())),
            client.metadata(Some(&names)),
            OptionFuture::from(sweep.then(|| client.metadata(None))),
            client.topic_configs(&focus.configs),
            OptionFuture::from(focus.acls.then(|| client.acls())),
        );
        let (running, named, all) = (running.transpose()?, named?, all.transpose()?);
        let config_errors =
            focus.configs.iter().zip(&configs).filter_map(|((name, _), reply)| Some((name, reply.as_ref().err()?)));
        self.denied.clear();
        for (name, error) in named.errors.iter().map(|(name, error)| (name, error)).chain(config_errors) {
            match error.kind {
                ErrorKind::UnknownTopic => {}
                ErrorKind::Denied => drop(self.denied.insert(name.clone(), error.message.clone())),
                _ => return Err(error.clone().into()),
            }
        }
        match acls.transpose() {
            Ok(acls) => (self.acls, self.acls_denied) = (acls.into_iter().flatten().collect(), None),
            Err(error) if error.kind == ErrorKind::Denied => self.acls_denied = Some(error.message),
            Err(error) => return Err(error.into()),
        }
        self.running = running.unwrap_or_default();
        let gone: BTreeSet<_> = named
            .errors
            .iter()
            .filter(|(_, error)| error.kind == ErrorKind::UnknownTopic)
            .map(|(name, _)| name.clone())
            .collect();
        self.merge(named, |name| gone.contains(name));
        if let Some(all) = all {
            self.merge(all, |name| !focus.topics.contains(name));
        }
        observe::overlay_moves(&mut self.snapshot, &self.running);
        if sweep {
            self.swept_at = Instant::now();
        }
        let polled = names.iter().filter_map(|name| self.snapshot.topic(name));
        self.partitions_polled = polled.map(|topic| topic.partitions.len() as u32).sum();
        observe::add_configs(&mut self.snapshot, &focus.configs, configs)?;
        self.snapshot.gaps.sort_by(|a, b| a.missing.cmp(&b.missing));
        Ok(())
    }

    /// Metadata has no configs, sizes or disks, so those stay.
    fn merge(&mut self, metadata: Metadata, was_asked: impl Fn(&TopicName) -> bool) {
        let snapshot = &mut self.snapshot;
        for broker in &mut snapshot.brokers {
            broker.live = metadata.brokers.iter().any(|live| live.id == broker.id);
        }
        let joined: Vec<_> =
            metadata.brokers.into_iter().filter(|broker| snapshot.broker(broker.id).is_none()).collect();
        let is_listed = |name: &TopicName| metadata.topics.binary_search_by(|topic| topic.name.cmp(name)).is_ok();
        snapshot.topics.retain(|topic| !was_asked(&topic.name) || is_listed(&topic.name));
        let mut created = Vec::new();
        for mut topic in metadata.topics {
            let Some(known) = snapshot.topic_mut(&topic.name) else {
                created.push(topic);
                continue;
            };
            for (partition, before) in topic.partitions.iter_mut().zip(&known.partitions) {
                partition.size_bytes = before.size_bytes;
            }
            (known.id, known.partitions) = (topic.id, topic.partitions);
        }
        if !joined.is_empty() || !created.is_empty() {
            snapshot.brokers.extend(joined);
            snapshot.topics.extend(created);
            snapshot.sort();
        }
    }
}
