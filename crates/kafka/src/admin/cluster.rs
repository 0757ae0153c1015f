//! Brokers that are down, and our own rights.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use kafka_protocol::ResponseError;
use kafka_protocol::messages::{DescribeClusterRequest, DescribeClusterResponse, MetadataRequest, MetadataResponse};
use retopic_model::{Broker, BrokerId, Operation, TopicName};

use crate::driver::{Answers, Call, Route, check};
use crate::{Client, Error};

/// What the authorizer lets us do, implied operations included. An entry is absent where the broker does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rights {
    /// Brokers tell this only to those who may describe the cluster.
    pub cluster: Option<Vec<Operation>>,
    pub topics: BTreeMap<TopicName, Vec<Operation>>,
}

impl Client {
    /// Brokers that are registered but down, with their racks. Needs Kafka 4.0.
    pub async fn fenced_brokers(&self) -> Result<Vec<Broker>, Error> {
        self.ask_one(&ListFenced, ()).await
    }

    pub async fn rights(&self, topics: &[TopicName]) -> Result<Rights, Error> {
        let response = self.ask_one(&ReadRights(topics), ()).await?;
        let described = response.topics.iter().filter_map(|topic| {
            let hidden = topic.error_code == ResponseError::TopicAuthorizationFailed.code();
            let granted = operations(topic.topic_authorized_operations).filter(|_| !hidden)?;
            Some((topic.name.as_ref()?.as_str().into(), granted))
        });
        Ok(Rights {
            cluster: operations(response.cluster_authorized_operations).filter(|granted| !granted.is_empty()),
            topics: described.collect(),
        })
    }

    /// True only where the broker says so.
    pub(super) async fn may_not_describe_cluster(&self) -> bool {
        self.ask_one(&ReadRights(&[]), ()).await.is_ok_and(|response| response.cluster_authorized_operations == 0)
    }
}

pub(crate) fn operations(bits: i32) -> Option<Vec<Operation>> {
    const NOT_REPORTED: i32 = i32::MIN;
    (bits != NOT_REPORTED)
        .then(|| (0..31).filter(|bit| bits >> bit & 1 == 1).filter_map(Operation::from_repr).collect())
}

struct ReadRights<'a>(&'a [TopicName]);

impl Call for ReadRights<'_> {
    type Item = ();
    type Key = ();
    type Answer = MetadataResponse;
    type Request = MetadataRequest;
    /// The versions that report on the cluster too.
    const VERSIONS: RangeInclusive<i16> = 8..=10;

    fn key((): &()) {}

    fn route<'a>(&self, (): &'a ()) -> Route<'a> {
        Route::Home
    }

    fn needs(&self, (): &()) -> String {
        "Describe on the cluster".into()
    }

    fn request(&self, _: &[&()], _: i16, _: i32) -> MetadataRequest {
        super::metadata::request(Some(self.0))
            .with_include_cluster_authorized_operations(true)
            .with_include_topic_authorized_operations(true)
    }

    fn answers(&self, _: &[&()], response: MetadataResponse, _: i16) -> Answers<Self> {
        Ok(vec![((), Ok(response))])
    }
}

struct ListFenced;

impl Call for ListFenced {
    type Item = ();
    type Key = ();
    type Answer = Vec<Broker>;
    type Request = DescribeClusterRequest;
    const VERSIONS: RangeInclusive<i16> = 2..=2;

    fn key((): &()) {}

    fn route<'a>(&self, (): &'a ()) -> Route<'a> {
        Route::Home
    }

    fn needs(&self, (): &()) -> String {
        "Describe on the cluster".into()
    }

    fn request(&self, _: &[&()], _: i16, _: i32) -> DescribeClusterRequest {
        DescribeClusterRequest::default().with_include_fenced_brokers(true)
    }

    fn answers(&self, _: &[&()], response: DescribeClusterResponse, _: i16) -> Answers<Self> {
        check(response.error_code, response.error_message.as_ref())?;
        let fenced = response.brokers.iter().filter(|broker| broker.is_fenced).map(|broker| Broker {
            live: false,
            ..Broker::live(BrokerId(broker.broker_id.0), broker.rack.as_deref().map(Into::into))
        });
        let mut fenced: Vec<_> = fenced.collect();
        fenced.sort_unstable_by_key(|broker| broker.id);
        Ok(vec![((), Ok(fenced))])
    }
}
