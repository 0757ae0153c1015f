//! Reads the configs of topics and brokers.

use std::ops::RangeInclusive;

use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;
use kafka_protocol::messages::describe_configs_response::DescribeConfigsResourceResult;
use kafka_protocol::messages::{DescribeConfigsRequest, DescribeConfigsResponse};
use kafka_protocol::protocol::StrBytes;
use retopic_model::{BrokerId, Overrides, TopicName};

use crate::driver::{Answers, Call, MAX_WEIGHT, Route, check};
use crate::{Client, Error, wire};

const SET_ON_TOPIC: i8 = 1;
const SET_ON_BROKER: i8 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TopicConfig {
    pub overrides: Overrides,
    /// The values that come from the broker that answered, or from Kafka's defaults.
    pub inherited: Overrides,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BrokerConfig {
    /// What was set at run time on this broker alone.
    pub overrides: Overrides,
    pub effective: Overrides,
}

/// Something that has a config.
#[derive(Clone)]
pub(super) enum Resource {
    Topic(TopicName),
    Broker(BrokerId),
}

impl Resource {
    /// Its type and name on the wire.
    pub(super) fn key(&self) -> (i8, StrBytes) {
        match self {
            Self::Topic(name) => (2, wire::text(name)),
            Self::Broker(id) => (4, id.to_string().into()),
        }
    }

    pub(super) fn needs(&self, operation: &str) -> String {
        match self {
            Self::Topic(name) => format!("{operation} on topic `{name}`"),
            Self::Broker(_) => format!("{operation} on the cluster"),
        }
    }
}

impl Client {
    /// Reads the listed keys of each topic, or all of them.
    pub async fn topic_configs(&self, topics: &[(TopicName, Option<Vec<String>>)]) -> Vec<Result<TopicConfig, Error>> {
        let items: Vec<_> = topics.iter().map(|(name, keys)| (Resource::Topic(name.clone()), keys.clone())).collect();
        let results = self.ask(&DescribeConfigs, &items).await.into_iter().zip(topics);
        let configs = results.map(|(entries, (_, keys))| {
            let (entries, keys) = (entries?, keys.as_deref());
            Ok(TopicConfig {
                overrides: values(&entries, keys, |source| source == SET_ON_TOPIC),
                inherited: values(&entries, keys, |source| source != SET_ON_TOPIC),
            })
        });
        configs.collect()
    }

    pub async fn broker_configs(&self, brokers: &[BrokerId], keys: &[&str]) -> Vec<Result<BrokerConfig, Error>> {
        let keys: Vec<_> = keys.iter().map(|&key| key.to_owned()).collect();
        let items: Vec<_> = brokers.iter().map(|&id| (Resource::Broker(id), Some(keys.clone()))).collect();
        let configs = self.ask(&DescribeConfigs, &items).await.into_iter().map(|entries| {
            let entries = entries?;
            Ok(BrokerConfig {
                overrides: values(&entries, Some(&keys), |source| source == SET_ON_BROKER),
                effective: values(&entries, Some(&keys), |_| true),
            })
        });
        configs.collect()
    }
}

/// Filters by key again because brokers take an empty list of keys to mean all.
fn values(entries: &[DescribeConfigsResourceResult], keys: Option<&[String]>, from: fn(i8) -> bool) -> Overrides {
    let wanted = |name: &str| keys.is_none_or(|keys| keys.iter().any(|key| key == name));
    let entries = entries.iter().filter(|entry| from(entry.config_source) && wanted(&entry.name));
    entries.map(|entry| (entry.name.as_str().to_owned(), entry.value.as_deref().map(str::to_owned))).collect()
}

struct DescribeConfigs;

impl Call for DescribeConfigs {
    type Item = (Resource, Option<Vec<String>>);
    type Key = (i8, StrBytes);
    type Answer = Vec<DescribeConfigsResourceResult>;
    type Request = DescribeConfigsRequest;
    const VERSIONS: RangeInclusive<i16> = 1..=4;

    fn key((resource, _): &Self::Item) -> Self::Key {
        resource.key()
    }

    fn route<'a>(&self, (resource, _): &'a Self::Item) -> Route<'a> {
        match resource {
            Resource::Topic(_) => Route::Home,
            Resource::Broker(id) => Route::Broker(*id),
        }
    }

    fn needs(&self, (resource, _): &Self::Item) -> String {
        resource.needs("DescribeConfigs")
    }

    /// Chunks are pipelined, so small ones cost no round trip, and we read one while the broker writes the next.
    fn weight(_: &Self::Item, _: i16) -> usize {
        MAX_WEIGHT / 250
    }

    fn request(&self, items: &[&Self::Item], _: i16, _: i32) -> DescribeConfigsRequest {
        let resources = items.iter().map(|(resource, keys)| {
            let (kind, name) = resource.key();
            DescribeConfigsResource::default()
                .with_resource_type(kind)
                .with_resource_name(name)
                .with_configuration_keys(keys.as_ref().map(|keys| keys.iter().map(|key| wire::text(key)).collect()))
        });
        DescribeConfigsRequest::default().with_resources(resources.collect())
    }

    fn answers(&self, _: &[&Self::Item], response: DescribeConfigsResponse, _: i16) -> Answers<Self> {
        let answers = response.results.into_iter().map(|result| {
            let entries = check(result.error_code, result.error_message.as_ref()).map(|()| result.configs);
            ((result.resource_type, result.resource_name), entries)
        });
        Ok(answers.collect())
    }
}
