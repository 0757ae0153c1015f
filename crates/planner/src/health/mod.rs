//! Audits a cluster. A problem is one finding however many topics have it, and what is unknown is said to be.

mod brokers;
mod durability;
mod gaps;
mod groups;
mod leftovers;
mod racks;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use retopic_model::config::MIN_ISR;
use retopic_model::{
    BrokerId, Finding, HealthReport, Manifest, Missing, Overrides, Partition, Snapshot, Symptom, Topic, TopicPartition,
    count, named,
};

use crate::Options;
use crate::sources::selection;

pub const AUTO_CREATE_TOPICS: &str = "auto.create.topics.enable";

/// What an audit needs beyond the snapshot. Whatever is absent is reported as not checked.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// For the partitions that groups have committed, or why they could not be read.
    pub end_offsets: HashMap<TopicPartition, Result<i64, String>>,
    /// Each live broker's throttle rates and [`AUTO_CREATE_TOPICS`], or why they could not be read.
    pub broker_configs: BTreeMap<BrokerId, Result<Overrides, String>>,
    /// Live brokers that did not answer, with the failure. A broker that has crashed counts as live for some seconds.
    pub unreachable: BTreeMap<BrokerId, String>,
}

/// The selection of `options` narrows topics and groups. Brokers are always judged on all that they hold.
///
/// A manifest for another cluster, or a pattern that selects nothing, is refused.
pub fn audit(
    snapshot: &Snapshot,
    facts: &Facts,
    manifest: Option<&Manifest>,
    options: &Options,
) -> Result<HealthReport, Vec<Finding>> {
    let managed = manifest.map(|manifest| selection::resolve(manifest, snapshot, options)).transpose()?;
    let unmatched = selection::unmatched_patterns(&options.selection, snapshot.topics.iter().map(|topic| &topic.name));
    if !unmatched.is_empty() {
        return Err(unmatched);
    }
    let topics = snapshot.topics.iter().filter(|topic| options.selection.includes(&topic.name)).collect();
    let mut audit = Audit { snapshot, facts, options, topics, found: Vec::new() };
    let brokers = brokers::check(&mut audit);
    durability::check(&mut audit);
    let racks = racks::check(&mut audit);
    leftovers::check(&mut audit, managed.as_deref());
    let groups = groups::check(&mut audit);
    gaps::check(&mut audit);
    audit.found.sort_by_key(|symptom| Reverse(symptom.finding.severity));
    Ok(HealthReport {
        cluster_id: snapshot.cluster_id.clone(),
        topics: audit.topics.len(),
        partitions: audit.topics.iter().map(|topic| topic.partitions.len()).sum(),
        findings: audit.found,
        brokers,
        racks,
        groups,
    })
}

struct Audit<'a> {
    snapshot: &'a Snapshot,
    facts: &'a Facts,
    options: &'a Options,
    topics: Vec<&'a Topic>,
    found: Vec<Symptom>,
}

impl Audit<'_> {
    /// Adds a finding, unless it affects nothing.
    fn report(&mut self, affected: impl IntoIterator<Item = impl Display>, finding: Finding) {
        let affected: Vec<String> = affected.into_iter().map(|name| name.to_string()).collect();
        if !affected.is_empty() {
            self.found.push(Symptom { finding, affected });
        }
    }

    /// `finding` gets the affected topics in words.
    fn report_topics(&mut self, is_affected: impl Fn(&Topic) -> bool, finding: impl FnOnce(String) -> Finding) {
        let names: Vec<_> = self.topics.iter().filter(|topic| is_affected(topic)).map(|topic| &topic.name).collect();
        self.report(&names, finding(named("topic", &names)));
    }

    /// `is_affected` gets each partition with its minimum ISR, where that is known. `finding` gets them in words.
    fn report_partitions(
        &mut self,
        is_affected: impl Fn(&Partition, Option<usize>) -> bool,
        finding: impl FnOnce(String) -> Finding,
    ) {
        let (mut names, mut partitions) = (Vec::new(), 0);
        for topic in &self.topics {
            let min_isr = self.min_isr(topic);
            let affected = topic.partitions.iter().filter(|partition| is_affected(partition, min_isr)).count();
            names.extend((affected > 0).then_some(&topic.name));
            partitions += affected;
        }
        self.report(&names, finding(format!("{} of {}", count(partitions, "partition"), named("topic", &names))));
    }

    fn min_isr(&self, topic: &Topic) -> Option<usize> {
        let is_read = |missing| self.snapshot.gap(&missing).is_none();
        let is_known = is_read(Missing::TopicConfig(topic.name.clone()))
            && (topic.config.contains_key(MIN_ISR) || is_read(Missing::TopicDefaults));
        is_known.then(|| self.snapshot.min_isr(topic))
    }
}
