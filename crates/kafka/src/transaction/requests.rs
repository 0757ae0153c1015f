//! What a transactional producer says to coordinators. Each stops short of the version that opts in to the second
//! transaction protocol.

use std::ops::RangeInclusive;

use kafka_protocol::messages::add_partitions_to_txn_request::AddPartitionsToTxnTopic;
use kafka_protocol::messages::txn_offset_commit_request::{
    TxnOffsetCommitRequestPartition, TxnOffsetCommitRequestTopic,
};
use kafka_protocol::messages::{
    AddOffsetsToTxnRequest, AddOffsetsToTxnResponse, AddPartitionsToTxnRequest, AddPartitionsToTxnResponse,
    EndTxnRequest, EndTxnResponse, InitProducerIdRequest, InitProducerIdResponse, TxnOffsetCommitRequest,
    TxnOffsetCommitResponse,
};
use retopic_model::{GroupId, TopicPartition};

use super::Identity;
use crate::coordinator::{Question, check_all};
use crate::driver::{Effect, Failure, check};
use crate::wire;

/// When the coordinator aborts the transaction of a producer that has died. Java's default.
const TRANSACTION_TIMEOUT_MS: i32 = 60_000;

pub(super) struct Init<'a>(pub &'a str);

impl Question for Init<'_> {
    type Request = InitProducerIdRequest;
    type Answer = Identity;
    const VERSIONS: RangeInclusive<i16> = 0..=4;
    /// A late copy can only fence us.
    const EFFECT: Effect = Effect::Repeatable;

    fn request(&self) -> Self::Request {
        InitProducerIdRequest::default()
            .with_transactional_id(Some(wire::text(self.0).into()))
            .with_transaction_timeout_ms(TRANSACTION_TIMEOUT_MS)
    }

    fn answer(&self, response: InitProducerIdResponse) -> Result<Identity, Failure> {
        check(response.error_code, None)?;
        Ok(Identity { producer_id: response.producer_id.0, epoch: response.producer_epoch })
    }
}

pub(super) struct AddPartitions<'a> {
    pub id: &'a str,
    pub identity: Identity,
    pub partitions: &'a [TopicPartition],
}

impl Question for AddPartitions<'_> {
    type Request = AddPartitionsToTxnRequest;
    type Answer = ();
    const VERSIONS: RangeInclusive<i16> = 0..=3;
    const EFFECT: Effect = Effect::Once;

    fn request(&self) -> Self::Request {
        let topics = wire::by_topic(self.partitions.iter().map(|at| (at, at.partition.0)), |name, partitions| {
            AddPartitionsToTxnTopic::default().with_name(name).with_partitions(partitions)
        });
        AddPartitionsToTxnRequest::default()
            .with_v3_and_below_transactional_id(wire::text(self.id).into())
            .with_v3_and_below_producer_id(self.identity.producer_id.into())
            .with_v3_and_below_producer_epoch(self.identity.epoch)
            .with_v3_and_below_topics(topics)
    }

    fn answer(&self, response: AddPartitionsToTxnResponse) -> Result<(), Failure> {
        let rows = response.results_by_topic_v3_and_below.iter().flat_map(|topic| &topic.results_by_partition);
        check_all(rows.map(|row| row.partition_error_code))
    }
}

pub(super) struct AddGroup<'a> {
    pub id: &'a str,
    pub identity: Identity,
    pub group: &'a GroupId,
}

impl Question for AddGroup<'_> {
    type Request = AddOffsetsToTxnRequest;
    type Answer = ();
    const VERSIONS: RangeInclusive<i16> = 0..=3;
    const EFFECT: Effect = Effect::Once;

    fn request(&self) -> Self::Request {
        AddOffsetsToTxnRequest::default()
            .with_transactional_id(wire::text(self.id).into())
            .with_producer_id(self.identity.producer_id.into())
            .with_producer_epoch(self.identity.epoch)
            .with_group_id(wire::text(self.group).into())
    }

    fn answer(&self, response: AddOffsetsToTxnResponse) -> Result<(), Failure> {
        check(response.error_code, None)
    }
}

/// Names no member and no generation, which is what lets it past a live group's check of membership.
pub(super) struct CommitOffsets<'a> {
    pub id: &'a str,
    pub identity: Identity,
    pub group: &'a GroupId,
    pub offsets: &'a [(TopicPartition, i64)],
}

impl Question for CommitOffsets<'_> {
    type Request = TxnOffsetCommitRequest;
    type Answer = ();
    const VERSIONS: RangeInclusive<i16> = 0..=3;
    const EFFECT: Effect = Effect::Once;

    fn request(&self) -> Self::Request {
        let rows = self.offsets.iter().map(|(at, offset)| {
            let row = TxnOffsetCommitRequestPartition::default().with_partition_index(at.partition.0);
            (at, row.with_committed_offset(*offset))
        });
        let topics = wire::by_topic(rows, |name, partitions| {
            TxnOffsetCommitRequestTopic::default().with_name(name).with_partitions(partitions)
        });
        TxnOffsetCommitRequest::default()
            .with_transactional_id(wire::text(self.id).into())
            .with_producer_id(self.identity.producer_id.into())
            .with_producer_epoch(self.identity.epoch)
            .with_group_id(wire::text(self.group).into())
            .with_topics(topics)
    }

    fn answer(&self, response: TxnOffsetCommitResponse) -> Result<(), Failure> {
        check_all(response.topics.iter().flat_map(|topic| &topic.partitions).map(|row| row.error_code))
    }
}

/// Commits. Aborting is left to the next [`Init`], which also shuts out late requests.
pub(super) struct End<'a> {
    pub id: &'a str,
    pub identity: Identity,
}

impl Question for End<'_> {
    type Request = EndTxnRequest;
    type Answer = ();
    const VERSIONS: RangeInclusive<i16> = 0..=3;
    const EFFECT: Effect = Effect::Once;

    fn request(&self) -> Self::Request {
        EndTxnRequest::default()
            .with_transactional_id(wire::text(self.id).into())
            .with_producer_id(self.identity.producer_id.into())
            .with_producer_epoch(self.identity.epoch)
            .with_committed(true)
    }

    fn answer(&self, response: EndTxnResponse) -> Result<(), Failure> {
        check(response.error_code, None)
    }
}
