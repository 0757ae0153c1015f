//! Starts, cancels and lists moves of replicas.

use std::ops::RangeInclusive;

use kafka_protocol::messages::alter_partition_reassignments_request::{ReassignablePartition, ReassignableTopic};
use kafka_protocol::messages::{AlterPartitionReassignmentsRequest, ListPartitionReassignmentsRequest};
use retopic_model::{Replicas, TopicPartition};

use crate::driver::{Answers, Call, Effect, Response, Route, check};
use crate::{Client, Error, Outcome, wire};

#[derive(Clone, Debug, PartialEq)]
pub struct RunningMove {
    pub at: TopicPartition,
    /// The old and the new replicas together.
    pub replicas: Replicas,
    pub adding: Replicas,
    pub removing: Replicas,
}

impl Client {
    /// Every move that the controller is running, sorted by partition.
    pub async fn reassignments(&self) -> Result<Vec<RunningMove>, Error> {
        self.ask_one(&ListMoves, ()).await
    }

    /// Gives each partition a new list of replicas. `None` cancels its running move.
    pub async fn reassign(&self, moves: &[(TopicPartition, Option<Replicas>)]) -> Vec<Outcome> {
        self.change(&Reassign, moves).await
    }
}

struct ListMoves;

impl Call for ListMoves {
    type Item = ();
    type Key = ();
    type Answer = Vec<RunningMove>;
    type Request = ListPartitionReassignmentsRequest;
    const VERSIONS: RangeInclusive<i16> = 0..=0;

    fn key((): &()) {}

    fn route<'a>(&self, (): &'a ()) -> Route<'a> {
        Route::Controller
    }

    fn needs(&self, (): &()) -> String {
        "Describe on the cluster".into()
    }

    fn request(&self, _: &[&()], _: i16, timeout_ms: i32) -> Self::Request {
        ListPartitionReassignmentsRequest::default().with_topics(None).with_timeout_ms(timeout_ms)
    }

    fn answers(&self, _: &[&()], response: Response<Self>, _: i16) -> Answers<Self> {
        check(response.error_code, response.error_message.as_ref())?;
        let mut moves = Vec::new();
        for topic in response.topics {
            let at = wire::partitions_of(&topic.name);
            moves.extend(topic.partitions.iter().map(|partition| RunningMove {
                at: at(partition.partition_index),
                replicas: wire::replicas(&partition.replicas),
                adding: wire::replicas(&partition.adding_replicas),
                removing: wire::replicas(&partition.removing_replicas),
            }));
        }
        moves.sort_unstable_by(|a, b| a.at.cmp(&b.at));
        Ok(vec![((), Ok(moves))])
    }
}

pub(super) struct Reassign;

impl Call for Reassign {
    type Item = (TopicPartition, Option<Replicas>);
    type Key = TopicPartition;
    type Answer = ();
    type Request = AlterPartitionReassignmentsRequest;
    const VERSIONS: RangeInclusive<i16> = 0..=0;
    const EFFECT: Effect = Effect::Once;

    fn key((at, _): &Self::Item) -> TopicPartition {
        at.clone()
    }

    fn route<'a>(&self, _: &'a Self::Item) -> Route<'a> {
        Route::Controller
    }

    fn needs(&self, _: &Self::Item) -> String {
        "Alter on the cluster".into()
    }

    fn request(&self, items: &[&Self::Item], _: i16, timeout_ms: i32) -> Self::Request {
        let partitions = items.iter().map(|(at, target)| {
            let partition = ReassignablePartition::default().with_partition_index(at.partition.0);
            (at, partition.with_replicas(target.as_deref().map(wire::brokers)))
        });
        let topics = wire::by_topic(partitions, |name, partitions| {
            ReassignableTopic::default().with_name(name).with_partitions(partitions)
        });
        AlterPartitionReassignmentsRequest::default().with_topics(topics).with_timeout_ms(timeout_ms)
    }

    fn answers(&self, _: &[&Self::Item], response: Response<Self>, _: i16) -> Answers<Self> {
        check(response.error_code, response.error_message.as_ref())?;
        let mut answers = Vec::new();
        for topic in response.responses {
            let at = wire::partitions_of(&topic.name);
            answers.extend(topic.partitions.iter().map(|partition| {
                (at(partition.partition_index), check(partition.error_code, partition.error_message.as_ref()))
            }));
        }
        Ok(answers)
    }
}
