//! Holds a plan that was made earlier against the cluster as it is now.

use std::collections::HashMap;

use retopic_model::codes::plan::{RESUMED, STALE_PLAN, UNAVAILABLE};
use retopic_model::{
    Acceptance, Finding, Missing, Move, Plan, PlanStatus, Replicas, Shape, Step, Topic, TopicPlan, WriteKind,
};

use crate::draft::Draft;
use crate::rules::acls::AclIndex;
use crate::rules::{replicas, seeding};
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
                // Groups come and go, so those to seed are looked up again.
                let best_effort = saved.seeding().is_some_and(|seeding| seeding.best_effort);
                let seeding = match &rest {
                    Step::AddPartitions { from, assignment } if self.snapshot.groups.is_some() => {
                        seeding::of(self, &saved.name, *from, from + assignment.len(), best_effort)
                    }
                    Step::AddPartitions { .. } => saved.seeding().cloned(),
                    _ => None,
                };
                steps.push(rest);
                steps.extend(seeding.map(Step::SeedOffsets));
            }
        }
        if steps.is_empty() {
            return Ok(TopicPlan::unchanged(&saved.name, present));
        }
        let is_risky = |step: &Step| matches!(step, Step::SetConfig { .. } | Step::AddPartitions { .. } | Step::Delete);
        if saved.assumes_empty && steps.iter().any(is_risky) && present.is_some_and(Topic::may_hold_records) {
            return Err("the topic was empty, and now holds records".into());
        }
        let before = present.map(|topic| Shape {
            config: saved.before.iter().flat_map(|shape| shape.config.clone()).collect(),
            ..Shape::of(topic)
        });
        let findings = saved.findings.iter().filter(|finding| finding.code != RESUMED).cloned().collect();
        let mut plan = TopicPlan { before, steps, findings, ..TopicPlan::unchanged(&saved.name, present) };
        (plan.status, plan.after, plan.assumes_empty) = (PlanStatus::Change, saved.after.clone(), saved.assumes_empty);
        if let Some(topic) = present {
            self.require_still_steady(&mut plan, topic);
        }
        Ok(plan)
    }

    /// What was accepted when the plan was made stays accepted. Mixed factors are those of a half-applied plan.
    fn require_still_steady(&self, plan: &mut TopicPlan, topic: &Topic) {
        if !plan.steps.iter().any(|step| matches!(step, Step::Reassign { .. } | Step::AddPartitions { .. })) {
            return;
        }
        let accepted = plan.findings.iter().filter_map(|finding| finding.accept.as_deref());
        let accepted: Vec<Acceptance> =
            accepted.chain(["mixed-replication"]).filter_map(|text| text.parse().ok()).collect();
        let mut draft = Draft::new(self, &topic.name, &accepted);
        replicas::require_steady(&mut draft, topic);
        for finding in draft.plan.findings.into_iter().filter(Finding::is_error) {
            plan.block(finding);
        }
    }
}
