//! Creates, grows and deletes topics.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use kafka_protocol::messages::create_partitions_request::{CreatePartitionsAssignment, CreatePartitionsTopic};
use kafka_protocol::messages::create_topics_request::{
    CreatableReplicaAssignment, CreatableTopic, CreatableTopicConfig,
};
use kafka_protocol::messages::delete_topics_request::DeleteTopicState;
use kafka_protocol::messages::{CreatePartitionsRequest, CreateTopicsRequest, DeleteTopicsRequest};
use retopic_model::{Replicas, TopicId, TopicName};

use super::Mode;
use crate::driver::{Answers, Call, Effect, Response, Route, check, millis};
use crate::{Client, Outcome, wire};

#[derive(Clone, Debug, PartialEq)]
pub struct NewTopic {
    pub name: TopicName,
    pub layout: Layout,
    pub config: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// The replicas of each partition.
    Exact(Vec<Replicas>),
    /// The controller chooses the brokers.
    Counts { partitions: usize, factor: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewPartitions {
    pub topic: TopicName,
    /// The count afterwards.
    pub total: usize,
    /// The replicas of each added partition.
    pub assignment: Vec<Replicas>,
}

impl Client {
    pub async fn create_topics(&self, topics: &[NewTopic]) -> Vec<Outcome> {
        self.change(&CreateTopics(Mode::Apply), topics).await
    }

    /// What [`Client::create_topics`] would answer. Creates nothing, but spends the mutation quota.
    pub async fn validate_topics(&self, topics: &[NewTopic]) -> Vec<Outcome> {
        self.change(&CreateTopics(Mode::Validate), topics).await
    }

    pub async fn add_partitions(&self, topics: &[NewPartitions]) -> Vec<Outcome> {
        self.change(&CreatePartitions, topics).await
    }

    /// Deletes by id where there is one and the broker can, so that a later topic of the same name is safe.
    pub async fn delete_topics(&self, topics: &[(TopicName, Option<TopicId>)]) -> Vec<Outcome> {
        self.change(&DeleteTopics, topics).await
    }
}

pub(super) struct CreateTopics(Mode);

impl Call for CreateTopics {
    type Item = NewTopic;
    type Key = TopicName;
    type Answer = ();
    type Request = CreateTopicsRequest;
    const VERSIONS: RangeInclusive<i16> = 2..=7;
    const EFFECT: Effect = Effect::Once;

    fn key(topic: &NewTopic) -> TopicName {
        topic.name.clone()
    }

    fn route<'a>(&self, _: &'a NewTopic) -> Route<'a> {
        Route::Controller
    }

    fn needs(&self, topic: &NewTopic) -> String {
        format!("Create on topic `{}`", topic.name)
    }

    fn weight(topic: &NewTopic, _: i16) -> usize {
        let partitions = match &topic.layout {
            Layout::Exact(assignment) => assignment.len(),
            Layout::Counts { partitions, .. } => *partitions,
        };
        partitions.saturating_add(1 + topic.config.len())
    }

    fn request(&self, topics: &[&NewTopic], _: i16, timeout_ms: i32) -> CreateTopicsRequest {
        CreateTopicsRequest::default()
            .with_topics(topics.iter().copied().map(creatable).collect())
            .with_timeout_ms(timeout_ms)
            .with_validate_only(self.0 == Mode::Validate)
    }

    fn answers(&self, _: &[&NewTopic], response: Response<Self>, _: i16) -> Answers<Self> {
        let topics = response.topics.iter();
        Ok(topics
            .map(|topic| (topic.name.as_str().into(), check(topic.error_code, topic.error_message.as_ref())))
            .collect())
    }

    fn pause(response: &Response<Self>) -> Duration {
        millis(response.throttle_time_ms)
    }
}

fn creatable(topic: &NewTopic) -> CreatableTopic {
    let configs = topic.config.iter().map(|(key, value)| {
        CreatableTopicConfig::default().with_name(wire::text(key)).with_value(Some(wire::text(value)))
    });
    let creatable = CreatableTopic::default().with_name(wire::topic(&topic.name)).with_configs(configs.collect());
    match &topic.layout {
        Layout::Counts { partitions, factor } => creatable
            .with_num_partitions((*partitions).try_into().unwrap_or(i32::MAX))
            .with_replication_factor((*factor).try_into().unwrap_or(i16::MAX)),
        Layout::Exact(assignment) => {
            let assignments = (0..).zip(assignment).map(|(index, replicas)| {
                CreatableReplicaAssignment::default()
                    .with_partition_index(index)
                    .with_broker_ids(wire::brokers(replicas))
            });
            creatable.with_num_partitions(-1).with_replication_factor(-1).with_assignments(assignments.collect())
        }
    }
}

