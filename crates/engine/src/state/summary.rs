//! The journal lane, parsed.

use std::collections::BTreeMap;

use itertools::Itertools;
use retopic_model::{Move, RunId, RunProgress, TopicName};
use retopic_planner::Unfinished;

use super::{Claim, Entry, Log, Open, Record, RunRecord, Wish, decode};
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct State {
    pub claims: BTreeMap<RunId, Claimed>,
    /// Oldest first.
    pub entries: Vec<(RunId, Entry)>,
    /// Oldest first.
    pub runs: Vec<RunRecord>,
    /// Renewals and requests that landed after their lock was gone.
    pub strays: Vec<String>,
    /// The target of each open repartition, by its source.
    pub holds: BTreeMap<TopicName, TopicName>,
}

pub(crate) struct Claimed {
    pub claim: Claim,
    pub claimed_at: i64,
    /// The offset of the holder's last sign of life.
    pub heard_at: i64,
    pub progress: Option<RunProgress>,
    pub wish: Option<Wish>,
}

impl State {
    /// A record that cannot be read is an error: a journal with a hole must never pass for an empty one.
    pub(crate) fn of(log: &Log) -> Result<Self> {
        let mut records = Vec::new();
        for (key, stored) in log.contents.records.iter().sorted_by_key(|(_, stored)| stored.offset) {
            let unreadable = |flaw: &str| {
                Error::State(format!(
                    "the journal's record {key:?} at offset {} in {} {flaw}",
                    stored.offset,
                    log.place()
                ))
            };
            let record: Record = decode(&stored.value).map_err(|flaw| unreadable(&flaw))?;
            let run = RunId::from(key.split('/').nth(1).unwrap_or_default());
            if record.edit(&run).0 != *key {
                return Err(unreadable("is damaged: its key does not fit its value"));
            }
            records.push((key, run, stored.offset, record));
        }
        let mut state = Self::default();
        let (locks, others): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|(.., record)| matches!(record, Record::Lock(_)));
        for (key, run, offset, record) in locks.into_iter().chain(others) {
            match (record, state.claims.get_mut(&run)) {
                (Record::Lock(claim), _) => {
                    state.claims.insert(
                        run,
                        Claimed { claim, claimed_at: offset, heard_at: offset, progress: None, wish: None },
                    );
                }
                (Record::Beat(progress), Some(claimed)) => {
                    (claimed.heard_at, claimed.progress) = (claimed.heard_at.max(offset), Some(progress));
                }
                (Record::Request(wish), Some(claimed)) => claimed.wish = Some(wish),
                (Record::Beat(_) | Record::Request(_), None) => state.strays.push(key.clone()),
                (Record::Entry(entry), _) => state.entries.push((run, entry)),
                (Record::Run(record), _) => state.runs.push(record),
                (Record::Hold(target), _) => drop(state.holds.insert(run.as_str().into(), target)),
            }
        }
        Ok(state)
    }

    /// The entries of the runs that `includes` picks.
    pub(crate) fn open(&self, includes: impl Fn(&RunId) -> bool) -> Open {
        let mut open = Open::default();
        self.entries.iter().filter(|(run, _)| includes(run)).for_each(|(_, entry)| open.insert(entry.clone()));
        open
    }

    pub(crate) fn unfinished(
        &self,
        is_alive: impl Fn(&RunId) -> bool,
        cancels: impl Fn(&TopicName, &Move) -> bool,
    ) -> Unfinished {
        let open = self.open(|_| true);
        let mut unfinished = Unfinished {
            lowered_min_isr: open.min_isr.into_iter().map(|(topic, open)| (topic, (open.ours, open.earlier))).collect(),
            half_changed: open.half_changed,
            rate: open.moves.values().filter_map(|open| open.rate).min(),
            seeds: open.seeds,
            held: self.open(is_alive).topics(),
            repartitions: self.holds.clone(),
            ..Unfinished::default()
        };
        for (at, open) in open.moves {
            let fate =
                if cancels(&at.topic, &open.planned) { &mut unfinished.to_cancel } else { &mut unfinished.to_finish };
            fate.entry(at.topic).or_default().push(open.planned);
        }
        unfinished
    }
}
