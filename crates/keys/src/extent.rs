//! The offsets that a topic's partitions span.

use std::ops::Range;

use retopic_kafka::{Client, Error, OffsetKind};
use retopic_model::codes::keys::OPEN_TRANSACTION;
use retopic_model::{Finding, PartitionId, Topic, TopicPartition, named};

pub(crate) struct Extent {
    pub at: TopicPartition,
    /// From the log's start to the last stable offset.
    pub committed: Range<i64>,
    pub high_watermark: i64,
}

pub(crate) fn partitions(topic: &Topic) -> Vec<TopicPartition> {
    topic.partitions.iter().map(|partition| TopicPartition::new(&topic.name, partition.id)).collect()
}

/// By partition.
pub(crate) async fn read(client: &Client, topic: &Topic) -> Result<Vec<Extent>, Error> {
    let partitions = partitions(topic);
    // In this order, a partition that is only being written to does not seem to have an open transaction.
    let high_watermarks = client.offsets(&partitions, OffsetKind::Latest).await;
    let (starts, ends) = futures::join!(
        client.offsets(&partitions, OffsetKind::Earliest),
        client.offsets(&partitions, OffsetKind::LastStable)
    );
    itertools::izip!(partitions, starts, ends, high_watermarks)
        .map(|(at, start, end, high)| Ok(Extent { at, committed: start?..end?, high_watermark: high? }))
        .collect()
}

/// The number of offsets in a range.
pub(crate) fn span(offsets: &Range<i64>) -> u64 {
    offsets.end.saturating_sub(offsets.start).try_into().unwrap_or(0)
}

/// A partition's place in a list by partition.
pub(crate) fn index(partition: PartitionId) -> usize {
    partition.0.unsigned_abs() as usize
}

pub(crate) fn partition_at(index: usize) -> PartitionId {
    PartitionId(index.try_into().unwrap_or(i32::MAX))
}

pub(crate) fn open_transactions(extents: &[Extent]) -> Option<Finding> {
    let held = extents.iter().filter(|extent| extent.committed.end < extent.high_watermark);
    let held: Vec<_> = held.map(|extent| extent.at.partition).collect();
    let message = || format!("records behind an open transaction were not read in {}", named("partition", &held));
    (!held.is_empty()).then(|| Finding::info(OPEN_TRANSACTION, message()))
}
