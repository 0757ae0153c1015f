//! The stored form of the lock, the journal and the list of runs. Every later release must read all of it.
//!
//! Each key holds its writer's run id, so a run that has lost the lock cannot overwrite its successor.

use std::collections::{BTreeMap, BTreeSet};

use retopic_model::{BrokerId, Move, Rate, Replicas, RunId, RunInfo, RunProgress, Seeding, TopicName, TopicPartition};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// A key, and its new value or `None` to remove it.
pub(crate) type Edit = (String, Option<String>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "value", rename_all = "kebab-case")]
pub(crate) enum Record {
    Lock(Claim),
    /// Renews a lock.
    Beat(RunProgress),
    Request(Wish),
    Entry(Entry),
    Run(RunRecord),
    /// The target of a repartition. It has no lease, and its key names the source in place of a run.
    Hold(TopicName),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Claim {
    pub holder: RunInfo,
    pub lease_ms: u64,
    /// `None` claims every topic, where the list would be too long for one record.
    pub topics: Option<BTreeSet<TopicName>>,
    /// Throttle rates belong to whole brokers, so only one run at a time may move replicas.
    pub moves_replicas: bool,
}

/// What another process asks of a lock's holder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Wish {
    /// Finish what runs, and start nothing new.
    Pause,
    /// Release the lock now.
    Stop,
}

/// Something that a run has changed, or is about to, and must finish or take back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Entry {
    Move(TopicName, OpenMove),
    Rates(BrokerId, OpenRates),
    MinIsr(TopicName, OpenMinIsr),
    /// The topic's factors may be mixed until its moves are done.
    HalfChanged(TopicName),
    Seed(TopicName, Seeding),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenMove {
    pub planned: Move,
    /// The rate that the run chose, where it throttles.
    pub rate: Option<Rate>,
    /// By config key, the brokers that we put in the topic's throttled-replica lists for this partition.
    pub listed: BTreeMap<String, Replicas>,
}

/// By config key.
pub(crate) type OpenRates = BTreeMap<String, OpenRate>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenRate {
    pub earlier: Option<String>,
    /// The last few values that we set, any of which a broker may still show.
    pub ours: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenMinIsr {
    pub earlier: Option<String>,
    pub ours: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunRecord {
    pub info: RunInfo,
    /// The runs whose work this one took over.
    pub adopted: BTreeSet<RunId>,
    /// The run that this one rolls back.
    pub undoes: Option<RunId>,
    pub topics: usize,
    /// How many records of the history lane hold its steps.
    pub chunks: usize,
    /// `None` until the run ends by itself.
    pub succeeded: Option<bool>,
}

/// What an entry is about. A run has at most one entry for each.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    Move(TopicPartition),
    Rates(BrokerId),
    MinIsr(TopicName),
    HalfChanged(TopicName),
    Seed(TopicName),
}

impl Entry {
    pub(crate) fn subject(&self) -> Subject {
        match self {
            Self::Move(topic, open) => Subject::Move(TopicPartition::new(topic, open.planned.partition)),
            Self::Rates(broker, _) => Subject::Rates(*broker),
            Self::MinIsr(topic, _) => Subject::MinIsr(topic.clone()),
            Self::Seed(topic, _) => Subject::Seed(topic.clone()),
            Self::HalfChanged(topic) => Subject::HalfChanged(topic.clone()),
        }
    }
}

impl Subject {
    pub(crate) fn key(&self, run: &RunId) -> String {
        match self {
            Self::Move(at) => format!("entry/{run}/move/{}/{}", at.topic, at.partition),
            Self::Rates(broker) => format!("entry/{run}/rates/{broker}"),
            Self::MinIsr(topic) => format!("entry/{run}/min-isr/{topic}"),
            Self::Seed(topic) => format!("entry/{run}/seed/{topic}"),
            Self::HalfChanged(topic) => format!("entry/{run}/half-changed/{topic}"),
        }
    }
}

pub(crate) fn lock_key(run: &RunId) -> String {
    format!("lock/{run}")
}

pub(crate) fn beat_key(run: &RunId) -> String {
    format!("beat/{run}")
}

pub(crate) fn request_key(run: &RunId) -> String {
    format!("request/{run}")
}

pub(crate) fn run_key(run: &RunId) -> String {
    format!("run/{run}")
}

pub(crate) fn hold_key(source: &str) -> String {
    format!("hold/{source}")
}

/// The edits that take a run's lock away.
pub(crate) fn unlock(run: &RunId) -> [Edit; 3] {
    [lock_key, beat_key, request_key].map(|key| (key(run), None))
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    record: T,
}

pub fn encode(record: &impl Serialize) -> String {
    serde_json::to_string(&Versioned { version: VERSION, record }).expect("records have only text keys")
}

pub fn decode<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    let damaged = |error| format!("is damaged: {error}");
    match serde_json::from_str::<Versioned<serde::de::IgnoredAny>>(text).map_err(damaged)?.version {
        VERSION => Ok(serde_json::from_str::<Versioned<T>>(text).map_err(damaged)?.record),
        version => Err(format!("has version {version}, and this retopic reads {VERSION}: upgrade it")),
    }
}

impl Record {
    pub(crate) fn edit(&self, run: &RunId) -> Edit {
        let key = match self {
            Self::Lock(_) => lock_key(run),
            Self::Beat(_) => beat_key(run),
            Self::Request(_) => request_key(run),
            Self::Entry(entry) => entry.subject().key(run),
            Self::Run(_) => run_key(run),
            Self::Hold(_) => hold_key(run),
        };
        (key, Some(encode(self)))
    }
}

impl Claim {
    pub(crate) fn shares_topics(&self, other: &Self) -> bool {
        match (&self.topics, &other.topics) {
            (Some(ours), Some(theirs)) => !ours.is_disjoint(theirs),
            _ => true,
        }
    }

    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        (self.moves_replicas && other.moves_replicas) || self.shares_topics(other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The file holds one record of each kind as version 1 wrote it. It is never edited, only added to.
    #[test]
    fn every_record_of_version_1_opens_whole() {
        for line in include_str!("../../tests/version-1/journal.jsonl").lines() {
            assert_eq!(encode(&decode::<Record>(line).unwrap()), line);
        }
    }
}
