//! One topic, with what the cluster and the manifest say about it.

use retopic_engine::observe::{self, Details};
use retopic_engine::{Error, Options, Result, is_compacted, resolve};
use retopic_kafka::{Client, ErrorKind};
use retopic_model::codes::health::NOT_CHECKED;
use retopic_model::codes::input::UNKNOWN_TOPIC;
use retopic_model::config::CLEANUP_POLICY;
use retopic_model::{Finding, Group, Manifest, Missing, Settings, Snapshot, Topic, TopicName, TopicSpec, nearest};

pub struct Subject {
    pub topic: Topic,
    /// The defaults where the manifest is silent.
    pub settings: Settings,
    pub(crate) snapshot: Snapshot,
    /// All that the manifest manages.
    pub(crate) specs: Vec<TopicSpec>,
}

impl Subject {
    pub async fn read(client: &Client, name: &TopicName, manifest: Option<&Manifest>) -> Result<Self> {
        let mut snapshot = observe::layout(client, &[(name.clone(), Some(vec![CLEANUP_POLICY.into()]))]).await?;
        observe::confirm_absent(client, &mut snapshot, [name].into_iter()).await?;
        let specs = manifest.map(|manifest| resolve(manifest, &snapshot, &Options::default()));
        let specs = specs.transpose().map_err(Error::Input)?.unwrap_or_default();
        let topic = snapshot.topic(name).cloned().ok_or_else(|| absence(&snapshot, name))?;
        observe::add_details(client, &mut snapshot, &Details { groups: true, ..Details::default() }).await?;
        let settings = specs.iter().find(|spec| spec.name == *name).map(|spec| spec.settings.clone());
        Ok(Self { topic, settings: settings.unwrap_or_default(), snapshot, specs })
    }

    /// The groups that read the topic, or why they are unknown.
    pub(crate) fn groups(&self) -> std::result::Result<Vec<&Group>, Finding> {
        match self.snapshot.gap(&Missing::Groups) {
            Some(gap) => Err(not_checked("consumer groups", &gap.reason)),
            None => {
                Ok(self.snapshot.groups.iter().flatten().filter(|it| it.topics().contains(&self.topic.name)).collect())
            }
        }
    }

    pub(crate) fn is_compacted(&self) -> std::result::Result<bool, Finding> {
        match self.snapshot.gap(&Missing::TopicConfig(self.topic.name.clone())) {
            Some(gap) => Err(not_checked("the topic's configs", &gap.reason)),
            None => Ok(is_compacted(self.snapshot.effective(&self.topic, CLEANUP_POLICY))),
        }
    }

    /// A group's commit on each partition.
    pub(crate) fn commits(&self, group: &Group) -> Vec<Option<i64>> {
        let mut commits = vec![None; self.topic.partitions.len()];
        for commit in group.commits.iter().filter(|commit| commit.at.topic == self.topic.name) {
            if let Some(slot) = commits.get_mut(crate::extent::index(commit.at.partition)) {
                *slot = Some(commit.offset);
            }
        }
        commits
    }
}

pub(crate) fn not_checked(what: &str, reason: impl std::fmt::Display) -> Finding {
    Finding::warning(NOT_CHECKED, format!("{what} could not be read: {reason}"))
}

fn absence(snapshot: &Snapshot, name: &TopicName) -> Error {
    if let Some(gap) = snapshot.gap(&Missing::Topic(name.clone())) {
        return retopic_kafka::Error::new(ErrorKind::Denied, gap.reason.clone()).into();
    }
    let near = nearest(name, snapshot.topics.iter().map(|topic| topic.name.as_str()));
    let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
    Error::Input(vec![Finding::error(UNKNOWN_TOPIC, format!("topic `{name}` does not exist{hint}")).on(name)])
}
