//! Takes over what earlier runs left open, so that our own journal never blocks us.
//!
//! Plans are made on the cluster as it will be when those moves have finished or been cancelled. The steps that
//! see to that are then put in front.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use retopic_model::codes::plan::RESUMED;
use retopic_model::config::MIN_ISR;
use retopic_model::{
    Finding, Move, Partition, PlanStatus, Rate, Seeding, Shape, Snapshot, Step, TopicName, TopicPlan, count,
    same_brokers,
};

use crate::replay;

type MovesByTopic = BTreeMap<TopicName, Vec<Move>>;

/// The journal's open entries, as far as they bear on a plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unfinished {
    pub to_finish: MovesByTopic,
    pub to_cancel: MovesByTopic,
    /// The lowest rate at which any of those moves was throttled.
    pub rate: Option<Rate>,
    /// Topics under a temporary `min.insync.replicas`: its value, and the override that it replaced.
    pub lowered_min_isr: BTreeMap<TopicName, (usize, Option<String>)>,
    /// Groups that were to be seeded once their topic had grown.
    pub seeds: BTreeMap<TopicName, Seeding>,
    /// Topics whose mixed factors are our doing.
    pub half_changed: BTreeSet<TopicName>,
    /// Topics of runs that may still be alive. Their moves join a plan only if it lists the topic anyway.
    pub held: BTreeSet<TopicName>,
    /// The target of each open repartition, by its source.
    pub repartitions: BTreeMap<TopicName, TopicName>,
}

pub(crate) struct Adopted {
    finishing: MovesByTopic,
    cancelling: MovesByTopic,
    seeds: BTreeMap<TopicName, Seeding>,
}

impl Adopted {
    pub(crate) fn settle(snapshot: &mut Cow<Snapshot>, unfinished: &Unfinished) -> Self {
        for (name, (ours, earlier)) in &unfinished.lowered_min_isr {
            if let Some(topic) = snapshot.to_mut().topic_mut(name)
                && topic.config.get(MIN_ISR) == Some(&Some(ours.to_string()))
            {
                replay::set_override(topic, MIN_ISR, earlier.as_deref());
            }
        }
        let has_grown = |name, to| snapshot.topic(name).is_some_and(|topic| topic.partitions.len() >= to);
        let seeds = unfinished.seeds.iter().filter(|(name, seeding)| has_grown(name, seeding.to));
        Self {
            seeds: seeds.map(|(name, seeding)| (name.clone(), seeding.clone())).collect(),
            finishing: settle_each(snapshot, &unfinished.to_finish, finish),
            cancelling: settle_each(snapshot, &unfinished.to_cancel, cancel),
        }
    }

    pub(crate) fn finishes_moves(&self) -> bool {
        !self.finishing.is_empty()
    }

    /// Also winds `snapshot` back to before the moves that it finishes, so that the plan's figures count them.
    pub(crate) fn fold_into(
        &self,
        topics: &mut Vec<TopicPlan>,
        snapshot: &mut Cow<Snapshot>,
        held: &BTreeSet<TopicName>,
    ) {
        let listed = topics.len();
        for name in
            self.finishing.keys().chain(self.cancelling.keys()).chain(self.seeds.keys()).collect::<BTreeSet<_>>()
        {
            let index = match topics[..listed].binary_search_by(|topic| topic.name.cmp(name)) {
                Ok(index) => index,
                Err(_) if held.contains(name) && !self.cancelling.contains_key(name) => continue,
                Err(_) => {
                    topics.push(TopicPlan::unchanged(name, snapshot.topic(name)));
                    topics.len() - 1
                }
            };
            let (plan, Some(topic)) = (&mut topics[index], snapshot.to_mut().topic_mut(name)) else { continue };
            if plan.status == PlanStatus::Blocked {
                continue;
            }
            if let Some(moves) = self.finishing.get(name) {
                let message = format!("takes over {} from an earlier run", count(moves.len(), "move"));
                plan.findings.push(Finding::info(RESUMED, message).on(name));
                put_first(&mut plan.steps, moves);
                replay::finish_moves(topic, moves.iter().map(Move::reversed));
            }
            if let Some(seeding) = self.seeds.get(name) {
                plan.steps.insert(0, Step::SeedOffsets(seeding.clone()));
            }
            let mut as_found = topic.clone();
            if let Some(moves) = self.cancelling.get(name) {
                plan.steps.insert(0, Step::Cancel { moves: moves.clone() });
                replay::finish_moves(&mut as_found, moves.iter().cloned());
            }
            let config = plan.before.take().map(|shape| shape.config).unwrap_or_default();
            plan.before = Some(Shape { config, ..Shape::of(&as_found) });
            plan.status = PlanStatus::Change;
        }
        topics.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

/// Applies `settle` to each open move's partition, and keeps the moves for which it finds work left.
fn settle_each(
    snapshot: &mut Cow<Snapshot>,
    open: &MovesByTopic,
    settle: fn(&mut Partition, &Move) -> Option<Move>,
) -> MovesByTopic {
    let mut left = MovesByTopic::new();
    for (name, moves) in open {
        let Some(topic) = snapshot.to_mut().topic_mut(name) else { continue };
        let moves: Vec<_> =
            moves.iter().filter_map(|open| settle(topic.partition_mut(open.partition)?, open)).collect();
        if !moves.is_empty() {
            left.insert(name.clone(), moves);
        }
    }
    left
}

fn finish(partition: &mut Partition, open: &Move) -> Option<Move> {
    let rest = if partition.target() != open.to {
        return None;
    } else if partition.reassignment.is_some() {
        Move { size_bytes: partition.size_bytes, ..open.clone() }
    } else if open.elect && partition.leader != open.to.first().copied() {
        Move::of(partition, open.to.clone())
    } else {
        return None;
    };
    replay::finish_move(partition, &rest);
    Some(rest)
}

fn cancel(partition: &mut Partition, open: &Move) -> Option<Move> {
    let is_running = partition.reassignment.is_some() && partition.target() == open.to;
    // Kafka's cancel loses the order of the replicas, and a run may have died before restoring it.
    let is_out_of_order =
        same_brokers(&partition.replicas, &open.from) && ![&open.from, &open.to].contains(&&partition.replicas);
    (is_running || is_out_of_order).then(|| {
        replay::finish_move(partition, &open.reversed());
        open.clone()
    })
}

fn put_first(steps: &mut Vec<Step>, adopted: &[Move]) {
    let partitions: BTreeSet<_> = adopted.iter().map(|open| open.partition).collect();
    match steps.first_mut() {
        Some(Step::Reassign { moves, .. }) if moves.iter().all(|new| !partitions.contains(&new.partition)) => {
            moves.extend_from_slice(adopted);
            moves.sort_by_key(|each| each.partition);
        }
        _ => steps.insert(0, Step::reassign(adopted.to_vec())),
    }
}