pub(super) struct CreatePartitions;

impl Call for CreatePartitions {
    type Item = NewPartitions;
    type Key = TopicName;
    type Answer = ();
    type Request = CreatePartitionsRequest;
    const VERSIONS: RangeInclusive<i16> = 0..=3;
    const EFFECT: Effect = Effect::Once;

    fn key(growth: &NewPartitions) -> TopicName {
        growth.topic.clone()
    }

    fn route<'a>(&self, _: &'a NewPartitions) -> Route<'a> {
        Route::Controller
    }

    fn needs(&self, growth: &NewPartitions) -> String {
        format!("Alter on topic `{}`", growth.topic)
    }

    fn weight(growth: &NewPartitions, _: i16) -> usize {
        growth.assignment.len().max(1)
    }

    fn request(&self, growths: &[&NewPartitions], _: i16, timeout_ms: i32) -> CreatePartitionsRequest {
        let topics = growths.iter().map(|growth| {
            let assign =
                |replicas: &Replicas| CreatePartitionsAssignment::default().with_broker_ids(wire::brokers(replicas));
            CreatePartitionsTopic::default()
                .with_name(wire::topic(&growth.topic))
                .with_count(growth.total.try_into().unwrap_or(i32::MAX))
                .with_assignments(Some(growth.assignment.iter().map(assign).collect()))
        });
        CreatePartitionsRequest::default().with_topics(topics.collect()).with_timeout_ms(timeout_ms)
    }

    fn answers(&self, _: &[&NewPartitions], response: Response<Self>, _: i16) -> Answers<Self> {
        let topics = response.results.iter();
        Ok(topics
            .map(|topic| (topic.name.as_str().into(), check(topic.error_code, topic.error_message.as_ref())))
            .collect())
    }

    fn pause(response: &Response<Self>) -> Duration {
        millis(response.throttle_time_ms)
    }
}

pub(super) struct DeleteTopics;

impl Call for DeleteTopics {
    type Item = (TopicName, Option<TopicId>);
    type Key = TopicName;
    type Answer = ();
    type Request = DeleteTopicsRequest;
    const VERSIONS: RangeInclusive<i16> = 1..=6;
    const EFFECT: Effect = Effect::Once;

    fn key((name, _): &Self::Item) -> TopicName {
        name.clone()
    }

    fn route<'a>(&self, _: &'a Self::Item) -> Route<'a> {
        Route::Controller
    }

    fn needs(&self, (name, _): &Self::Item) -> String {
        format!("Delete on topic `{name}`")
    }

    /// A ZooKeeper controller answers only when every replica is gone.
    fn weight(_: &Self::Item, _: i16) -> usize {
        10
    }

    fn request(&self, topics: &[&Self::Item], version: i16, timeout_ms: i32) -> DeleteTopicsRequest {
        let request = DeleteTopicsRequest::default().with_timeout_ms(timeout_ms);
        if version < 6 {
            return request.with_topic_names(topics.iter().map(|(name, _)| wire::topic(name)).collect());
        }
        let states = topics.iter().map(|(name, id)| match id {
            // An id that cannot be read names no topic. Falling back on the name could delete another one.
            Some(id) => DeleteTopicState::default().with_name(None).with_topic_id(wire::uuid(id).unwrap_or_default()),
            None => DeleteTopicState::default().with_name(Some(wire::topic(name))),
        });
        request.with_topics(states.collect())
    }

    fn answers(&self, topics: &[&Self::Item], response: Response<Self>, _: i16) -> Answers<Self> {
        let answers = response.responses.iter().filter_map(|result| {
            let id = wire::topic_id(result.topic_id);
            let by_id = topics.iter().find(|(_, wanted)| id.is_some() && *wanted == id).map(|(name, _)| name.clone());
            let name = by_id.or_else(|| result.name.as_ref().map(|name| name.as_str().into()))?;
            Some((name, check(result.error_code, result.error_message.as_ref())))
        });
        Ok(answers.collect())
    }

    fn pause(response: &Response<Self>) -> Duration {
        millis(response.throttle_time_ms)
    }
}
