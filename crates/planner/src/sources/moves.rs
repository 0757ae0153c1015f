//! Plans that only move replicas: a reassignment file, a rebalance, a drain.

use std::collections::BTreeMap;

use retopic_model::codes::input::BAD_DOCUMENT;
use retopic_model::codes::plan::{DRAINED, MIXED_REPLICATION, UNAVAILABLE, UNHEALTHY_REPLICAS};
use retopic_model::{
    Finding, Missing, Move, Partition, Plan, Replicas, Shape, Snapshot, Topic, TopicName, TopicPartition, TopicPlan,
    count, few, named,
};

use super::selection::{MissingTopics, unknown_broker, unmatched_patterns};
use crate::Planner;
use crate::draft::Draft;
use crate::placement::{self, Goal};
use crate::rules::min_isr::{self, ReplicaChange};
use crate::rules::replicas;

impl Planner<'_> {
    /// The plan that gives each partition exactly the listed replicas.
    pub fn reassignment(self, targets: &[(TopicPartition, Replicas)]) -> Result<Plan, Vec<Finding>> {
        let selection = &self.options.selection;
        let mut mistakes = unmatched_patterns(selection, targets.iter().map(|(at, _)| &at.topic));
        let mut missing = MissingTopics::new(&self.snapshot);
        let mut wanted = BTreeMap::<&TopicName, Vec<Move>>::new();
        for (at, replicas) in targets.iter().filter(|(at, _)| selection.includes(&at.topic)) {
            let is_new_topic = !wanted.contains_key(&at.topic);
            let moves = wanted.entry(&at.topic).or_default();
            let unknown = replicas.iter().filter_map(|&id| unknown_broker(&self.snapshot, id));
            mistakes
                .extend(unknown.map(|finding| Finding { message: format!("{at}: {}", finding.message), ..finding }));
            match (self.snapshot.topic(&at.topic), self.snapshot.partition(at)) {
                (None, _) => mistakes.extend(is_new_topic.then(|| missing.report(&at.topic))),
                (Some(_), None) => mistakes.push(Finding::error(BAD_DOCUMENT, format!("there is no partition {at}"))),
                (_, Some(partition)) if partition.target() == *replicas && partition.reassignment.is_none() => {}
                (_, Some(partition)) => moves.push(Move::of(partition, replicas.clone())),
            }
        }
        if !mistakes.is_empty() {
            return Err(mistakes);
        }
        let mut topics: Vec<_> = wanted.into_iter().map(|(name, moves)| self.moving(name, Ok(moves))).collect();
        self.vet(&mut topics);
        Ok(self.finish(topics, Vec::new()))
    }

    /// The plan that does nothing but finish or cancel what earlier runs left open.
    pub fn leftovers(self) -> Plan {
        let blind = self.gap(&Missing::Reassignments).map(|reason| Finding::error(UNAVAILABLE, reason));
        self.finish(Vec::new(), blind.into_iter().collect())
    }

    pub fn rebalance(mut self, goal: &Goal) -> Result<Plan, Vec<Finding>> {
        if let Goal::Drain(brokers) = goal {
            self.drain = brokers.iter().copied().collect();
        }
        let (snapshot, options) = (&*self.snapshot, self.options);
        let mut mistakes = unmatched_patterns(&options.selection, snapshot.topics.iter().map(|topic| &topic.name));
        mistakes.extend(self.drain.iter().filter_map(|&id| unknown_broker(snapshot, id)));
        if !mistakes.is_empty() {
            return Err(mistakes);
        }
        let draining = !self.drain.is_empty();
        let in_scope = |topic: &Topic| {
            let on_drained =
                || topic.partitions.iter().any(|each| each.target().iter().any(|id| self.drain.contains(id)));
            let may_move = || topic.name != options.state_topic || self.state_topic_needs_repair(topic, goal);
            options.selection.includes(&topic.name) && if draining { on_drained() } else { may_move() }
        };
        let mut unsteady: BTreeMap<&TopicName, TopicPlan> = BTreeMap::new();
        for topic in snapshot.topics.iter().filter(|topic| in_scope(topic)) {
            let mut draft = Draft::new(&self, &topic.name, &[]);
            replicas::require_steady(&mut draft, topic);
            if draft.is_blocked() {
                unsteady.insert(&topic.name, draft.into_plan());
            }
        }
        let movable = |topic: &Topic| in_scope(topic) && !unsteady.contains_key(&topic.name);
        let rebalanced = placement::rebalance(snapshot, &options.limits, goal, &movable);
        let mut findings = rebalanced.findings;
        let placed = rebalanced.topics.into_iter().filter(|(name, _)| !unsteady.contains_key(name));
        let mut topics: Vec<_> = placed.map(|(name, moves)| self.moving(&name, moves)).collect();
        if draining {
            topics.extend(unsteady.into_values());
            topics.sort_by(|a, b| a.name.cmp(&b.name));
        } else if !unsteady.is_empty() {
            let message = format!("left alone as out of sync, moving or of mixed factor: {}", few(unsteady.keys()));
            findings.push(Finding::warning(UNHEALTHY_REPLICAS, message).next("`retopic health` has the details."));
        }
        self.vet(&mut topics);
        self.fit_state_topic(goal, &mut topics);
        Ok(self.finish(topics, findings))
    }

    fn moving(&self, name: &TopicName, moves: Result<Vec<Move>, Finding>) -> TopicPlan {
        let mut draft = Draft::new(self, name, &[]);
        match (moves, draft.topic) {
            (Ok(moves), Some(topic)) => take_moves(&mut draft, topic, moves),
            (Err(finding), _) => draft.note(finding),
            (Ok(_), None) => {}
        }
        draft.into_plan()
    }
}

