//! The plan that takes a cluster to its manifest.

use retopic_model::codes::plan::{INTERNAL_TOPIC, MIXED_REPLICATION, MOVE_IN_PROGRESS, NO_RACKS, UNAVAILABLE};
use retopic_model::{
    ConfigChange, Finding, Manifest, Missing, Plan, Presence, Severity, Shape, Topic, TopicPlan, TopicSpec,
};

use super::selection;
use crate::draft::Draft;
use crate::placement::{self, Demand};
use crate::rules::acls::AclIndex;
use crate::rules::min_isr::ReplicaChange;
use crate::rules::{configs, deletion, growth, min_isr, partners, replicas};
use crate::{Planner, lint};

impl Planner<'_> {
    /// `specs` come from [`selection::resolve`]. An error is a mistake in the manifest.
    pub fn manifest(self, manifest: &Manifest, specs: &[TopicSpec]) -> Result<Plan, Vec<Finding>> {
        let mistakes = selection::mistakes(specs, &self.snapshot, self.options);
        if !mistakes.is_empty() {
            return Err(mistakes);
        }
        let acls = AclIndex::new(&self.snapshot, specs);
        let (mut drafts, mut demands, mut demanders) = (Vec::new(), Vec::new(), Vec::new());
        for spec in specs.iter().filter(|spec| self.options.selection.includes(&spec.name)) {
            let mut draft = Draft::new(&self, &spec.name, &spec.settings.accept);
            let demand = converge(&mut draft, spec);
            acls.converge(&mut draft, spec);
            enforce_policy(&mut draft, manifest, spec, demand.is_some());
            if let Some(demand) = demand.filter(|_| !draft.is_blocked()) {
                demanders.push(drafts.len());
                demands.push(demand);
            }
            drafts.push(draft);
        }
        for (index, placed) in
            demanders.into_iter().zip(placement::place(&self.snapshot, &self.options.limits, &demands))
        {
            let draft = &mut drafts[index];
            match placed {
                Ok(placed) => (draft.moves, draft.added) = (placed.moves, placed.added),
                Err(finding) => draft.note(finding),
            }
        }
        partners::judge(&mut drafts, specs);
        let mut topics: Vec<TopicPlan> = drafts.into_iter().map(Draft::into_plan).collect();
        self.vet(&mut topics);

        // A broker that is gone for good may well still be excluded, so this is no error.
        let excluded = manifest.cluster.exclude_brokers.iter();
        let unknown = excluded.filter_map(|id| Some(selection::unknown_broker(&self.snapshot, id.value)?.at(&id.span)));
        let mut findings: Vec<_> = unknown.map(|finding| Finding { severity: Severity::Warning, ..finding }).collect();
        if !demands.is_empty() && self.snapshot.brokers.iter().all(|broker| broker.rack.is_none()) {
            findings.push(Finding::info(NO_RACKS, "no broker has a rack, so replicas are spread by broker alone"));
        }
        Ok(self.finish(topics, findings))
    }
}

/// Fills the draft, and returns what the placer must find brokers for.
fn converge(draft: &mut Draft, spec: &TopicSpec) -> Option<Demand> {
    if let Some(reason) = draft.planner.gap(&Missing::Topic(spec.name.clone())) {
        draft.note(Finding::error(UNAVAILABLE, format!("whether the topic exists cannot be read: {reason}")));
        return None;
    }
    match (spec.state, draft.topic) {
        (Presence::Present, Some(topic)) => alter(draft, topic, spec),
        (Presence::Present, None) => create(draft, spec),
        (Presence::Absent, Some(topic)) => {
            deletion::judge(draft, topic, spec);
            None
        }
        (Presence::Absent, None) => None,
    }
}

fn create(draft: &mut Draft, spec: &TopicSpec) -> Option<Demand> {
    let settings = &spec.settings;
    let (partitions, factor) = (settings.partitions.as_ref()?.value, settings.replication_factor.as_ref()?.value);
    let set = settings.config.iter().filter(|(_, value)| value.is_some());
    draft.config =
        set.map(|(key, value)| ConfigChange { key: key.clone(), from: None, to: value.value.clone() }).collect();
    draft.plan.after = Some(Shape::new(partitions, (factor, factor)));
    if spec.name.is_internal() {
        draft.note(Finding::error(INTERNAL_TOPIC, "Kafka creates this topic itself, when it first needs it"));
    }
    min_isr::judge(draft, factor, ReplicaChange::None);
    Some(Demand { topic: spec.name.clone(), partitions, factor })
}

fn alter(draft: &mut Draft, topic: &Topic, spec: &TopicSpec) -> Option<Demand> {
    let settings = &spec.settings;
    configs::converge(draft, topic, settings);
    let new_count = settings.partitions.as_ref().filter(|wanted| wanted.value != topic.partitions.len());
    if let Some(wanted) = new_count {
        growth::judge(draft, topic, settings, wanted);
    }
    let (lowest, highest) = topic.factors();
    let declared = settings.replication_factor.as_ref().map(|wanted| wanted.value);
    let change = match declared {
        Some(factor) if factor < highest => ReplicaChange::Cut,
        Some(factor) if factor > lowest => ReplicaChange::Copy,
        _ => ReplicaChange::None,
    };
    min_isr::judge(draft, declared.unwrap_or(lowest), change);
    if new_count.is_none() && change == ReplicaChange::None {
        if topic.partitions.iter().any(|partition| partition.reassignment.is_some()) {
            draft.note(Finding::info(MOVE_IN_PROGRESS, "somebody else is moving its partitions"));
        }
        return None;
    }
    replicas::require_steady(draft, topic);
    if declared.is_none() && lowest != highest {
        let finding = Finding::error(MIXED_REPLICATION, "new partitions need one factor to take");
        draft.note(finding.at(&spec.span).next("Declare `replicationFactor`."));
    }
    let (partitions, factor) =
        (new_count.map_or(topic.partitions.len(), |wanted| wanted.value), declared.unwrap_or(lowest));
    draft.plan.after = Some(Shape::new(partitions, (factor, factor)));
    Some(Demand { topic: spec.name.clone(), partitions, factor })
}

/// Existing debt never blocks: the policy judges only the topics that this plan changes.
fn enforce_policy(draft: &mut Draft, manifest: &Manifest, spec: &TopicSpec, reshapes: bool) {
    let changes = reshapes || !draft.config.is_empty() || !draft.grant.is_empty();
    if let Some(policy) = manifest.policy.as_ref().filter(|_| changes) {
        for finding in lint::enforce(policy, manifest.environment.as_deref(), spec, &draft.planner.snapshot) {
            draft.note(finding);
        }
    }
}
