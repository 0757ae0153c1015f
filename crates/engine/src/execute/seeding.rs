//! Gives groups offset 0 on new partitions, in the moment between the growth and their noticing it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::future::join_all;
use retopic_kafka::{Client, ErrorKind, Outcome, Producer};
use retopic_model::codes::plan::UNSEEDED_GROUPS;
use retopic_model::{Finding, GroupId, Seeding, Severity, Step, TopicName, TopicPartition};

use super::Executor;
use super::attempt::is_passing;
use crate::Result;
use crate::state::{Subject, history};

type Reply<T> = std::result::Result<T, retopic_kafka::Error>;
type Offsets = Vec<(TopicPartition, i64)>;

/// How long a commit is tried again, and looked for.
const PATIENCE: Duration = Duration::from_secs(60);

enum Seeded {
    Already,
    JustNow,
    NeedsTransaction(Offsets),
}

impl<'a> Executor<'a> {
    /// Blocks, before the run's first write, each growth whose live groups no transaction can reach.
    pub(super) async fn require_transactions(&mut self) {
        let needs_one = |seeding: &&Seeding| !seeding.live.is_empty();
        if !self.topics.iter().any(|topic| topic.plan.seeding().filter(needs_one).is_some()) {
            return;
        }
        let Err(error) = self.producer().await else { return };
        for topic in self.topics.iter_mut().filter(|topic| !matches!(topic.step(), Some(Step::SeedOffsets(_)))) {
            if let Some(seeding) = topic.plan.seeding().filter(needs_one).filter(|seeding| !seeding.best_effort) {
                topic.block(retopic_planner::unseeded(seeding, &seeding.live, &error.message));
            }
        }
    }

    async fn producer(&mut self) -> Reply<&mut Producer> {
        let producer = match self.producer.take() {
            Some(producer) => producer,
            None => self.client.producer(&format!("retopic-{}", self.journal.run())).await?,
        };
        Ok(self.producer.insert(producer))
    }

    /// Seeds the topics whose new partitions have appeared, with one commit per group. A topic's step ends when
    /// every commit is read back.
    pub(super) async fn seed(&mut self) -> Result<()> {
        let seeding_of = |index: usize| match self.topics[index].step() {
            Some(Step::SeedOffsets(seeding)) => Some((index, seeding)),
            _ => None,
        };
        let due: Vec<(usize, &'a Seeding)> = (0..self.topics.len()).filter_map(seeding_of).collect();
        if due.is_empty() {
            return Ok(());
        }
        self.journal.flush().await?;
        let mut wanted = BTreeMap::<&GroupId, Vec<TopicPartition>>::new();
        for &(index, seeding) in &due {
            seeding.groups().for_each(|group| {
                wanted.entry(group).or_default().extend(seeding.partitions(self.topics[index].name()))
            });
        }
        let live: BTreeSet<_> = due.iter().flat_map(|(_, seeding)| &seeding.live).collect();
        let attempts = join_all(
            wanted.iter().map(|(group, partitions)| seed_if_idle(self.client, group, partitions, live.contains(group))),
        );
        let mut outcomes = BTreeMap::new();
        for (&group, outcome) in wanted.keys().zip(attempts.await) {
            let outcome = match outcome {
                Ok(Seeded::NeedsTransaction(offsets)) => {
                    async { self.producer().await?.commit_group_offsets(group, &offsets).await }
                        .await
                        .map(|()| Seeded::JustNow)
                }
                other => other,
            };
            outcomes.insert(group, outcome);
        }
        let mut records = Vec::new();
        for (index, seeding) in due {
            let Some(seeded) = self.conclude(index, seeding, &outcomes) else { continue };
            let name = self.topics[index].name();
            self.journal.close(&Subject::Seed(name.clone()));
            if let Some(growth) = self.growths.get_mut(name).filter(|_| !seeded.is_empty()) {
                growth.seeded = seeded;
                records.push(growth.clone());
            }
        }
        history::store_growths(&self.journal.history_lane(), &records).await
    }

    /// Ends the topic's step and returns the groups that were seeded, unless one is still worth waiting for.
    fn conclude(
        &mut self,
        index: usize,
        seeding: &Seeding,
        outcomes: &BTreeMap<&GroupId, Reply<Seeded>>,
    ) -> Option<Vec<GroupId>> {
        let topic = &mut self.topics[index];
        topic.began.get_or_insert_with(std::time::Instant::now);
        let is_open =
            |group| outcomes[group].as_ref().map_or_else(is_passing, |seeded| !matches!(seeded, Seeded::Already));
        if seeding.groups().any(is_open) && topic.time_in_step() < PATIENCE {
            return None;
        }
        let mut seeded = Vec::new();
        for group in seeding.groups() {
            let reason = match &outcomes[group] {
                Ok(Seeded::Already) => {
                    seeded.push(group.clone());
                    continue;
                }
                Ok(_) => "the commit does not show",
                Err(error) => &error.message,
            };
            let severity =
                if seeding.live.contains(group) && !seeding.best_effort { Severity::Error } else { Severity::Warning };
            let message = format!("group {group} may skip the first records of the new partitions: {reason}");
            topic.note(
                Finding::new(severity, UNSEEDED_GROUPS, message)
                    .next(format!("`retopic verify {}` shows whether it did.", topic.name())),
            );
        }
        topic.next_step();
        Some(seeded)
    }

    /// Closes the entries of growths that never happened.
    pub(super) fn close_needless_seeds(&mut self) {
        let is_needed = |name: &TopicName, to| {
            let is_under_way =
                self.topic(name).is_some_and(|topic| topic.attempt.may_have_landed() && !topic.has_ended());
            is_under_way || self.view.snapshot.topic(name).is_some_and(|topic| topic.partitions.len() >= to)
        };
        let seeds = self.journal.open().seeds.iter();
        let needless: Vec<_> =
            seeds.filter(|(name, seeding)| !is_needed(name, seeding.to)).map(|(name, _)| name.clone()).collect();
        needless.into_iter().for_each(|name| self.journal.close(&Subject::Seed(name)));
    }
}

async fn seed_if_idle(client: &Client, group: &GroupId, partitions: &[TopicPartition], is_live: bool) -> Reply<Seeded> {
    let commits = partitions.iter().zip(client.committed(group, partitions).await?);
    let offsets: Offsets = commits.filter(|(_, commit)| commit.is_none()).map(|(at, _)| (at.clone(), 0)).collect();
    if offsets.is_empty() {
        return Ok(Seeded::Already);
    }
    if is_live {
        return Ok(Seeded::NeedsTransaction(offsets));
    }
    match client.commit_offsets(group, &offsets).await {
        Outcome::Rejected(error) if error.kind == ErrorKind::GroupLive => Ok(Seeded::NeedsTransaction(offsets)),
        Outcome::Rejected(error) => Err(error),
        Outcome::Applied | Outcome::Unknown(_) => Ok(Seeded::JustNow),
    }
}
