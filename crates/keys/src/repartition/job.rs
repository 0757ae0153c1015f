//! The stored form of a repartition. Every later release must read all of it.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use retopic_model::codes::repartition::{COPY_UNFINISHED, ORDER_UNKNOWN};
use retopic_model::{Acl, Finding, GroupId, Partitioner, RepartitionPhase, TopicId, TopicName, TopicSide};
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::order::Order;
use super::{Error, Result};

/// Written only under the tail's transactional id, and always before the action that it announces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Job {
    /// Tells its checkpoints from those of an earlier repartition of the same topic.
    pub id: u64,
    pub phase: RepartitionPhase,
    /// An abort has begun. It may still be refused, so the phase stays.
    pub aborting: bool,
    pub source: TopicSide,
    pub source_id: Option<TopicId>,
    pub target: TopicSide,
    pub target_id: Option<TopicId>,
    pub partitioner: Partitioner,
    pub shards: usize,
    pub grown_from: Vec<NonZeroU32>,
    pub accepts_unknown_order: bool,
    pub source_pins: Pins,
    pub target_pins: Pins,
    /// Known from the `copying` phase on.
    pub order: Option<Order>,
    /// The ACL that we add to the source. In the `copying` phase it is one that was sent and never confirmed.
    pub fence: Option<Acl>,
    /// Known from the `sealed` phase on.
    pub seam: Option<Seam>,
    /// The groups that we have given offsets on the target.
    pub moved_groups: BTreeSet<GroupId>,
}

/// Temporary configs, by key.
pub(super) type Pins = BTreeMap<String, Pin>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pin {
    pub during: String,
    /// `None` removes the override.
    pub after: Option<String>,
}

/// Where the source ended at the cutover, and where the same records end in the target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Seam {
    pub source: Vec<i64>,
    pub target: Vec<i64>,
}

/// Whose checkpoint it is. Shards share out what the scan saw; one process then follows the tail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Writer {
    Shard(usize),
    Tail,
}

/// Written in the same transaction as the records that it accounts for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Checkpoint {
    pub job: u64,
    pub pass: usize,
    /// By partition of the source: the next offset of this pass.
    pub positions: Vec<i64>,
    /// By partition of the target. A shard counts its own records, and the tail everybody's.
    pub written: Vec<Ledger>,
    /// What the target was expected to hold when this writer last read its part back.
    pub verified: Option<Vec<Ledger>>,
}

pub(super) fn ended(source: &TopicName) -> Error {
    retopic_engine::Error::Locked(format!("the repartition of `{source}` has ended meanwhile")).into()
}

impl Job {
    pub(super) fn is_open(&self) -> bool {
        self.phase < RepartitionPhase::CutOver
    }

    pub(super) fn is_handed_over(&self) -> bool {
        (RepartitionPhase::Closing..=RepartitionPhase::CutOver).contains(&self.phase)
    }

    /// Fails once a cutover or an abort has begun.
    pub(super) fn require_copying(&self) -> Result<()> {
        let source = &self.source.name;
        let command = match self.phase {
            _ if self.aborting => "abort",
            RepartitionPhase::Preparing | RepartitionPhase::Copying => return Ok(()),
            RepartitionPhase::Closing | RepartitionPhase::Sealed => "cutover",
            RepartitionPhase::CutOver | RepartitionPhase::Aborted => return Err(ended(source)),
        };
        let message = format!("`retopic repartition {command} {source}` has begun; if it has died, run it again");
        Err(retopic_engine::Error::Locked(message).into())
    }

    /// So that an order that was accepted never passes for one that was proved.
    pub(super) fn doubt(&self) -> Option<Finding> {
        let message = "with `--accept order-unknown`, a key's order is promised only within each source partition";
        self.accepts_unknown_order.then(|| Finding::warning(ORDER_UNKNOWN, message).on(&self.source.name))
    }

    pub(super) fn require_order(&self) -> Result<&Order> {
        self.order.as_ref().ok_or_else(|| self.unfinished())
    }

    pub(super) fn unfinished(&self) -> Error {
        let message = format!("the copy to `{}` is not complete and verified", self.target.name);
        Finding::error(COPY_UNFINISHED, message).on(&self.source.name).next(self.resume_advice()).into()
    }

    pub(super) fn resume_advice(&self) -> String {
        let Self { source, target, shards, .. } = self;
        let each = if *shards > 1 { format!(" --shard I/{shards}` for each shard") } else { "`".into() };
        let (source, partitions, target) = (&source.name, target.partitions, &target.name);
        let start = format!("retopic repartition start {source} --to {target} --partitions {partitions}");
        format!("Unless it is running, run `{start}{each}.")
    }
}

#[cfg(test)]
mod tests {
    use retopic_engine::{decode_record, encode_record};

    use super::super::store::key_of;
    use super::*;

    /// The file holds keys and records as version 1 wrote them. It is never edited, only added to.
    #[test]
    fn every_record_of_version_1_opens_whole() {
        let writers = [None, Some(Writer::Tail), Some(Writer::Shard(1))];
        for line in include_str!("../../tests/version-1/repartition.txt").lines() {
            let (key, text) = line.split_once(' ').unwrap();
            let written = match writers.into_iter().find(|&writer| key_of(&"orders".into(), writer) == key).unwrap() {
                None => encode_record(&decode_record::<Job>(text).unwrap()),
                Some(_) => encode_record(&decode_record::<Checkpoint>(text).unwrap()),
            };
            assert_eq!(written, text);
        }
    }
}
