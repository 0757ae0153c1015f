//! The temporary `min.insync.replicas` that keeps a topic writable while its factor rises from below its minimum.

use std::collections::{BTreeMap, BTreeSet};

use retopic_kafka::Client;
use retopic_model::config::MIN_ISR;
use retopic_model::{Snapshot, TopicName};

use super::attempt::Setback;
use crate::Result;
use crate::state::{Entry, Journal, OpenMinIsr, Subject};

#[derive(Default)]
pub(super) struct TemporaryMinIsr {
    lowered: BTreeSet<TopicName>,
    restored: BTreeSet<TopicName>,
}

impl TemporaryMinIsr {
    pub(super) async fn lower(
        &mut self,
        client: &Client,
        journal: &mut Journal,
        snapshot: &Snapshot,
        wanted: BTreeMap<&TopicName, usize>,
    ) -> Result<BTreeMap<TopicName, Setback>> {
        let mut edits = Vec::new();
        for (name, ours) in wanted.into_iter().filter(|(name, _)| !self.lowered.contains(*name)) {
            let earlier = match journal.open().min_isr.get(name) {
                Some(adopted) => adopted.earlier.clone(),
                None => present(snapshot, name),
            };
            journal.record(Entry::MinIsr(name.clone(), OpenMinIsr { earlier, ours }));
            self.restored.remove(name);
            edits.push((name.clone(), Some(ours.to_string())));
        }
        set(client, journal, edits, &mut self.lowered).await
    }

    /// Restores each topic that `is_needed` does not pick. An entry closes only once a reading no longer shows our
    /// value, so that no later step mistakes it for the topic's own.
    pub(super) async fn restore(
        &mut self,
        client: &Client,
        journal: &mut Journal,
        snapshot: &Snapshot,
        is_needed: impl Fn(&TopicName) -> bool,
    ) -> Result<()> {
        let mut edits = Vec::new();
        for (name, open) in journal.open().min_isr.clone().into_iter().filter(|(name, _)| !is_needed(name)) {
            let value = present(snapshot, &name);
            let shows_ours = value == Some(open.ours.to_string());
            self.lowered.remove(&name);
            if snapshot.topic(&name).is_some()
                && !self.restored.contains(&name)
                && (shows_ours || value == open.earlier)
            {
                edits.push((name, open.earlier));
            } else if !shows_ours {
                journal.close(&Subject::MinIsr(name));
            }
        }
        set(client, journal, edits, &mut self.restored).await.map(drop)
    }
}

fn present(snapshot: &Snapshot, name: &TopicName) -> Option<String> {
    snapshot.topic(name)?.config.get(MIN_ISR)?.clone()
}

async fn set(
    client: &Client,
    journal: &mut Journal,
    values: Vec<(TopicName, Option<String>)>,
    applied: &mut BTreeSet<TopicName>,
) -> Result<BTreeMap<TopicName, Setback>> {
    let mut setbacks = BTreeMap::new();
    if values.is_empty() {
        return Ok(setbacks);
    }
    let edits: Vec<_> = values.into_iter().map(|(name, value)| (name, vec![(MIN_ISR.to_owned(), value)])).collect();
    journal.flush().await?;
    let outcomes = client.alter_topic_configs(&edits).await;
    for ((name, _), outcome) in edits.into_iter().zip(outcomes) {
        journal.note_outcome(&Subject::MinIsr(name.clone()), &outcome);
        match Setback::of(outcome) {
            None => drop(applied.insert(name)),
            Some(setback) => drop(setbacks.insert(name, setback)),
        }
    }
    Ok(setbacks)
}
