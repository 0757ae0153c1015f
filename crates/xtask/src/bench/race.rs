//! Has several tools make the same change on one cluster, in turns.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use retopic_testkit::{Cluster, NewTopic, Oracle, Records};

use super::Bench;
use super::contender::Contender;
use super::measure::{Sample, Samples, ratio};
use super::report::{Section, figure};

/// A peer that takes longer than this runs once.
const SLOW_SECONDS: f64 = 10.0;
/// For the brokers to finish with the set-up, so that it is not charged to the contender.
const REST: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// Find that nothing differs.
    Plan,
    Apply,
}

pub(super) struct Change {
    pub(super) action: Action,
    /// Empty, or the topics of `after` in the same order.
    pub(super) before: Vec<NewTopic>,
    pub(super) after: Vec<NewTopic>,
    pub(super) bytes_per_topic: u64,
}

pub(super) struct Race(Vec<Entry>);

struct Entry {
    contender: Contender,
    samples: Samples,
    withdrawn: Option<&'static str>,
}

impl Race {
    /// retopic and the floor always take part.
    pub(super) fn run(bench: &Bench, cluster: &Cluster, change: &Change, peers: &[Contender]) -> Result<Self> {
        let ours = [Contender::Retopic, Contender::Floor];
        let absences = ours.iter().map(|&own| (own, None)).chain(peers.iter().map(|&peer| (peer, peer.absence(bench))));
        let mut entries: Vec<_> = absences
            .map(|(contender, withdrawn)| Entry { contender, samples: Samples::default(), withdrawn })
            .collect();

        // Untimed: warms the JVMs, and has retopic create its state topic.
        for contender in ours {
            change.trial(bench, cluster, contender)?;
        }
        for _ in 0..bench.runs() {
            for entry in entries.iter_mut().filter(|entry| entry.withdrawn.is_none()) {
                let is_peer = !ours.contains(&entry.contender);
                if is_peer && entry.samples.seconds() > Some(SLOW_SECONDS) {
                    continue;
                }
                match change.trial(bench, cluster, entry.contender) {
                    Ok(sample) => entry.samples.0.push(sample),
                    Err(error) if is_peer => {
                        eprintln!("{error:#}");
                        entry.withdrawn = Some("failed");
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(Self(entries))
    }

    pub(super) fn section(&self, description: String) -> Section {
        let mut section = Section::new(description, &[&["Tool"], &Samples::HEADINGS, &["÷ retopic"]]);
        for Entry { contender, samples, withdrawn } in &self.0 {
            let label = withdrawn.map_or(contender.to_string(), |reason| format!("{contender} ({reason})"));
            section.row(label, &[&samples.cells(), &[figure(self.ratio(*contender, Contender::Retopic))]]);
        }
        section
    }

    /// Of median times.
    pub(super) fn ratio(&self, numerator: Contender, denominator: Contender) -> Option<f64> {
        ratio(self.samples(numerator)?.seconds(), self.samples(denominator)?.seconds())
    }

    pub(super) fn samples(&self, contender: Contender) -> Option<&Samples> {
        self.0.iter().find(|entry| entry.contender == contender).map(|entry| &entry.samples)
    }
}

impl Change {
    fn trial(&self, bench: &Bench, cluster: &Cluster, contender: Contender) -> Result<Sample> {
        let oracle = cluster.oracle();
        self.reset(oracle)?;
        thread::sleep(REST);
        let mut sample = contender.attempt(bench, cluster, self)?;
        if self.action == Action::Apply {
            let exited = Instant::now();
            if self.reshapes() {
                oracle.wait_for_shapes(&self.after)?;
            } else {
                oracle.wait_for_metadata()?;
            }
            sample.time += exited.elapsed();
            self.check_configs(oracle)?;
        }
        eprintln!("  {contender}: {:.3?}", sample.time);
        Ok(sample)
    }

    fn reshapes(&self) -> bool {
        let shape = |topic: &NewTopic| (topic.partitions, topic.factor);
        !self.before.iter().map(shape).eq(self.after.iter().map(shape))
    }

    fn reset(&self, oracle: &Oracle) -> Result<()> {
        let existing = oracle.topic_names()?;
        let mut leftovers = names(&self.after);
        leftovers.retain(|name| existing.contains(*name));
        if !leftovers.is_empty() && !self.reshapes() {
            oracle.send_changes(&self.before)?;
            return oracle.wait_for_metadata();
        }
        // Or the brokers would still be creating logs for the last trial.
        oracle.wait_for_logs(&leftovers)?;
        oracle.delete_topics(&leftovers)?;
        oracle.create_topics(&self.before)?;
        if self.bytes_per_topic > 0 {
            self.before
                .iter()
                .try_for_each(|topic| oracle.produce(&topic.name, Records::bytes(self.bytes_per_topic)))?;
        }
        oracle.wait_for_shapes(&self.before)
    }

    fn check_configs(&self, oracle: &Oracle) -> Result<()> {
        oracle.wait_for_metadata()?;
        let found = oracle.overrides_by_topic(&names(&self.after))?;
        for NewTopic { name, configs, .. } in &self.after {
            ensure!(found.get(name) == Some(configs), "{name} has {:?} in place of {configs:?}", found.get(name));
        }
        Ok(())
    }
}

fn names(topics: &[NewTopic]) -> Vec<&str> {
    topics.iter().map(|topic| topic.name.as_str()).collect()
}
