//! What every source of a plan shares: the cluster as it is judged, and the last steps from topic plans to a [`Plan`].

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use retopic_model::codes::plan::UNAVAILABLE;
use retopic_model::{BrokerId, Finding, Group, Missing, Plan, Snapshot, Throttle, TopicName, TopicPlan, WriteKind};

use crate::resume::{Adopted, Unfinished};
use crate::{Options, check, cost, load, rules};

pub struct Planner<'a> {
    /// The cluster as it will be once the moves of earlier runs have finished.
    pub(crate) snapshot: Cow<'a, Snapshot>,
    pub(crate) options: &'a Options,
    pub(crate) unfinished: &'a Unfinished,
    adopted: Adopted,
    /// Brokers being emptied. That they are down or lag blocks nothing.
    pub(crate) drain: Vec<BrokerId>,
    groups_by_topic: OnceCell<HashMap<TopicName, Vec<usize>>>,
}

impl<'a> Planner<'a> {
    pub fn new(snapshot: &'a Snapshot, options: &'a Options, unfinished: &'a Unfinished) -> Self {
        let mut snapshot = Cow::Borrowed(snapshot);
        let adopted = Adopted::settle(&mut snapshot, unfinished);
        Self { snapshot, options, unfinished, adopted, drain: Vec::new(), groups_by_topic: OnceCell::new() }
    }

    /// The groups that read a topic, or `None` where groups are unknown.
    pub(crate) fn groups_of(&self, topic: &TopicName) -> Option<Vec<&Group>> {
        let groups = self.snapshot.groups.as_ref()?;
        let index = self.groups_by_topic.get_or_init(|| {
            let mut index = HashMap::<TopicName, Vec<usize>>::new();
            for (position, group) in groups.iter().enumerate() {
                for topic in group.topics() {
                    index.entry(topic.clone()).or_default().push(position);
                }
            }
            index
        });
        Some(index.get(topic).into_iter().flatten().map(|&position| &groups[position]).collect())
    }

    /// Why something could not be read, if it could not.
    pub(crate) fn gap(&self, missing: &Missing) -> Option<&str> {
        self.snapshot.gap(missing).map(|gap| gap.reason.as_str())
    }

    /// Blocks each topic that the cluster cannot carry out or that the checker refuses.
    pub(crate) fn vet(&self, topics: &mut [TopicPlan]) {
        for topic in topics.iter_mut() {
            if let Some(reason) = topic.steps.iter().find_map(|step| self.unavailable(step.kind())) {
                topic.block(Finding::error(UNAVAILABLE, reason).on(&topic.name));
            }
            rules::repartition::keep_out(self, topic);
            rules::min_isr::keep_writes_flowing(&self.snapshot, topic);
        }
        check::judge(&self.snapshot, &self.options.limits, topics);
        rules::partners::keep_partners_together(topics);
    }

    fn unavailable(&self, kind: WriteKind) -> Option<&str> {
        // A move that cannot be watched cannot be proved finished.
        let blind = (kind == WriteKind::Reassign).then(|| self.gap(&Missing::Reassignments)).flatten();
        self.gap(&Missing::Write(kind)).or(blind)
    }

    /// Makes a plan of topics that were vetted, with the moves that it takes over from earlier runs.
    pub(crate) fn finish(mut self, mut topics: Vec<TopicPlan>, mut findings: Vec<Finding>) -> Plan {
        self.adopted.fold_into(&mut topics, &mut self.snapshot, &self.unfinished.held);
        let brokers = load::before_and_after(&self.snapshot, &topics);
        findings.extend(load::warnings(&brokers));
        findings.extend(load::unknown_disks(&self.snapshot, &topics));
        // A run that names no rate must not speed up copies that somebody slowed down on purpose.
        let adopted_rate =
            self.unfinished.rate.filter(|_| self.adopted.finishes_moves() && self.options.defers_to_slower_throttle);
        let slower = adopted_rate.filter(|adopted| self.options.throttle.rate().is_some_and(|own| *adopted < own));
        let throttle = slower.map_or(self.options.throttle, Throttle::BytesPerSecond);
        Plan {
            cluster_id: self.snapshot.cluster_id.clone(),
            cost: cost::of(&self.snapshot, &topics, throttle),
            topics,
            findings,
            brokers,
            drain: self.drain,
        }
    }
}
