//! The cluster at one moment, openly partial.

use serde::{Deserialize, Serialize};

use crate::config::{self, MIN_ISR};
use crate::{
    Access, Broker, BrokerId, ClusterId, Document, Gap, Group, Missing, Overrides, Partition, Topic, TopicPartition,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub cluster_id: ClusterId,
    /// Sorted by id. Brokers that are down but hold replicas are listed too.
    pub brokers: Vec<Broker>,
    /// What a topic inherits from the brokers, by topic config key.
    #[serde(
        default,
        skip_serializing_if = "Overrides::is_empty",
        deserialize_with = "crate::document::scalars_as_text"
    )]
    pub topic_defaults: Overrides,
    /// Sorted by name.
    pub topics: Vec<Topic>,
    /// `None` where groups were not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<Group>>,
    /// `None` where ACLs were not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// Sorted by what is missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
}

impl Document for Snapshot {
    const FORMAT: &'static str = "retopic.snapshot";
    const VERSION: u32 = 1;
}

impl Snapshot {
    pub fn new(cluster_id: ClusterId, brokers: Vec<Broker>, topics: Vec<Topic>) -> Self {
        let mut snapshot = Self {
            cluster_id,
            brokers,
            topic_defaults: Overrides::new(),
            topics,
            groups: None,
            access: None,
            gaps: Vec::new(),
        };
        snapshot.sort();
        snapshot
    }

    /// Restores the order that look-ups rely on.
    pub fn sort(&mut self) {
        self.brokers.sort_by_key(|broker| broker.id);
        self.topics.sort_by(|a, b| a.name.cmp(&b.name));
        self.gaps.sort_by(|a, b| a.missing.cmp(&b.missing));
        for topic in &mut self.topics {
            topic.partitions.sort_by_key(|partition| partition.id);
        }
    }

    pub fn broker(&self, id: BrokerId) -> Option<&Broker> {
        self.brokers.binary_search_by_key(&id, |broker| broker.id).ok().map(|index| &self.brokers[index])
    }

    pub fn is_live(&self, id: BrokerId) -> bool {
        self.broker(id).is_some_and(|broker| broker.live)
    }

    pub fn topic(&self, name: &str) -> Option<&Topic> {
        self.topic_index(name).map(|index| &self.topics[index])
    }

    pub fn topic_mut(&mut self, name: &str) -> Option<&mut Topic> {
        self.topic_index(name).map(|index| &mut self.topics[index])
    }

    fn topic_index(&self, name: &str) -> Option<usize> {
        self.topics.binary_search_by(|topic| topic.name.as_str().cmp(name)).ok()
    }

    pub fn partition(&self, at: &TopicPartition) -> Option<&Partition> {
        self.topic(&at.topic)?.partition(at.partition)
    }

    pub fn partition_mut(&mut self, at: &TopicPartition) -> Option<&mut Partition> {
        self.topic_mut(&at.topic)?.partition_mut(at.partition)
    }

    pub fn gap(&self, missing: &Missing) -> Option<&Gap> {
        self.gaps.binary_search_by(|gap| gap.missing.cmp(missing)).ok().map(|index| &self.gaps[index])
    }

    /// The value of a topic that does not set `key`: the brokers' own, or else Kafka's default.
    pub fn inherited(&self, key: &str) -> Option<&str> {
        match self.topic_defaults.get(key) {
            Some(value) => value.as_deref(),
            None => config::kafka_default(key),
        }
    }

    /// The value in force for a topic. `None` where it is hidden or unknown.
    pub fn effective<'a>(&'a self, topic: &'a Topic, key: &str) -> Option<&'a str> {
        match topic.config.get(key) {
            Some(value) => value.as_deref(),
            None => self.inherited(key),
        }
    }

    /// The topic's `min.insync.replicas`, set or inherited.
    pub fn min_isr(&self, topic: &Topic) -> usize {
        config::min_isr(self.effective(topic, MIN_ISR))
    }
}
