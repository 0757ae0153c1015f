//! Moves a topic's records to a topic with another partition count: in key order, and exactly once.
//!
//! [`start`] pins the source's retention, scans it for its order (`survey`, `order`), and creates the target. Shards
//! then copy what the scan saw (`shard`), one process follows what came later (`tail`), and [`cutover`] seals the copy
//! and moves the consumer groups. Every write of records goes through `copier`, and is read back against a `ledger`.
//!
//! All state is in the cluster (`job`, `store`). Each writer has a transactional id of its own, which fences its
//! predecessor, and commits its checkpoint together with its records.

mod abort;
mod acls;
mod admin;
mod boundaries;
mod census;
mod compare;
mod copier;
mod cutover;
mod doubts;
mod feed;
mod fence;
mod groups;
mod growths;
mod in_place;
mod job;
mod ledger;
mod order;
mod pins;
mod preview;
mod read_back;
mod router;
mod session;
mod shard;
mod start;
mod status;
mod store;
mod survey;
mod tail;
mod take_back;
#[cfg(test)]
mod tests;
mod time_limit;
mod topics;

use std::num::NonZeroU32;

pub use abort::abort;
pub use compare::compare;
pub use cutover::{Cutover, cutover};
pub use in_place::{InPlace, grow_in_place};
use retopic_model::{Finding, Plan, RepartitionPlan, RepartitionReport, TopicName, TopicPartition};
pub use session::Session;
pub use start::{Shard, Start, plan, start};
pub use status::status;

use crate::extent;

/// A checkpoint grows with both counts, and must fit one record.
const MAX_PARTITIONS: usize = 5000;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    CouldNotRun(retopic_engine::Error),
    /// Going on would be wrong. Whatever was committed stays, and the same command resumes.
    Stopped(Box<Finding>),
}

/// What the operator is asked before a write.
pub enum Question<'a> {
    Start(&'a RepartitionPlan),
    /// To resume a copy, or to join one as a shard.
    Resume(&'a RepartitionReport),
    /// Whether the producers have stopped.
    Cutover(&'a RepartitionReport),
    /// Whether to move groups that would read records twice.
    Replay(&'a RepartitionReport),
    Abort(&'a RepartitionReport),
    /// Whether the producers are paused.
    Grow(&'a Plan),
}

/// Refuses with an error.
pub type Confirm<'a> = &'a dyn Fn(Question<'_>) -> retopic_engine::Result<()>;

impl From<retopic_engine::Error> for Error {
    fn from(error: retopic_engine::Error) -> Self {
        Self::CouldNotRun(error)
    }
}

impl From<retopic_kafka::Error> for Error {
    fn from(error: retopic_kafka::Error) -> Self {
        Self::CouldNotRun(error.into())
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self::Stopped(Box::new(finding))
    }
}

fn usage(message: impl Into<String>) -> Error {
    retopic_engine::Error::Usage(message.into()).into()
}

fn partition_of(topic: &TopicName, index: usize) -> TopicPartition {
    TopicPartition::new(topic, extent::partition_at(index))
}

/// Every topic has a partition.
fn nonzero(partitions: usize) -> NonZeroU32 {
    NonZeroU32::new(partitions as u32).unwrap_or(NonZeroU32::MIN)
}
