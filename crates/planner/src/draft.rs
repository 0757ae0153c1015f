//! One topic's wanted changes while the rules judge them, and the order in which they become steps.

use std::collections::BTreeMap;

use retopic_model::config::{self, MIN_ISR};
use retopic_model::{
    Acceptance, Acl, Code, ConfigChange, Finding, Move, PlanStatus, Replicas, Seeding, Severity, Shape, Step, Topic,
    TopicName, TopicPlan,
};

use crate::{Planner, replay};

pub(crate) struct Draft<'a> {
    pub planner: &'a Planner<'a>,
    /// `None` where the topic does not exist.
    pub topic: Option<&'a Topic>,
    /// Holds the findings so far, and in `after` the shape that is asked for.
    pub plan: TopicPlan,
    /// The topic's own `accept:`.
    accept: &'a [Acceptance],
    /// For a new topic, its whole config.
    pub config: Vec<ConfigChange>,
    pub moves: Vec<Move>,
    /// New partitions; for a new topic, all of them.
    pub added: Vec<Replicas>,
    pub seeding: Option<Seeding>,
    pub grant: Vec<Acl>,
    pub revoke: Vec<Acl>,
    pub delete: bool,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(planner: &'a Planner<'a>, name: &TopicName, accept: &'a [Acceptance]) -> Self {
        let topic = planner.snapshot.topic(name);
        Self {
            planner,
            topic,
            plan: TopicPlan::unchanged(name, topic),
            accept,
            config: Vec::new(),
            moves: Vec::new(),
            added: Vec::new(),
            seeding: None,
            grant: Vec::new(),
            revoke: Vec::new(),
            delete: false,
        }
    }

    pub(crate) fn note(&mut self, finding: Finding) {
        self.plan.findings.push(finding.on(&self.plan.name));
    }

    /// Notes an error that the operator may take on by naming its code and `value`.
    pub(crate) fn note_unless_accepted(&mut self, finding: Finding, value: Option<&str>) {
        self.note_unless_accepted_as(finding, value, |typed| Some(typed) == value);
    }

    /// The same, where other spellings of the value count: those that `agrees` with.
    pub(crate) fn note_unless_accepted_as(
        &mut self,
        mut finding: Finding,
        value: Option<&str>,
        agrees: impl Fn(&str) -> bool,
    ) {
        let accepted = self.is_accepted(&finding.code, agrees);
        finding.accept = Some(value.map_or(finding.code.to_string(), |value| format!("{}={value}", finding.code)));
        if accepted {
            finding.severity = Severity::Warning;
            finding.next_step = None;
        }
        self.note(finding);
    }

    pub(crate) fn is_accepted(&self, code: &Code, agrees: impl Fn(&str) -> bool) -> bool {
        self.planner.options.accept.iter().chain(self.accept).any(|acceptance| {
            acceptance.code == *code
                && acceptance.value.as_deref().is_none_or(&agrees)
                && acceptance.topics.as_ref().is_none_or(|glob| glob.matches(&self.plan.name))
        })
    }

    pub(crate) fn is_blocked(&self) -> bool {
        self.plan.findings.iter().any(Finding::is_error)
    }

    /// The value in force for `key` once the config changes are made.
    pub(crate) fn effective_after(&self, key: &str) -> Option<&str> {
        let snapshot = &self.planner.snapshot;
        match (self.config.iter().find(|change| change.key == key), self.topic) {
            (Some(ConfigChange { to: Some(value), .. }), _) => Some(value),
            (Some(_), _) | (None, None) => snapshot.inherited(key),
            (None, Some(topic)) => snapshot.effective(topic, key),
        }
    }

    pub(crate) fn min_isr_after(&self) -> usize {
        config::min_isr(self.effective_after(MIN_ISR))
    }

    pub(crate) fn into_plan(mut self) -> TopicPlan {
        let side = |pick: fn(&ConfigChange) -> &Option<String>| -> BTreeMap<_, _> {
            self.config.iter().map(|change| (change.key.clone(), pick(change).clone())).collect()
        };
        let (config_before, config_after) = (side(|change| &change.from), side(|change| &change.to));
        let blocked = self.is_blocked();
        let steps = self.steps();
        let mut plan = self.plan;
        if blocked {
            plan.status = PlanStatus::Blocked;
        } else if !steps.is_empty() {
            plan.status = PlanStatus::Change;
            plan.steps = steps;
            plan.after = replay::topic_after(&self.planner.snapshot, &plan).as_ref().map(Shape::of);
        }
        for (shape, config) in [(&mut plan.before, config_before), (&mut plan.after, config_after)] {
            if let Some(shape) = shape {
                shape.config = config;
            }
        }
        plan
    }

    /// The factor rises before the minimum ISR and falls after it. Partitions are added after the moves, so they
    /// are born at the final factor. Grants come before revocations, so that a client never lacks both.
    fn steps(&mut self) -> Vec<Step> {
        use std::mem::take;
        let mut steps = Vec::new();
        match self.topic {
            None if self.added.is_empty() => {}
            None => {
                let config = self.config.iter().filter_map(|change| Some((change.key.clone(), change.to.clone()?)));
                steps.push(Step::Create { assignment: take(&mut self.added), config: config.collect() });
            }
            Some(topic) => {
                let waits_for_moves =
                    !self.moves.is_empty() && self.min_isr_after() > self.planner.snapshot.min_isr(topic);
                let (late, early): (Vec<_>, Vec<_>) =
                    take(&mut self.config).into_iter().partition(|change| waits_for_moves && change.key == MIN_ISR);
                let (moves, assignment) = (take(&mut self.moves), take(&mut self.added));
                steps.extend((!early.is_empty()).then_some(Step::SetConfig { changes: early }));
                steps.extend((!moves.is_empty()).then_some(Step::reassign(moves)));
                steps.extend((!late.is_empty()).then_some(Step::SetConfig { changes: late }));
                let from = topic.partitions.len();
                steps.extend((!assignment.is_empty()).then_some(Step::AddPartitions { from, assignment }));
                steps.extend(self.seeding.take().map(Step::SeedOffsets));
            }
        }
        steps.extend((!self.grant.is_empty()).then_some(Step::Grant { acls: take(&mut self.grant) }));
        steps.extend((!self.revoke.is_empty()).then_some(Step::Revoke { acls: take(&mut self.revoke) }));
        steps.extend(self.delete.then_some(Step::Delete));
        steps
    }
}
