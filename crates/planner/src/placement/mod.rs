//! Chooses brokers: for new topics, new partitions, factor changes, drains and rebalancing.
//!
//! Every partition that changes ends up:
//!
//! - with copies only on brokers that are live, not cordoned and not excluded, and on no cordoned broker at all;
//! - on as many racks as its factor and the cluster allow, as evenly as the racks' sizes allow;
//! - within the disk limit at the peak, which is before any source is freed.
//!
//! Among such layouts it prefers, in order: the fewest copies, the present preferred leader, even bytes per broker,
//! even replicas of the topic, even replica counts, even leaders. A hash breaks ties, so input order never matters.
//!
//! A `Layout` holds the load. `choose` finds the best brokers for one partition given all the others, and `batch`
//! applies it to many, largest first. `level` moves replicas from full brokers to empty ones, and `leaders` reorders.
//! The weak case is unequal racks: with as many replicas as racks, the smallest rack's brokers carry more than the
//! others, and nothing can be done about it.

mod band;
mod batch;
mod brokers;
mod choose;
mod disks;
mod layout;
mod leaders;
mod level;
mod rebalance;
mod refusal;
mod shelves;
mod trade;

use std::collections::BTreeSet;

use itertools::Itertools;
use retopic_model::{BrokerId, Finding, Move, Replicas, Snapshot, TopicName};

use batch::Job;
use brokers::Brokers;
use layout::Layout;
pub use rebalance::{Goal, Rebalanced, rebalance};

/// Signed, and wide enough that no sum of sizes from an edited snapshot overflows.
type Bytes = i128;

#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// These keep the replicas that they have, and receive none.
    pub excluded: BTreeSet<BrokerId>,
    pub max_disk_percent: u8,
}

impl Default for Limits {
    fn default() -> Self {
        Self { excluded: BTreeSet::new(), max_disk_percent: 85 }
    }
}

/// The totals that a topic should have. It is created if the snapshot lacks it.
#[derive(Clone, Debug, PartialEq)]
pub struct Demand {
    pub topic: TopicName,
    pub partitions: usize,
    pub factor: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placed {
    /// For the partitions whose factor changes, by id.
    pub moves: Vec<Move>,
    /// The new partitions.
    pub added: Vec<Replicas>,
}

/// Places the whole batch at once, and answers each demand in order. A refused demand leaves no load behind.
pub fn place(snapshot: &Snapshot, limits: &Limits, demands: &[Demand]) -> Vec<Result<Placed, Finding>> {
    let mut answers = vec![Ok(Placed::default()); demands.len()];
    if demands.is_empty() {
        return answers;
    }
    let brokers = Brokers::new(snapshot, limits, &BTreeSet::new());
    let mut layout = Layout::new(snapshot, &brokers, limits);
    let (mut jobs, mut positions) = (Vec::new(), Vec::new());
    for (position, demand) in demands.iter().enumerate().sorted_by_key(|(_, demand)| &demand.topic) {
        let present = snapshot.topic(&demand.topic).map_or(&[][..], |topic| &topic.partitions);
        let differs = |index: &usize| present.get(*index).is_none_or(|it| it.target().len() != demand.factor);
        let mut changing = (0..demand.partitions.max(present.len())).filter(differs).peekable();
        if changing.peek().is_none() {
            continue;
        }
        if let Some(finding) = refusal::mixed_racks(&brokers).or_else(|| refusal::factor(&brokers, demand.factor)) {
            answers[position] = Err(finding.on(&demand.topic));
            continue;
        }
        let topic = layout.open(&demand.topic, present, demand.partitions);
        let first = layout.rows_of(topic).start;
        jobs.push(Job { topic, factors: changing.map(|index| (first + index, demand.factor)).collect() });
        positions.push(position);
    }
    let outcomes = batch::run(&mut layout, &jobs);
    for ((job, outcome), position) in jobs.iter().zip(outcomes).zip(positions) {
        answers[position] = outcome.map(|()| Placed { moves: job.moves(&layout), added: job.new_partitions(&layout) });
    }
    answers
}

/// The brokers that may receive a copy.
pub(crate) fn usable_brokers(snapshot: &Snapshot, limits: &Limits, draining: &[BrokerId]) -> Vec<BrokerId> {
    let brokers = Brokers::new(snapshot, limits, &draining.iter().copied().collect());
    brokers.usable().map(|broker| brokers.id(broker)).collect()
}

/// The spread over racks that placement keeps, for judging replicas that somebody else placed.
pub(crate) struct RackRules<'a>(Brokers<'a>);

impl<'a> RackRules<'a> {
    /// Refuses racked beside rackless brokers.
    pub(crate) fn new(snapshot: &'a Snapshot, limits: &Limits) -> Result<Self, Finding> {
        let brokers = Brokers::new(snapshot, limits, &BTreeSet::new());
        refusal::mixed_racks(&brokers).map_or(Ok(Self(brokers)), Err)
    }

    pub(crate) fn allow(&self, replicas: &[BrokerId]) -> bool {
        self.0.is_spread(&self.0.seats(replicas))
    }
}
