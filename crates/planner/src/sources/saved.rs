//! Holds a plan that was made earlier against the cluster as it is now.

use std::collections::HashMap;

use retopic_model::codes::plan::{MIXED_REPLICATION, RESUMED, STALE_PLAN, UNAVAILABLE, UNSEEDED_GROUPS};
use retopic_model::{
    Acceptance, Finding, Missing, Move, Plan, PlanStatus, Replicas, Seeding, Shape, Step, Topic, TopicPlan, WriteKind,
};

use super::moves::take_moves;
use crate::draft::Draft;
use crate::rules::acls::AclIndex;
use crate::rules::{self, configs, deletion, growth, replicas};
use crate::{Planner, remaining, replay};

impl Planner<'_> {
    /// What is left to do of `plan`. An error says what has changed since, which sizes and leaders never do.
    pub fn saved(mut self, plan: &Plan) -> Result<Plan, Vec<Finding>> {
        if plan.cluster_id != self.snapshot.cluster_id {
            let message =
                format!("the plan is for cluster {}, but this is {}", plan.cluster_id, self.snapshot.cluster_id);
            return Err(vec![Finding::error(STALE_PLAN, message)]);
        }
        self.drain.clone_from(&plan.drain);
        let acls = AclIndex::new(&self.snapshot, &[]);
        let (mut topics, mut stale) = (Vec::new(), Vec::new());
        for saved in plan.topics.iter().filter(|saved| self.options.selection.includes(&saved.name)) {
            match self.remainder(saved, &acls) {
                Ok(topic) => topics.push(topic),
                Err(change) => {
                    stale.push(Finding::error(STALE_PLAN, format!("{}: {change}", saved.name)).on(&saved.name))
                }
            }
        }
        if !stale.is_empty() {
            return Err(stale);
        }
        topics.sort_by(|a, b| a.name.cmp(&b.name));
        self.vet(&mut topics);
        let kept = plan.findings.iter().filter(|finding| !crate::load::is_warning(finding));
        Ok(self.finish(topics, kept.cloned().collect()))
    }

    fn remainder(&self, saved: &TopicPlan, acls: &AclIndex) -> Result<TopicPlan, String> {
        if saved.status != PlanStatus::Change {
            return Ok(TopicPlan { steps: Vec::new(), ..saved.clone() });
        }
        let present = self.snapshot.topic(&saved.name);
        if let Some(reason) = self.gap(&Missing::Topic(saved.name.clone())) {
            return Err(format!("the topic cannot be read: {reason}"));
        }
        let touches = |kind| saved.steps.iter().any(|step| step.kind() == kind);
        let unreadable = [
            (WriteKind::AlterAcls, Missing::Acls),
            (WriteKind::AlterConfigs, Missing::TopicConfig(saved.name.clone())),
        ];
        if let Some(reason) = unreadable.iter().find_map(|(kind, missing)| self.gap(missing).filter(|_| touches(*kind)))
        {
            let mut plan = saved.clone();
            plan.block(Finding::error(UNAVAILABLE, reason).on(&saved.name));
            return Ok(plan);
        }
        if present.is_some_and(|topic| saved.topic_id.is_some() && topic.id != saved.topic_id) {
            return Err("the topic was deleted and created again".into());
        }
        let last_targets: HashMap<_, _> = saved.moves().map(|each| (each.partition, &each.to)).collect();
        let (mut topic, mut steps) = (present.cloned(), Vec::new());
        for step in &saved.steps {
            if let (Step::Cancel { moves }, Some(topic)) = (step, present)
                && let Some(ended) = moves
                    .iter()
                    .find(|each| topic.partition(each.partition).is_some_and(|found| found.target() != each.from))
            {
                return Err(format!("the move of partition {} has ended", ended.partition));
            }
            let mut step = step.clone();
            if let (Step::Reassign { moves, .. }, Some(topic)) = (&mut step, &topic) {
                // A later step may have taken the partition further already.
                let is_past = |each: &Move, now: Replicas| {
                    now != each.to && now != each.from && now == *last_targets[&each.partition]
                };
                moves
                    .retain(|each| !topic.partition(each.partition).is_some_and(|found| is_past(each, found.target())));
            }
            if let Some(rest) = remaining(&step, topic.as_ref(), &|acl| acls.exists(acl))? {
                replay::step(&mut topic, &saved.name, &rest);
                steps.push(rest);
            }
        }
        if steps.is_empty() {
            return Ok(TopicPlan::unchanged(&saved.name, present));
        }
        let is_endangered = |topic: &Topic| {
            topic.may_hold_records() && steps.iter().any(|step| rules::endangers_records(&self.snapshot, topic, step))
        };
        if saved.assumes_empty && present.is_some_and(is_endangered) {
            return Err("the topic was empty, and now holds records".into());
        }
        let before = present.map(|topic| Shape {
            config: saved.before.iter().flat_map(|shape| shape.config.clone()).collect(),
            ..Shape::of(topic)
        });
        let findings = saved.findings.iter().filter(|finding| finding.code != RESUMED).cloned().collect();
        let mut plan = TopicPlan {
            before,
            steps,
            findings,
            grows_with: saved.grows_with.clone(),
            ..TopicPlan::unchanged(&saved.name, present)
        };
        (plan.status, plan.after, plan.assumes_empty) = (PlanStatus::Change, saved.after.clone(), saved.assumes_empty);
        if let Some(topic) = present {
            self.judge_again(&mut plan, topic, saved.seeding());
        }
        Ok(plan)
    }

    /// Puts what is left through the rules that depend on the cluster. What was accepted stays accepted, and mixed
    /// factors are those of a half-applied plan.
    fn judge_again(&self, plan: &mut TopicPlan, topic: &Topic, seeding: Option<&Seeding>) {
        let unseeded =
            seeding.filter(|seeding| seeding.best_effort).map(|seeding| format!("{UNSEEDED_GROUPS}={}", seeding.to));
        let accepted = plan
            .findings
            .iter()
            .filter_map(|finding| finding.accept.clone())
            .chain(unseeded)
            .chain([MIXED_REPLICATION.to_string()]);
        let accepted: Vec<Acceptance> = accepted.filter_map(|text| text.parse().ok()).collect();
        let mut draft = Draft::new(self, &topic.name, &accepted);
        for step in &plan.steps {
            if let Step::SetConfig { changes } = step {
                draft.config.extend_from_slice(changes);
            }
        }
        configs::judge(&mut draft, topic);
        take_moves(&mut draft, topic, plan.moves().cloned().collect());
        for step in &plan.steps {
            match step {
                Step::AddPartitions { from, assignment } => {
                    if draft.moves.is_empty() {
                        replicas::require_steady(&mut draft, topic);
                    }
                    growth::judge_effects(&mut draft, topic, from + assignment.len());
                }
                Step::Delete => deletion::judge_losses(&mut draft, topic),
                _ => {}
            }
        }
        // Groups come and go, so those to seed are the present ones, where they can be seen.
        let seeding = match seeding.filter(|_| self.snapshot.groups.is_none()) {
            Some(saved) => {
                Some(Seeding { best_effort: draft.seeding.is_some_and(|now| now.best_effort), ..saved.clone() })
            }
            None => draft.seeding,
        };
        if let Some((growth, seeding)) =
            plan.steps.iter().position(|step| matches!(step, Step::AddPartitions { .. })).zip(seeding)
        {
            plan.steps.insert(growth + 1, Step::SeedOffsets(seeding));
        }
        plan.assumes_empty |= draft.plan.assumes_empty;
        for finding in draft.plan.findings.into_iter().filter(Finding::is_error) {
            plan.block(finding);
        }
    }
}