/// Judges moves that were chosen elsewhere, together with any config changes that the draft already has.
pub(crate) fn take_moves(draft: &mut Draft, topic: &Topic, mut moves: Vec<Move>) {
    moves.sort_by_key(|each| each.partition);
    let factor_after = |partition: &Partition| match moves.binary_search_by_key(&partition.id, |each| each.partition) {
        Ok(index) => moves[index].to.len(),
        Err(_) => partition.target().len(),
    };
    let factors = topic.partitions.iter().map(factor_after);
    let (lowest, highest) = (factors.clone().min().unwrap_or(0), factors.max().unwrap_or(0));
    let cut_to = moves.iter().filter(|each| each.to.len() < each.from.len()).map(|each| each.to.len()).min();
    let change = match cut_to {
        Some(_) => ReplicaChange::Cut,
        None if moves.iter().any(|each| !each.added().is_empty()) => ReplicaChange::Copy,
        None => ReplicaChange::None,
    };
    min_isr::judge(draft, cut_to.unwrap_or(lowest), change);
    if moves.is_empty() {
        return;
    }
    replicas::require_steady(draft, topic);
    if lowest != highest && !topic.has_mixed_factors() {
        let message = format!("the moves would leave factors from {lowest} to {highest}");
        draft.note_unless_accepted(
            Finding::error(MIXED_REPLICATION, message).next("Give every partition the same factor."),
            None,
        );
    }
    draft.plan.after = Some(Shape::new(topic.partitions.len(), (lowest, highest)));
    draft.moves = moves;
}

/// Says of each drained broker whether it can be switched off, given every topic as it was read after the run.
pub fn drain_verdicts(snapshot: &Snapshot, plan: &Plan) -> Vec<Finding> {
    let verdict = |broker| {
        let held = |topic: &Topic| topic.partitions.iter().filter(|each| each.replicas.contains(broker)).count();
        let left: Vec<_> = snapshot.topics.iter().filter(|topic| held(topic) > 0).collect();
        if left.is_empty() {
            let message = format!(
                "broker {broker} holds no replica of any topic that this principal can see, and can be switched off"
            );
            return Finding::info(DRAINED, message);
        }
        let replicas = count(left.iter().map(|topic| held(topic)).sum(), "replica");
        let topics = named("topic", left.iter().map(|topic| &topic.name));
        Finding::error(DRAINED, format!("do not switch off broker {broker}: it still holds {replicas} of {topics}"))
    };
    plan.drain.iter().map(verdict).collect()
}
