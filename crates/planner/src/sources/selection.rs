//! Matches a manifest with a cluster, and finds the mistakes that only a cluster shows.

use std::collections::HashMap;

use retopic_model::codes::input::{
    INCOMPLETE_TOPIC, NAME_COLLISION, NOTHING_SELECTED, RESERVED_TOPIC, UNKNOWN_BROKER, UNKNOWN_TOPIC, WRONG_CLUSTER,
};
use retopic_model::{
    BrokerId, ClusterSpec, Finding, Manifest, Missing, Presence, Selection, Snapshot, TopicName, TopicSpec, few,
    nearest,
};

use crate::Options;

/// Every topic that the manifest manages on this cluster, selected or not, sorted by name.
pub fn resolve(manifest: &Manifest, snapshot: &Snapshot, options: &Options) -> Result<Vec<TopicSpec>, Vec<Finding>> {
    require_cluster(&manifest.cluster, snapshot)?;
    let names = snapshot.topics.iter().map(|topic| &topic.name);
    manifest.resolve(names.filter(|name| **name != options.state_topic))
}

pub fn require_cluster(cluster: &ClusterSpec, snapshot: &Snapshot) -> Result<(), Vec<Finding>> {
    if let Some(id) = cluster.id.as_ref().filter(|id| id.value != snapshot.cluster_id) {
        let message = format!("the manifest is for cluster {}, but this is {}", id.value, snapshot.cluster_id);
        return Err(vec![
            Finding::error(WRONG_CLUSTER, message).at(&id.span).next("Check `--bootstrap-server` and `--env`."),
        ]);
    }
    Ok(())
}

pub(crate) fn unknown_broker(snapshot: &Snapshot, id: BrokerId) -> Option<Finding> {
    let known = || few(snapshot.brokers.iter().map(|broker| broker.id));
    let finding = || Finding::error(UNKNOWN_BROKER, format!("there is no broker {id}; the cluster has {}", known()));
    snapshot.broker(id).is_none().then(finding)
}

pub fn unmatched_patterns<'a>(
    selection: &Selection,
    names: impl Iterator<Item = &'a TopicName> + Clone,
) -> Vec<Finding> {
    let unmatched = selection.0.iter().filter(|glob| !names.clone().any(|name| glob.matches(name)));
    unmatched
        .map(|glob| Finding::error(NOTHING_SELECTED, format!("`--topic {}` matches no topic", glob.as_str())))
        .collect()
}

/// Reports missing topics. Each suggestion scans every topic, so only the first few get one.
pub(crate) struct MissingTopics<'a> {
    snapshot: &'a Snapshot,
    suggestions_left: usize,
}

impl<'a> MissingTopics<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, suggestions_left: 20 }
    }

    pub(crate) fn report(&mut self, name: &TopicName) -> Finding {
        let names = self.snapshot.topics.iter().map(|topic| topic.name.as_str());
        let near = (self.suggestions_left > 0).then(|| nearest(name, names)).flatten();
        self.suggestions_left = self.suggestions_left.saturating_sub(1);
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        Finding::error(UNKNOWN_TOPIC, format!("topic `{name}` does not exist{hint}")).on(name)
    }
}

pub(crate) fn mistakes(specs: &[TopicSpec], snapshot: &Snapshot, options: &Options) -> Vec<Finding> {
    let mut findings = unmatched_patterns(&options.selection, specs.iter().map(|spec| &spec.name));
    let mut missing = MissingTopics::new(snapshot);
    let mut to_create = Vec::new();
    for spec in specs.iter().filter(|spec| options.selection.includes(&spec.name)) {
        let (name, settings) = (&spec.name, &spec.settings);
        let is_listed = |other: &TopicName| specs.binary_search_by(|spec| spec.name.cmp(other)).is_ok();
        for other in &settings.co_partitioned_with {
            if snapshot.topic(other).is_none() && !is_listed(other) {
                findings.push(missing.report(other).at(&other.span));
            }
        }
        let hidden = snapshot.gap(&Missing::Topic(name.clone())).is_some();
        if *name == options.state_topic {
            let message = format!("`{name}` holds retopic's lock and journal, so a manifest cannot manage it");
            findings.push(Finding::error(RESERVED_TOPIC, message).on(name).at(&spec.span));
        } else if snapshot.topic(name).is_some() || spec.state == Presence::Absent || hidden {
            continue;
        } else if settings.allow_create != Some(true) {
            findings.push(missing.report(name).at(&spec.span).next("To create it, set `allowCreate: true`."));
        } else if settings.partitions.is_none() || settings.replication_factor.is_none() {
            let message = format!("creating `{name}` needs both `partitions` and `replicationFactor`");
            findings.push(Finding::error(INCOMPLETE_TOPIC, message).on(name).at(&spec.span));
        } else {
            to_create.push(spec);
        }
    }
    findings.extend(collisions(&to_create, snapshot));
    findings
}

/// Kafka checks a new name against existing topics, but not against the others in the same request.
fn collisions(to_create: &[&TopicSpec], snapshot: &Snapshot) -> Vec<Finding> {
    if to_create.is_empty() {
        return Vec::new();
    }
    let metric_name = |name: &TopicName| name.replace('.', "_");
    let mut taken: HashMap<_, _> =
        snapshot.topics.iter().map(|topic| (metric_name(&topic.name), &topic.name)).collect();
    let collide = to_create.iter().filter_map(|spec| Some((spec, taken.insert(metric_name(&spec.name), &spec.name)?)));
    collide
        .map(|(spec, other)| {
            let message = format!("`{}` and `{other}` differ only in `.` and `_`, which Kafka refuses", spec.name);
            Finding::error(NAME_COLLISION, message).on(&spec.name).at(&spec.span)
        })
        .collect()
}
