//! How far each group has read.

use kafka_protocol::messages::describe_share_group_offsets_request::DescribeShareGroupOffsetsRequestGroup;
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestGroup;
use kafka_protocol::messages::{DescribeShareGroupOffsetsRequest, OffsetFetchRequest};
use retopic_model::{Commit, GroupId, GroupKind};

use super::{ByGroup, Listed, group_call};
use crate::driver::{Answers, Call, Failure, MAX_WEIGHT, Response, check};
use crate::{Client, wire};

/// The first version of OffsetFetch that takes several groups.
const BATCHED: i16 = 8;

impl Client {
    pub(super) async fn commits(&self, groups: &[Listed]) -> ByGroup<Vec<Commit>> {
        let (committed, shared) = futures::join!(
            self.ask_groups(&FetchCommits, groups, &[GroupKind::Classic, GroupKind::Consumer, GroupKind::Streams]),
            self.ask_groups(&FetchShareStarts, groups, &[GroupKind::Share]),
        );
        committed.into_iter().chain(shared).collect()
    }
}

/// Takes each topic's name with its partitions' index, error code and offset, which is -1 where there is no commit.
fn commits<'a, P: Iterator<Item = (i32, i16, i64)>>(
    group_error: i16,
    topics: impl Iterator<Item = (&'a str, P)>,
) -> Result<Vec<Commit>, Failure> {
    check(group_error, None)?;
    let mut commits = Vec::new();
    for (topic, partitions) in topics {
        let at = wire::partitions_of(topic);
        for (index, error, offset) in partitions {
            check(error, None)?;
            commits.extend((offset >= 0).then(|| Commit { at: at(index), offset }));
        }
    }
    commits.sort_unstable_by(|a, b| a.at.cmp(&b.at));
    Ok(commits)
}

struct FetchCommits;

impl Call for FetchCommits {
    // Version 10 names topics by id.
    group_call!(Vec<Commit>, OffsetFetchRequest, 2..=9);

    fn weight(_: &Listed, version: i16) -> usize {
        if version < BATCHED { MAX_WEIGHT } else { MAX_WEIGHT / 500 }
    }

    fn request(&self, groups: &[&Listed], version: i16, _: i32) -> Self::Request {
        if version < BATCHED {
            return OffsetFetchRequest::default().with_group_id(groups[0].wire_id()).with_topics(None);
        }
        let entry =
            |group: &&Listed| OffsetFetchRequestGroup::default().with_group_id(group.wire_id()).with_topics(None);
        OffsetFetchRequest::default().with_groups(groups.iter().map(entry).collect())
    }

    fn answers(&self, groups: &[&Listed], response: Response<Self>, version: i16) -> Answers<Self> {
        if version < BATCHED {
            let topics = response.topics.iter().map(|topic| {
                let rows =
                    topic.partitions.iter().map(|row| (row.partition_index, row.error_code, row.committed_offset));
                (topic.name.as_str(), rows)
            });
            return Ok(vec![(groups[0].id.clone(), commits(response.error_code, topics))]);
        }
        let answers = response.groups.iter().map(|group| {
            let topics = group.topics.iter().map(|topic| {
                let rows =
                    topic.partitions.iter().map(|row| (row.partition_index, row.error_code, row.committed_offset));
                (topic.name.as_str(), rows)
            });
            (group.group_id.as_str().into(), commits(group.error_code, topics))
        });
        Ok(answers.collect())
    }
}

/// A share group has no commits. The first offset that is not yet acknowledged serves the same purpose.
struct FetchShareStarts;

impl Call for FetchShareStarts {
    group_call!(Vec<Commit>, DescribeShareGroupOffsetsRequest, 0..=1);

    fn weight(_: &Listed, _: i16) -> usize {
        MAX_WEIGHT / 500
    }

    fn request(&self, groups: &[&Listed], _: i16, _: i32) -> Self::Request {
        let groups = groups.iter().map(|group| {
            DescribeShareGroupOffsetsRequestGroup::default().with_group_id(group.wire_id()).with_topics(None)
        });
        DescribeShareGroupOffsetsRequest::default().with_groups(groups.collect())
    }

    fn answers(&self, _: &[&Listed], response: Response<Self>, _: i16) -> Answers<Self> {
        let answers = response.groups.iter().map(|group| {
            let topics = group.topics.iter().map(|topic| {
                let rows = topic.partitions.iter().map(|row| (row.partition_index, row.error_code, row.start_offset));
                (topic.topic_name.as_str(), rows)
            });
            (group.group_id.as_str().into(), commits(group.error_code, topics))
        });
        Ok(answers.collect())
    }
}
