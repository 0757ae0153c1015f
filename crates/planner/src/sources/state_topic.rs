//! No manifest manages retopic's own topic, so `rebalance` keeps it fit for the brokers that there are.

use retopic_model::codes::placement::TOO_FEW_BROKERS;
use retopic_model::config::MIN_ISR;
use retopic_model::{
    BrokerId, ConfigChange, Move, Partition, PlanStatus, Replicas, Snapshot, Topic, TopicPlan, same_brokers, without,
};

use super::moves::take_moves;
use crate::Planner;
use crate::draft::Draft;
use crate::placement::{self, Demand, Goal, Limits, RackRules};
use crate::rules::min_isr::usual_minimum;

/// Three replicas, or as many as there are brokers to hold them.
pub fn state_topic_factor(snapshot: &Snapshot, limits: &Limits) -> usize {
    placement::usable_brokers(snapshot, limits, &[]).len().clamp(1, 3)
}

impl Planner<'_> {
    /// The journal is slow while its topic moves, so evenness alone is no reason to move it.
    pub(super) fn state_topic_needs_repair(&self, topic: &Topic, goal: &Goal) -> bool {
        let breaks = |rules: RackRules| topic.partitions.iter().any(|each| !rules.allow(&each.target()));
        matches!(goal, Goal::Even { .. }) && RackRules::new(&self.snapshot, &self.options.limits).is_ok_and(breaks)
    }

    /// Puts a change of the state topic's factor among `topics`, where the goal calls for one.
    pub(super) fn fit_state_topic(&self, goal: &Goal, topics: &mut Vec<TopicPlan>) {
        let name = &self.options.state_topic;
        let Some(topic) = self.snapshot.topic(name).filter(|_| self.options.selection.includes(name)) else { return };
        let (snapshot, limits) = (&self.snapshot, &self.options.limits);
        let plan = match goal {
            Goal::Even { max_bytes: None, .. } => self.raised(topic, state_topic_factor(snapshot, limits)),
            Goal::Drain(_) => self.cut(topic, &placement::usable_brokers(snapshot, limits, &self.drain), topics),
            _ => None,
        };
        match (plan, topics.binary_search_by(|planned| planned.name.cmp(name))) {
            (Some(plan), Ok(index)) => topics[index] = plan,
            (Some(plan), Err(index)) => topics.insert(index, plan),
            (None, _) => {}
        }
    }

    fn raised(&self, topic: &Topic, factor: usize) -> Option<TopicPlan> {
        let (lowest, highest) = topic.factors();
        if lowest >= factor || highest > factor {
            return None;
        }
        let demand = Demand { topic: topic.name.clone(), partitions: topic.partitions.len(), factor };
        let placed = placement::place(&self.snapshot, &self.options.limits, &[demand]).pop()?.ok()?;
        Some(self.with_factor(topic, factor, placed.moves)).filter(|plan| plan.status == PlanStatus::Change)
    }

    /// Gives up a replica only where that is all that keeps the brokers from being emptied.
    fn cut(&self, topic: &Topic, left: &[BrokerId], drain: &[TopicPlan]) -> Option<TopicPlan> {
        let lacks_brokers = |plan: &&TopicPlan| plan.findings.iter().any(|finding| finding.code == TOO_FEW_BROKERS);
        let refused = drain.iter().filter(lacks_brokers).find(|plan| plan.name == topic.name)?;
        if left.is_empty() {
            return None;
        }
        if drain.iter().any(|plan| plan.status == PlanStatus::Blocked && plan.name != topic.name) {
            let mut waiting = refused.clone();
            for finding in &mut waiting.findings {
                finding.next_step = Some("The drain lowers this topic's factor once no other topic is blocked.".into());
            }
            return Some(waiting);
        }
        let onto_all_left = |partition: &Partition| {
            let now = partition.target();
            let to: Replicas = now.iter().copied().filter(|id| left.contains(id)).chain(without(left, &now)).collect();
            (!same_brokers(&now, &to)).then(|| Move::of(partition, to))
        };
        Some(self.with_factor(topic, left.len(), topic.partitions.iter().filter_map(onto_all_left).collect()))
    }

    fn with_factor(&self, topic: &Topic, factor: usize, moves: Vec<Move>) -> TopicPlan {
        let mut draft = Draft::new(self, &topic.name, &[]);
        let min_isr = usual_minimum(factor);
        if self.snapshot.min_isr(topic) != min_isr {
            let from = topic.config.get(MIN_ISR).cloned().flatten();
            draft.config.push(ConfigChange { key: MIN_ISR.into(), from, to: Some(min_isr.to_string()) });
        }
        take_moves(&mut draft, topic, moves);
        let mut plan = draft.into_plan();
        self.vet(std::slice::from_mut(&mut plan));
        plan
    }
}
