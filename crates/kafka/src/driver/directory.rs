//! What is known about where things are in the cluster.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use retopic_model::{BrokerId, ClusterId, TopicName, TopicPartition};

use super::Route;
use crate::net::Address;
use crate::{Error, ErrorKind, Metadata};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Destination {
    Home,
    Broker(BrokerId),
}

pub(crate) struct Directory {
    bootstrap: Vec<Address>,
    /// The broker that last answered the reads that any broker can.
    pub home: Option<Address>,
    cluster_id: Option<ClusterId>,
    brokers: BTreeMap<BrokerId, Address>,
    /// Set when an address did not work, until the next metadata arrives.
    brokers_in_doubt: bool,
    /// KRaft brokers forward to the controller. With ZooKeeper they refuse, which is how we find out.
    forwards: bool,
    controller: Option<BrokerId>,
    leaders: HashMap<TopicName, Result<Vec<Option<BrokerId>>, Error>>,
}

impl Directory {
    pub(crate) fn new(bootstrap: Vec<Address>) -> Self {
        Self {
            bootstrap,
            home: None,
            cluster_id: None,
            brokers: BTreeMap::new(),
            brokers_in_doubt: false,
            forwards: true,
            controller: None,
            leaders: HashMap::new(),
        }
    }

    pub(crate) fn learn(
        &mut self,
        metadata: &Metadata,
        brokers: BTreeMap<BrokerId, Address>,
        controller: Option<BrokerId>,
    ) -> Result<(), Error> {
        let known = self.cluster_id.get_or_insert_with(|| metadata.cluster_id.clone());
        if *known != metadata.cluster_id {
            let message = format!("the addresses lead to two clusters, {known} and {}", metadata.cluster_id);
            return Err(Error::config(message));
        }
        (self.brokers, self.brokers_in_doubt, self.controller) = (brokers, false, controller);
        for topic in &metadata.topics {
            let leaders = topic.partitions.iter().map(|partition| partition.leader).collect();
            self.leaders.insert(topic.name.clone(), Ok(leaders));
        }
        self.leaders.extend(metadata.errors.iter().map(|(name, error)| (name.clone(), Err(error.clone()))));
        Ok(())
    }

    /// Makes the next use of `route` read fresh metadata first.
    pub(super) fn doubt(&mut self, route: Route<'_>) {
        match route {
            Route::Home => {}
            Route::Controller => self.controller = None,
            Route::Broker(_) => self.brokers_in_doubt = true,
            Route::Leader(at) => drop(self.leaders.remove(&at.topic)),
        }
    }

    pub(super) fn stop_forwarding(&mut self) {
        self.forwards = false;
    }

    pub(super) fn needs_refresh(&self, route: Route<'_>) -> bool {
        (self.brokers_in_doubt && matches!(route, Route::Broker(_))) || self.resolve(route).is_err()
    }

    pub(super) fn resolve(&self, route: Route<'_>) -> Result<Destination, Error> {
        let broker = match route {
            Route::Home => return Ok(Destination::Home),
            Route::Controller if self.forwards => return Ok(Destination::Home),
            Route::Controller => self.controller.ok_or_else(|| unavailable("the cluster has no controller".into()))?,
            Route::Broker(broker) => broker,
            Route::Leader(at) => self.leader(at)?,
        };
        self.address(broker).map(|_| Destination::Broker(broker))
    }

    fn leader(&self, at: &TopicPartition) -> Result<BrokerId, Error> {
        let leaderless = || unavailable(format!("partition {at} has no leader"));
        let leaders = self.leaders.get(&at.topic).ok_or_else(leaderless)?.as_ref().map_err(Error::clone)?;
        let leader = usize::try_from(at.partition.0).ok().and_then(|index| leaders.get(index));
        let missing = || Error::new(ErrorKind::UnknownTopic, format!("partition {at} does not exist"));
        leader.ok_or_else(missing)?.ok_or_else(leaderless)
    }

    pub(super) fn address(&self, broker: BrokerId) -> Result<&Address, Error> {
        self.brokers.get(&broker).ok_or_else(|| unavailable(format!("broker {broker} is down")))
    }

    pub(super) fn all_addresses(&self) -> Vec<Address> {
        self.bootstrap.iter().chain(self.brokers.values()).unique().cloned().collect()
    }

    /// The live brokers, with the one that we are already connected to first.
    pub(crate) fn nearest_brokers(&self) -> Vec<BrokerId> {
        let by_distance = self.brokers.iter().sorted_by_key(|(_, address)| Some(*address) != self.home.as_ref());
        by_distance.map(|(id, _)| *id).collect()
    }
}

fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}
