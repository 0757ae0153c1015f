//! What must be read from the cluster before a manifest can be planned. A cluster that already matches needs little.

use retopic_model::config::CLEANUP_POLICY;
use retopic_model::{Presence, Snapshot, Topic, TopicName, TopicSpec};

use crate::rules::{acls, configs, growth};

/// Reads beyond the topics' layout and their declared config keys.
#[derive(Debug, Default, PartialEq)]
pub struct Needs {
    /// Topics whose whole config matters.
    pub configs: Vec<TopicName>,
    /// Partition sizes, disks and the racks of brokers that are down.
    pub storage: bool,
    pub defaults: bool,
    pub groups: bool,
    pub acls: bool,
    /// Set for a difference in config, which needs nothing more by itself.
    differs: bool,
}

impl Needs {
    /// Whether the topics' shapes and configs already match.
    pub fn nothing_differs(&self) -> bool {
        !self.storage && !self.differs
    }
}

fn grows(spec: &TopicSpec, topic: &Topic) -> bool {
    spec.settings.partitions.as_ref().is_some_and(|wanted| wanted.value > topic.partitions.len())
}

/// A policy judges the whole config of each topic that changes.
pub fn details<'a>(specs: impl IntoIterator<Item = &'a TopicSpec>, snapshot: &Snapshot, has_policy: bool) -> Needs {
    let mut needs = Needs::default();
    for spec in specs {
        let grants = acls::declared(spec).next().is_some();
        needs.acls |= grants;
        let Some(topic) = snapshot.topic(&spec.name) else {
            let creates = spec.state == Presence::Present;
            needs.storage |= creates;
            needs.defaults |= creates;
            continue;
        };
        let deletes = spec.state == Presence::Absent;
        let refactors = spec
            .settings
            .replication_factor
            .as_ref()
            .is_some_and(|wanted| topic.factors() != (wanted.value, wanted.value));
        let config_changes = configs::differences(snapshot, topic, &spec.settings);
        needs.differs |= !config_changes.is_empty();
        needs.storage |= deletes || refactors || grows(spec, topic);
        needs.groups |= deletes || grows(spec, topic);
        needs.defaults |= config_changes.iter().any(|change| change.to.is_none());
        if deletes || refactors || grows(spec, topic) || (has_policy && (grants || !config_changes.is_empty())) {
            needs.configs.push(spec.name.clone());
        }
    }
    needs
}

/// The topics for which it matters whether they hold records. It takes a snapshot that has the [`details`].
pub fn record_checks<'a>(specs: impl IntoIterator<Item = &'a TopicSpec>, snapshot: &Snapshot) -> Vec<TopicName> {
    let matters = |spec: &&TopicSpec| {
        snapshot.topic(&spec.name).is_some_and(|topic| {
            spec.state == Presence::Absent
                || (grows(spec, topic) && growth::is_compacted(snapshot.effective(topic, CLEANUP_POLICY)))
                || configs::differences(snapshot, topic, &spec.settings)
                    .iter()
                    .any(|change| configs::may_drop_records(snapshot, topic, change))
        })
    };
    specs.into_iter().filter(matters).map(|spec| spec.name.clone()).collect()
}
