//! Changes the configs of topics and brokers, key by key.

use std::ops::RangeInclusive;

use kafka_protocol::messages::incremental_alter_configs_request::{AlterConfigsResource, AlterableConfig};
use kafka_protocol::messages::{IncrementalAlterConfigsRequest, IncrementalAlterConfigsResponse};
use kafka_protocol::protocol::StrBytes;
use retopic_model::{BrokerId, TopicName, config};

use super::Mode;
use super::configs::Resource;
use crate::driver::{Answers, Call, Effect, Route, check};
use crate::{Client, Outcome, wire};

/// New values by key. `None` removes the override.
type Edits = Vec<(String, Option<String>)>;

const SET: i8 = 0;
const DELETE: i8 = 1;

impl Client {
    /// Each topic's edits land together or not at all.
    pub async fn alter_topic_configs(&self, topics: &[(TopicName, Edits)]) -> Vec<Outcome> {
        self.change(&AlterConfigs(Mode::Apply), &of_topics(topics)).await
    }

    /// What [`Client::alter_topic_configs`] would answer. Changes nothing.
    pub async fn validate_topic_configs(&self, topics: &[(TopicName, Edits)]) -> Vec<Outcome> {
        self.change(&AlterConfigs(Mode::Validate), &of_topics(topics)).await
    }

    pub async fn alter_broker_configs(&self, brokers: &[(BrokerId, Edits)]) -> Vec<Outcome> {
        let items: Vec<_> = brokers.iter().map(|(id, edits)| (Resource::Broker(*id), edits.clone())).collect();
        self.change(&AlterConfigs(Mode::Apply), &items).await
    }
}

fn of_topics(topics: &[(TopicName, Edits)]) -> Vec<(Resource, Edits)> {
    topics.iter().map(|(name, edits)| (Resource::Topic(name.clone()), edits.clone())).collect()
}

pub(super) struct AlterConfigs(Mode);

impl Call for AlterConfigs {
    type Item = (Resource, Edits);
    type Key = (i8, StrBytes);
    type Answer = ();
    type Request = IncrementalAlterConfigsRequest;
    const VERSIONS: RangeInclusive<i16> = 0..=1;
    const EFFECT: Effect = Effect::Once;

    fn key((resource, _): &Self::Item) -> Self::Key {
        resource.key()
    }

    fn route<'a>(&self, (resource, _): &'a Self::Item) -> Route<'a> {
        match resource {
            Resource::Topic(_) => Route::Controller,
            Resource::Broker(id) => Route::Broker(*id),
        }
    }

    fn needs(&self, (resource, _): &Self::Item) -> String {
        resource.needs("AlterConfigs")
    }

    fn flaw((_, edits): &Self::Item) -> Option<String> {
        edits.iter().find_map(|(key, value)| Some(format!("`{key}`: {}", config::too_long(value.as_ref()?)?)))
    }

    /// Long values, such as lists of throttled replicas, count by size: a controller's batch holds 8 MiB.
    fn weight((_, edits): &Self::Item, _: i16) -> usize {
        1 + edits.iter().map(|(_, value)| 1 + value.as_ref().map_or(0, String::len) / 512).sum::<usize>()
    }

    fn request(&self, items: &[&Self::Item], _: i16, _: i32) -> IncrementalAlterConfigsRequest {
        let resources = items.iter().map(|(resource, edits)| {
            let (kind, name) = resource.key();
            let configs = edits.iter().map(|(key, value)| {
                AlterableConfig::default()
                    .with_name(wire::text(key))
                    .with_config_operation(if value.is_some() { SET } else { DELETE })
                    .with_value(value.as_deref().map(wire::text))
            });
            AlterConfigsResource::default()
                .with_resource_type(kind)
                .with_resource_name(name)
                .with_configs(configs.collect())
        });
        IncrementalAlterConfigsRequest::default()
            .with_resources(resources.collect())
            .with_validate_only(self.0 == Mode::Validate)
    }

    fn answers(&self, _: &[&Self::Item], response: IncrementalAlterConfigsResponse, _: i16) -> Answers<Self> {
        let answers = response.responses.into_iter().map(|result| {
            ((result.resource_type, result.resource_name), check(result.error_code, result.error_message.as_ref()))
        });
        Ok(answers.collect())
    }
}
