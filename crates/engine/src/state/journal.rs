//! One run's open entries. They are staged in memory, and flushed before any write to the cluster.

use std::collections::{BTreeMap, BTreeSet};

use retopic_kafka::Outcome;
use retopic_model::{BrokerId, PartitionId, RunId, Seeding, TopicName, TopicPartition, named};

use super::{Edit, Entry, Lease, Log, OpenMinIsr, OpenMove, OpenRates, Record, State, Subject};
use crate::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Open {
    pub moves: BTreeMap<TopicPartition, OpenMove>,
    pub rates: BTreeMap<BrokerId, OpenRates>,
    pub min_isr: BTreeMap<TopicName, OpenMinIsr>,
    pub half_changed: BTreeSet<TopicName>,
    pub seeds: BTreeMap<TopicName, Seeding>,
}

impl Open {
    pub(super) fn insert(&mut self, entry: Entry) {
        match entry {
            Entry::Move(topic, open) => {
                drop(self.moves.insert(TopicPartition { topic, partition: open.planned.partition }, open))
            }
            Entry::Rates(broker, rates) => drop(self.rates.insert(broker, rates)),
            Entry::MinIsr(topic, open) => drop(self.min_isr.insert(topic, open)),
            Entry::Seed(topic, seeding) => drop(self.seeds.insert(topic, seeding)),
            Entry::HalfChanged(topic) => drop(self.half_changed.insert(topic)),
        }
    }

    fn entry(&self, subject: &Subject) -> Option<Entry> {
        Some(match subject {
            Subject::Move(at) => Entry::Move(at.topic.clone(), self.moves.get(at)?.clone()),
            Subject::Rates(broker) => Entry::Rates(*broker, self.rates.get(broker)?.clone()),
            Subject::MinIsr(topic) => Entry::MinIsr(topic.clone(), self.min_isr.get(topic)?.clone()),
            Subject::HalfChanged(topic) => Entry::HalfChanged(self.half_changed.get(topic)?.clone()),
            Subject::Seed(topic) => Entry::Seed(topic.clone(), self.seeds.get(topic)?.clone()),
        })
    }

