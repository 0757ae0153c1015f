//! One group's committed offsets.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use kafka_protocol::ResponseError;
use kafka_protocol::messages::offset_commit_request::{OffsetCommitRequestPartition, OffsetCommitRequestTopic};
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestTopic;
use kafka_protocol::messages::{OffsetCommitRequest, OffsetCommitResponse, OffsetFetchRequest, OffsetFetchResponse};
use retopic_model::{GroupId, TopicPartition};

use super::{Coordinated, Question, check_all};
use crate::driver::{Effect, Failure, check};
use crate::{Client, Error, ErrorKind, Outcome, wire};

impl Client {
    /// The group's commit for each partition. A group that does not exist has none.
    pub async fn committed(&self, group: &GroupId, partitions: &[TopicPartition]) -> Result<Vec<Option<i64>>, Error> {
        let answer = self.ask_coordinator(Coordinated::Group(group), &mut None, &Fetch(group, partitions)).await;
        answer.map_err(|failure| failure.into_error(|| format!("Describe on group `{group}` and on its topics")))
    }

    /// Commits for a group that has no members, and creates the group if need be. A group with members is
    /// rejected as [`ErrorKind::GroupLive`].
    pub async fn commit_offsets(&self, group: &GroupId, offsets: &[(TopicPartition, i64)]) -> Outcome {
        let needs = || format!("Read on group `{group}` and on its topics");
        match self.ask_coordinator(Coordinated::Group(group), &mut None, &Commit(group, offsets)).await {
            Ok(()) => Outcome::Applied,
            Err(failure) if failure.may_have_landed() => Outcome::Unknown(failure.into_error(needs)),
            Err(failure) if has_members(&failure) => {
                Outcome::Rejected(Error::new(ErrorKind::GroupLive, format!("group `{group}` has members")))
            }
            Err(failure) => Outcome::Rejected(failure.into_error(needs)),
        }
    }
}

fn has_members(failure: &Failure) -> bool {
    use ResponseError::{IllegalGeneration, RebalanceInProgress, UnknownMemberId};
    matches!(failure, Failure::Refused { code: UnknownMemberId | IllegalGeneration | RebalanceInProgress, .. })
}

struct Fetch<'a>(&'a GroupId, &'a [TopicPartition]);

impl Question for Fetch<'_> {
    type Request = OffsetFetchRequest;
    type Answer = Vec<Option<i64>>;
    /// Version 8 takes a list of groups.
    const VERSIONS: RangeInclusive<i16> = 2..=7;
    const EFFECT: Effect = Effect::Repeatable;

    fn request(&self) -> OffsetFetchRequest {
        let topics = wire::by_topic(self.1.iter().map(|at| (at, at.partition.0)), |name, indexes| {
            OffsetFetchRequestTopic::default().with_name(name).with_partition_indexes(indexes)
        });
        OffsetFetchRequest::default().with_group_id(wire::text(self.0).into()).with_topics(Some(topics))
    }

    fn answer(&self, response: OffsetFetchResponse) -> Result<Self::Answer, Failure> {
        check(response.error_code, None)?;
        let mut commits = HashMap::new();
        for topic in &response.topics {
            let at = wire::partitions_of(&topic.name);
            for row in &topic.partitions {
                check(row.error_code, None)?;
                commits.insert(at(row.partition_index), row.committed_offset);
            }
        }
        Ok(self.1.iter().map(|at| commits.get(at).copied().filter(|&offset| offset >= 0)).collect())
    }
}

struct Commit<'a>(&'a GroupId, &'a [(TopicPartition, i64)]);

impl Question for Commit<'_> {
    type Request = OffsetCommitRequest;
    type Answer = ();
    const VERSIONS: RangeInclusive<i16> = 2..=8;
    const EFFECT: Effect = Effect::Once;

    fn request(&self) -> OffsetCommitRequest {
        let rows = self.1.iter().map(|(at, offset)| {
            let row = OffsetCommitRequestPartition::default().with_partition_index(at.partition.0);
            (at, row.with_committed_offset(*offset))
        });
        let topics = wire::by_topic(rows, |name, partitions| {
            OffsetCommitRequestTopic::default().with_name(name).with_partitions(partitions)
        });
        OffsetCommitRequest::default().with_group_id(wire::text(self.0).into()).with_topics(topics)
    }

    fn answer(&self, response: OffsetCommitResponse) -> Result<(), Failure> {
        check_all(response.topics.iter().flat_map(|topic| &topic.partitions).map(|row| row.error_code))
    }
}
