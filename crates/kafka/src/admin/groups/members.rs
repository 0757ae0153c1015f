//! Who is in a group. Each kind of group has an API of its own.

use bytes::{Buf, Bytes};
use itertools::Itertools;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::describe_groups_response::DescribedGroupMember;
use kafka_protocol::messages::streams_group_describe_response::{Member as StreamsMember, Subtopology};
use kafka_protocol::messages::{
    self, ConsumerGroupDescribeRequest, ConsumerProtocolAssignment, ConsumerProtocolSubscription,
    DescribeGroupsRequest, ShareGroupDescribeRequest, StreamsGroupDescribeRequest,
};
use kafka_protocol::protocol::{Decodable, StrBytes};
use retopic_model::{GroupId, GroupKind, Member, TopicPartition};

use super::{ByGroup, Listed, group_call};
use crate::driver::{Answers, Call, Failure, Response, check};
use crate::{Client, wire};

pub(super) struct Described {
    pub state: String,
    pub members: Vec<Member>,
}

impl Client {
    /// `None` for a group that was deleted after the listing.
    pub(super) async fn members(&self, groups: &[Listed]) -> ByGroup<Option<Described>> {
        let (classic, consumer, share, streams) = futures::join!(
            self.ask_groups(&Classic, groups, &[GroupKind::Classic]),
            self.ask_groups(&Consumer, groups, &[GroupKind::Consumer]),
            self.ask_groups(&Share, groups, &[GroupKind::Share]),
            self.ask_groups(&Streams, groups, &[GroupKind::Streams]),
        );
        classic.into_iter().chain(consumer).chain(share).chain(streams).collect()
    }
}

fn answer(
    id: &messages::GroupId,
    checked: Result<(), Failure>,
    state: &StrBytes,
    members: impl Iterator<Item = Member>,
) -> (GroupId, Result<Option<Described>, Failure>) {
    let described = match checked {
        Ok(()) if state.as_str() == "Dead" => Ok(None),
        Ok(()) => Ok(Some(Described { state: state.to_string(), members: members.collect() })),
        Err(failure) if failure.is(ResponseError::GroupIdNotFound) => Ok(None),
        Err(failure) => Err(failure),
    };
    (id.as_str().into(), described)
}

fn member<'a>(
    client_id: &str,
    subscription: impl Iterator<Item = &'a str>,
    assignment: impl Iterator<Item = (&'a str, &'a [i32])>,
) -> Member {
    let partitions = |(topic, indexes): (&str, &'a [i32])| indexes.iter().copied().map(wire::partitions_of(topic));
    let assignment: Vec<TopicPartition> = assignment.flat_map(partitions).sorted().collect();
    Member {
        client_id: client_id.into(),
        subscription: subscription.sorted().dedup().map(Into::into).collect(),
        assignment,
    }
}

fn ids(groups: &[&Listed]) -> Vec<messages::GroupId> {
    groups.iter().map(|group| group.wire_id()).collect()
}

struct Classic;

impl Call for Classic {
    group_call!(Option<Described>, DescribeGroupsRequest, 0..=6);

    fn request(&self, groups: &[&Listed], _: i16, _: i32) -> Self::Request {
        DescribeGroupsRequest::default().with_groups(ids(groups))
    }

    fn answers(&self, _: &[&Listed], response: Response<Self>, _: i16) -> Answers<Self> {
        let answers = response.groups.iter().map(|group| {
            let members = group.members.iter().map(|described| classic_member(&group.protocol_type, described));
            answer(&group.group_id, check(group.error_code, group.error_message.as_ref()), &group.group_state, members)
        });
        Ok(answers.collect())
    }
}

/// Only consumers' bytes have a known layout; Connect workers, for one, use their own.
fn classic_member(protocol: &str, described: &DescribedGroupMember) -> Member {
    if protocol != "consumer" {
        return member(&described.client_id, [].into_iter(), [].into_iter());
    }
    let subscription: ConsumerProtocolSubscription = embedded(&described.member_metadata);
    let assignment: ConsumerProtocolAssignment = embedded(&described.member_assignment);
    member(
        &described.client_id,
        subscription.topics.iter().map(StrBytes::as_str),
        assignment.assigned_partitions.iter().map(|topic| (topic.topic.as_str(), topic.partitions.as_slice())),
    )
}

/// Every version starts with the fields of version 0. The bytes are empty while the group rebalances.
fn embedded<T: Decodable + Default>(bytes: &Bytes) -> T {
    let mut bytes = bytes.clone();
    bytes.try_get_i16().ok().and_then(|_version| T::decode(&mut bytes, 0).ok()).unwrap_or_default()
}

/// The two kinds of group whose coordinator assigns partitions. Their messages differ in type alone.
macro_rules! assigned_by_coordinator {
    ($call:ident, $request:ty, $versions:expr) => {
        struct $call;

        impl Call for $call {
            group_call!(Option<Described>, $request, $versions);

            fn request(&self, groups: &[&Listed], _: i16, _: i32) -> Self::Request {
                <$request>::default().with_group_ids(ids(groups))
            }

            fn answers(&self, _: &[&Listed], response: Response<Self>, _: i16) -> Answers<Self> {
                let answers = response.groups.iter().map(|group| {
                    let members = group.members.iter().map(|described| {
                        let assigned = described.assignment.topic_partitions.iter();
                        member(
                            &described.client_id,
                            described.subscribed_topic_names.iter().map(|name| name.as_str()),
                            assigned.map(|topic| (topic.topic_name.as_str(), topic.partitions.as_slice())),
                        )
                    });
                    let checked = check(group.error_code, group.error_message.as_ref());
                    answer(&group.group_id, checked, &group.group_state, members)
                });
                Ok(answers.collect())
            }
        }
    };
}

assigned_by_coordinator!(Consumer, ConsumerGroupDescribeRequest, 0..=1);
assigned_by_coordinator!(Share, ShareGroupDescribeRequest, 1..=1);

struct Streams;

impl Call for Streams {
    group_call!(Option<Described>, StreamsGroupDescribeRequest, 0..=0);

    fn request(&self, groups: &[&Listed], _: i16, _: i32) -> Self::Request {
        StreamsGroupDescribeRequest::default().with_group_ids(ids(groups))
    }

    fn answers(&self, _: &[&Listed], response: Response<Self>, _: i16) -> Answers<Self> {
        let answers = response.groups.iter().map(|group| {
            let topology = group.topology.as_ref().and_then(|topology| topology.subtopologies.as_deref());
            let members = group.members.iter().map(|described| streams_member(topology.unwrap_or_default(), described));
            answer(&group.group_id, check(group.error_code, group.error_message.as_ref()), &group.group_state, members)
        });
        Ok(answers.collect())
    }
}

/// A Streams member is given tasks, and a task reads one partition of each input of its subtopology.
fn streams_member(topology: &[Subtopology], described: &StreamsMember) -> Member {
    fn inputs(part: &Subtopology) -> impl Iterator<Item = &str> {
        let repartitioned = part.repartition_source_topics.iter().map(|topic| &topic.name);
        part.source_topics.iter().chain(repartitioned).map(|name| name.as_str())
    }
    let assignment = described.assignment.active_tasks.iter().flat_map(|tasks| {
        let parts = topology.iter().filter(|part| part.subtopology_id == tasks.subtopology_id);
        parts.flat_map(inputs).map(|topic| (topic, tasks.partitions.as_slice()))
    });
    member(&described.client_id, topology.iter().flat_map(inputs), assignment)
}
