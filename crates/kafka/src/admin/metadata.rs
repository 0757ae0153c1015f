//! Brokers, topics and partitions.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use itertools::Itertools;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::metadata_response::MetadataResponseTopic;
use kafka_protocol::messages::{MetadataRequest, MetadataResponse};
use retopic_model::{Broker, BrokerId, ClusterId, Partition, PartitionId, Topic, TopicName};

use crate::driver::{Answers, Call, Failure, Route, check};
use crate::net::Address;
use crate::{Client, Error, ErrorKind, wire};

#[derive(Clone, Debug, PartialEq)]
pub struct Metadata {
    pub cluster_id: ClusterId,
    /// The live ones, sorted by id.
    pub brokers: Vec<Broker>,
    /// Sorted by name.
    pub topics: Vec<Topic>,
    /// The topics that were asked for by name and could not be described.
    pub errors: Vec<(TopicName, Error)>,
}

impl Client {
    /// Describes the named topics, or all that we may see. Never creates one.
    pub async fn metadata(&self, topics: Option<&[TopicName]>) -> Result<Metadata, Error> {
        let response = self.ask_one(&ReadMetadata(topics), ()).await?;
        let mut metadata = Metadata {
            cluster_id: response.cluster_id.as_deref().unwrap_or_default().into(),
            brokers: Vec::new(),
            topics: Vec::with_capacity(response.topics.len()),
            errors: Vec::new(),
        };
        let mut addresses = BTreeMap::new();
        for broker in response.brokers.iter().sorted_by_key(|broker| broker.node_id) {
            let id = BrokerId(broker.node_id.0);
            let port = broker.port.try_into().unwrap_or(0);
            addresses.insert(id, Address { host: crate::error::one_line(&broker.host), port });
            metadata.brokers.push(Broker::live(id, broker.rack.as_deref().map(Into::into)));
        }
        for described in &response.topics {
            let Some(name) = &described.name else { continue };
            let name = TopicName::from(name.as_str());
            match topic(&name, described) {
                Ok(topic) => metadata.topics.push(topic),
                Err(error) => metadata.errors.push((name, error)),
            }
        }
        metadata.topics.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        metadata.errors.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        self.directory().learn(&metadata, addresses, wire::broker(response.controller_id))?;
        Ok(metadata)
    }
}

fn topic(name: &TopicName, described: &MetadataResponseTopic) -> Result<Topic, Error> {
    check(described.error_code, None).map_err(|failure| {
        if failure.is(ResponseError::UnknownTopicOrPartition) {
            Error::new(ErrorKind::UnknownTopic, format!("topic `{name}` does not exist"))
        } else {
            failure.into_error(|| format!("Describe on topic `{name}`"))
        }
    })?;
    // A partition's own error only says that it has no leader; its replica lists still hold.
    let partitions = described.partitions.iter().map(|partition| Partition {
        id: PartitionId(partition.partition_index),
        leader: wire::broker(partition.leader_id),
        replicas: wire::replicas(&partition.replica_nodes),
        isr: wire::replicas(&partition.isr_nodes),
        offline: wire::replicas(&partition.offline_replicas),
        reassignment: None,
        size_bytes: None,
    });
    let mut partitions: Vec<_> = partitions.collect();
    partitions.sort_unstable_by_key(|partition| partition.id);
    // With ZooKeeper, a broker learns of a new topic's partitions one by one.
    if partitions.is_empty() || (0..).zip(&partitions).any(|(index, partition)| partition.id.0 != index) {
        let message = format!("the broker knows only some partitions of topic `{name}` so far");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    Ok(Topic { id: wire::topic_id(described.topic_id), ..Topic::new(name.clone(), partitions) })
}

pub(super) fn request(topics: Option<&[TopicName]>) -> MetadataRequest {
    let entry = |name: &TopicName| MetadataRequestTopic::default().with_name(Some(wire::topic(name)));
    MetadataRequest::default()
        .with_topics(topics.map(|names| names.iter().unique().map(entry).collect()))
        .with_allow_auto_topic_creation(false)
}

struct ReadMetadata<'a>(Option<&'a [TopicName]>);

impl Call for ReadMetadata<'_> {
    type Item = ();
    type Key = ();
    type Answer = MetadataResponse;
    type Request = MetadataRequest;
    /// Before version 4 a read may create topics.
    const VERSIONS: RangeInclusive<i16> = 4..=12;

    fn key((): &()) {}

    fn route<'a>(&self, (): &'a ()) -> Route<'a> {
        Route::Home
    }

    fn needs(&self, (): &()) -> String {
        "Describe on the topics".into()
    }

    /// Looking up a new leader must not wait long on a broker that hangs.
    fn is_small(&self) -> bool {
        self.0.is_some_and(|topics| topics.len() <= 1)
    }

    fn request(&self, _: &[&()], _: i16, _: i32) -> MetadataRequest {
        request(self.0)
    }

    fn answers(&self, _: &[&()], response: MetadataResponse, _: i16) -> Answers<Self> {
        // A broker that has only just started knows no brokers and no topics, which is not an empty cluster.
        if response.brokers.is_empty() {
            return Err(Failure::from(ResponseError::BrokerNotAvailable));
        }
        Ok(vec![((), Ok(response))])
    }
}