    pub(crate) fn moves_of(&self, topic: &TopicName) -> impl Iterator<Item = &OpenMove> + use<'_> {
        let bound = |id| TopicPartition::new(topic, PartitionId(id));
        self.moves.range(bound(i32::MIN)..=bound(i32::MAX)).map(|(_, open)| open)
    }

    /// A sentence for each kind of temporary change that is still in force.
    pub(crate) fn leftovers(&self) -> Vec<String> {
        let listed: BTreeSet<_> =
            self.moves.iter().filter(|(_, open)| !open.listed.is_empty()).map(|(at, _)| &at.topic).collect();
        let sentences = [
            (!self.rates.is_empty()).then(|| format!("throttle rates stay on {}", named("broker", self.rates.keys()))),
            (!listed.is_empty()).then(|| format!("throttled-replica entries stay on {}", named("topic", listed))),
            (!self.min_isr.is_empty())
                .then(|| format!("a lower `min.insync.replicas` stays on {}", named("topic", self.min_isr.keys()))),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// The brokers on either end of the moves that `includes` picks.
    pub(crate) fn brokers_moving(&self, includes: impl Fn(&TopicPartition) -> bool) -> BTreeSet<BrokerId> {
        let moves = self.moves.iter().filter(|(at, _)| includes(at));
        moves.flat_map(|(_, open)| open.planned.from.iter().chain(&open.planned.to)).copied().collect()
    }

    /// The topics with a move, a temporary config or groups to seed.
    pub(crate) fn topics(&self) -> BTreeSet<TopicName> {
        self.moves.keys().map(|at| &at.topic).chain(self.min_isr.keys()).chain(self.seeds.keys()).cloned().collect()
    }
}

pub(crate) struct Journal {
    log: Log,
    run: RunId,
    lease: Lease,
    open: Open,
    staged: Vec<Edit>,
    /// The keys of entries with a write whose outcome is unknown.
    in_doubt: BTreeSet<String>,
    /// Entries whose write may have gone out after the lock had lapsed.
    late: Vec<Edit>,
}

impl Journal {
    pub(crate) fn new(log: Log, run: RunId, lease: Lease) -> Self {
        Self { log, run, lease, open: Open::default(), staged: Vec::new(), in_doubt: BTreeSet::new(), late: Vec::new() }
    }

    /// Takes over the entries of runs that hold no lock, and returns the run and subject of each.
    pub(crate) fn adopt(&mut self, state: &State, takes: impl Fn(&Entry) -> bool) -> Vec<(RunId, Subject)> {
        let orphans: Vec<_> =
            state.entries.iter().filter(|(run, entry)| !state.claims.contains_key(run) && takes(entry)).collect();
        // Ours come first, so that a crash in between leaves an entry twice and never not at all.
        orphans.iter().for_each(|(_, entry)| self.record(entry.clone()));
        self.staged.extend(orphans.iter().map(|(run, entry)| (entry.subject().key(run), None)));
        orphans.into_iter().map(|(run, entry)| (run.clone(), entry.subject())).collect()
    }

    pub(crate) fn open(&self) -> &Open {
        &self.open
    }

    pub(crate) fn record(&mut self, entry: Entry) {
        self.staged.push(Record::Entry(entry.clone()).edit(&self.run));
        self.open.insert(entry);
    }

    /// Such a write can land after we have taken it back, so its entry stays stored for the next run to check.
    pub(crate) fn note_outcome(&mut self, subject: &Subject, outcome: &Outcome) {
        if matches!(outcome, Outcome::Unknown(_)) {
            self.in_doubt.insert(subject.key(&self.run));
        }
        if !self.lease.holds() {
            self.late.extend(self.open.entry(subject).map(|entry| Record::Entry(entry).edit(&self.run)));
        }
    }

    pub(crate) fn has_doubts(&self) -> bool {
        !self.in_doubt.is_empty()
    }

    pub(crate) fn close(&mut self, subject: &Subject) {
        let key = subject.key(&self.run);
        if !self.in_doubt.contains(&key) {
            self.staged.push((key, None));
        }
        match subject {
            Subject::Move(at) => drop(self.open.moves.remove(at)),
            Subject::Rates(broker) => drop(self.open.rates.remove(broker)),
            Subject::MinIsr(topic) => drop(self.open.min_isr.remove(topic)),
            Subject::Seed(topic) => drop(self.open.seeds.remove(topic)),
            Subject::HalfChanged(topic) => drop(self.open.half_changed.remove(topic)),
        }
    }

    /// Lets other records ride with the next flush.
    pub(crate) fn stage(&mut self, edits: impl IntoIterator<Item = Edit>) {
        self.staged.extend(edits);
    }

    /// Stores what is staged, and checks that the lock is still ours. Only after that may the cluster be written to.
    pub(crate) async fn flush(&mut self) -> Result<()> {
        self.require_lease()?;
        self.log.append(&self.staged).await?;
        self.staged.clear();
        self.require_lease()
    }

    /// Stores what is staged together with the release of the lock.
    pub(crate) async fn release(mut self) -> Result<()> {
        // A successor may have closed these before our write landed. Under our own keys they harm nothing of its.
        self.log.append(&self.late).await?;
        self.require_lease()?;
        self.lease.end();
        self.staged.extend(super::unlock(&self.run));
        self.log.append(&self.staged).await
    }

    pub(crate) fn run(&self) -> &RunId {
        &self.run
    }

    pub(crate) fn history_lane(&self) -> Log {
        self.log.history()
    }

    pub(crate) fn lease(&self) -> &Lease {
        &self.lease
    }

    fn require_lease(&self) -> Result<()> {
        if self.lease.holds() { Ok(()) } else { Err(Error::State("the lock has lapsed".into())) }
    }
}
