//! Hands leadership to preferred replicas.

use std::ops::RangeInclusive;

use kafka_protocol::ResponseError;
use kafka_protocol::messages::elect_leaders_request::TopicPartitions;
use kafka_protocol::messages::{ElectLeadersRequest, ElectLeadersResponse};
use retopic_model::TopicPartition;

use crate::driver::{Answers, Call, Effect, Route, check};
use crate::{Client, Outcome, wire};

impl Client {
    /// A partition that its first replica already leads counts as applied.
    pub async fn elect_preferred(&self, partitions: &[TopicPartition]) -> Vec<Outcome> {
        self.change(&ElectPreferred, partitions).await
    }
}

struct ElectPreferred;

impl Call for ElectPreferred {
    type Item = TopicPartition;
    type Key = TopicPartition;
    type Answer = ();
    type Request = ElectLeadersRequest;
    const VERSIONS: RangeInclusive<i16> = 0..=2;
    const EFFECT: Effect = Effect::Once;

    fn key(at: &TopicPartition) -> TopicPartition {
        at.clone()
    }

    fn route<'a>(&self, _: &'a TopicPartition) -> Route<'a> {
        Route::Controller
    }

    fn needs(&self, _: &TopicPartition) -> String {
        "Alter on the cluster".into()
    }

    fn request(&self, items: &[&TopicPartition], _: i16, timeout_ms: i32) -> ElectLeadersRequest {
        let topics = wire::by_topic(items.iter().map(|&at| (at, at.partition.0)), |name, partitions| {
            TopicPartitions::default().with_topic(name).with_partitions(partitions)
        });
        ElectLeadersRequest::default().with_topic_partitions(Some(topics)).with_timeout_ms(timeout_ms)
    }

    fn answers(&self, _: &[&TopicPartition], response: ElectLeadersResponse, _: i16) -> Answers<Self> {
        check(response.error_code, None)?;
        let mut answers = Vec::new();
        for topic in response.replica_election_results {
            let at = wire::partitions_of(&topic.topic);
            for partition in topic.partition_result {
                let result = check(partition.error_code, partition.error_message.as_ref()).or_else(|failure| {
                    if failure.is(ResponseError::ElectionNotNeeded) { Ok(()) } else { Err(failure) }
                });
                answers.push((at(partition.partition_id), result));
            }
        }
        Ok(answers)
    }
}
