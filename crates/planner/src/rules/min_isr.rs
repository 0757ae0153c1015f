//! The factor against `min.insync.replicas`: no change may stop writes that work now.

use retopic_model::codes::plan::{BELOW_MIN_ISR, NO_SPARE_REPLICA, UNAVAILABLE, UNKNOWN_STATE};
use retopic_model::config::MIN_ISR;
use retopic_model::{Finding, Missing, Move, Snapshot, Step, Topic, TopicPlan};

use crate::draft::Draft;
use crate::replay;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ReplicaChange {
    None,
    /// Replicas are added or moved, and no partition ends with fewer.
    Copy,
    Cut,
}

/// The minimum that asks for a second copy wherever that still leaves a replica to spare.
pub fn usual_minimum(factor: usize) -> usize {
    if factor >= 3 { 2 } else { 1 }
}

/// Judges the state in which the draft ends, where `factor` is the lowest of any partition.
pub(crate) fn judge(draft: &mut Draft, factor: usize, change: ReplicaChange) {
    let planner = draft.planner;
    if let Some(reason) = planner.gap(&Missing::TopicConfig(draft.plan.name.clone())) {
        let message = format!("`{MIN_ISR}` cannot be read: {reason}");
        match change {
            ReplicaChange::None => {}
            ReplicaChange::Copy => draft.note_unless_accepted(Finding::error(UNKNOWN_STATE, message), None),
            ReplicaChange::Cut => draft.note(Finding::error(UNAVAILABLE, message)),
        }
        return;
    }
    let min_isr = draft.min_isr_after();
    let raises_minimum = draft.topic.is_none_or(|topic| min_isr > planner.snapshot.min_isr(topic));
    if min_isr > factor && (raises_minimum || change == ReplicaChange::Cut) {
        let message = format!("`{MIN_ISR}` would be {min_isr}, above the factor of {factor}");
        let next = format!("Give the topic a factor of at least {min_isr}, or a lower `{MIN_ISR}` under `config`.");
        draft.note(Finding::error(BELOW_MIN_ISR, message).next(next));
    } else if min_isr == factor && change == ReplicaChange::Cut {
        let message = format!("at factor {factor} with `{MIN_ISR}` {min_isr}, one broker's restart stops writes");
        draft.note_unless_accepted(Finding::error(NO_SPARE_REPLICA, message), Some(&factor.to_string()));
    }
}

/// Gives each reassignment the temporary minimum that it needs, if it needs one.
pub(crate) fn keep_writes_flowing(snapshot: &Snapshot, plan: &mut TopicPlan) {
    if plan.moves().next().is_none() {
        return;
    }
    let mut topic = snapshot.topic(&plan.name).cloned();
    for step in &mut plan.steps {
        if let (Step::Reassign { moves, temporary_min_isr }, Some(topic)) = (&mut *step, &topic) {
            *temporary_min_isr = temporary_minimum(topic, snapshot.min_isr(topic), moves);
        }
        replay::step(&mut topic, &plan.name, step);
    }
}

/// Brokers cap the minimum at the number of replicas, those still copying included. So a partition with fewer
/// replicas than the minimum takes writes until a move adds one, and then none until the copy has caught up.
fn temporary_minimum(topic: &Topic, min_isr: usize, moves: &[Move]) -> Option<usize> {
    moves
        .iter()
        .filter(|each| !each.added().is_empty())
        .filter_map(|each| topic.partition(each.partition))
        .filter(|partition| partition.replicas.len() < min_isr && partition.is_healthy())
        .map(|partition| partition.replicas.len())
        .min()
}
