//! Around a growth: the record of the old end offsets before it, and the groups' first offsets after it.

use std::time::Duration;

use jiff::Timestamp;
use retopic_kafka::{Client, ErrorKind, OffsetKind, Outcome, Producer};
use retopic_model::codes::plan::UNSEEDED_GROUPS;
use retopic_model::{Finding, GroupId, Growth, PartitionId, Severity, Step, TopicName, TopicPartition};

use super::Executor;
use super::attempt::{Attempt, is_passing};
use crate::Result;
use crate::state::{Entry, Subject, history};

type Reply<T> = std::result::Result<T, retopic_kafka::Error>;

/// How long a commit is tried again, and looked for.
const PATIENCE: Duration = Duration::from_secs(60);

impl Executor<'_> {
    /// Prepares the growths among `steps`, and returns the steps that may go ahead.
    pub(super) async fn prepare_growths(&mut self, mut steps: Vec<usize>) -> Result<Vec<usize>> {
        let mut growths = Vec::new();
        for index in steps.clone() {
            let topic = &self.topics[index];
            let (Some(Step::AddPartitions { from, assignment }), Attempt::NotSent) = (topic.step(), topic.attempt)
            else {
                continue;
            };
            let (name, seeding) = (topic.name(), topic.plan.seeding());
            if let Some(seeding) = seeding.filter(|seeding| !seeding.live.is_empty() && !seeding.best_effort)
                && let Err(error) = self.producer().await
            {
                self.topics[index].note(retopic_planner::unseeded(seeding, &seeding.live, &error.message));
                steps.retain(|&other| other != index);
                continue;
            }
            seeding.into_iter().for_each(|seeding| self.journal.record(Entry::Seed(name.clone(), seeding.clone())));
            let topic = self.view.snapshot.topic(name);
            growths.push(Growth {
                topic: name.clone(),
                topic_id: topic.and_then(|topic| topic.id.clone()),
                at: Timestamp::now(),
                from: *from,
                to: from + assignment.len(),
                end_offsets: None,
                config: topic.map(|topic| topic.config.clone()).unwrap_or_default(),
                seeded: Vec::new(),
            });
        }
        if growths.is_empty() {
            return Ok(steps);
        }
        let old = |growth: &Growth| {
            (0..growth.from)
                .map(|index| TopicPartition::new(&growth.topic, PartitionId(index as i32)))
                .collect::<Vec<_>>()
        };
        let mut ends = self
            .client
            .offsets(&growths.iter().flat_map(old).collect::<Vec<_>>(), OffsetKind::Latest)
            .await
            .into_iter();
        for growth in &mut growths {
            let own: Vec<_> = ends.by_ref().take(growth.from).map(Reply::ok).collect();
            growth.end_offsets = own.into_iter().collect();
        }
        history::store_growths(&self.journal.history_lane(), &growths).await?;
        self.growths.extend(growths.into_iter().map(|growth| (growth.topic.clone(), growth)));
        Ok(steps)
    }

    /// Made before the first growth that needs it, so that the commits follow that at once.
    async fn producer(&mut self) -> Reply<&mut Producer> {
        let producer = match self.producer.take() {
            Some(producer) => producer,
            None => self.client.producer(&format!("retopic-{}", self.journal.run())).await,
        };
        self.producer.insert(producer).as_mut().map_err(|error| error.clone())
    }

    /// Seeds each topic whose new partitions have appeared. The step ends when every commit is read back.
    pub(super) async fn seed(&mut self) -> Result<()> {
        let mut seeded = Vec::new();
        for index in 0..self.topics.len() {
            let (name, Some(Step::SeedOffsets(seeding))) = (self.topics[index].name(), self.topics[index].step())
            else {
                continue;
            };
            self.journal.flush().await?;
            let (partitions, mut pending, mut failures) = (seeding.partitions(name), false, Vec::new());
            for group in seeding.live.iter().chain(&seeding.idle) {
                let is_late = self.topics[index].time_in_step() > PATIENCE;
                match self.seed_group(group, &partitions, seeding.live.contains(group)).await {
                    Ok(Seeded::Already) => {}
                    Ok(Seeded::JustNow) if is_late => failures.push((group, "the commit does not show".to_owned())),
                    Err(error) if is_late || !is_passing(&error) => failures.push((group, error.message)),
                    Ok(Seeded::JustNow) | Err(_) => pending = true,
                }
            }
            self.topics[index].has_begun = true;
            if pending {
                continue;
            }
            if let Some(growth) = self.growths.get_mut(name) {
                let groups = seeding.live.iter().chain(&seeding.idle);
                growth.seeded = groups.filter(|it| failures.iter().all(|(failed, _)| failed != it)).cloned().collect();
                seeded.extend((!growth.seeded.is_empty()).then(|| growth.clone()));
            }
            for (group, reason) in failures {
                let severity = if seeding.live.contains(group) && !seeding.best_effort {
                    Severity::Error
                } else {
                    Severity::Warning
                };
                let finding = Finding::new(
                    severity,
                    UNSEEDED_GROUPS,
                    format!("group {group} may skip the first records of the new partitions: {reason}"),
                );
                self.topics[index].note(finding.next(format!("`retopic verify {name}` shows whether it did.")));
            }
            self.journal.close(&Subject::Seed(name.clone()));
            self.topics[index].next_step();
        }
        if !seeded.is_empty() {
            history::store_growths(&self.journal.history_lane(), &seeded).await?;
        }
        Ok(())
    }

    async fn seed_group(&mut self, group: &GroupId, partitions: &[TopicPartition], is_live: bool) -> Reply<Seeded> {
        let offsets = uncommitted(self.client, group, partitions).await?;
        if offsets.is_empty() {
            return Ok(Seeded::Already);
        }
        if !is_live {
            match self.client.commit_offsets(group, &offsets).await {
                Outcome::Rejected(error) if error.kind == ErrorKind::GroupLive => {}
                Outcome::Rejected(error) => return Err(error),
                Outcome::Applied | Outcome::Unknown(_) => return Ok(Seeded::JustNow),
            }
        }
        self.producer().await?.commit_group_offsets(group, &offsets).await.map(|()| Seeded::JustNow)
    }

    /// Closes the entries of growths that never happened.
    pub(super) fn close_needless_seeds(&mut self) {
        let is_needed = |name: &TopicName, to| {
            let is_under_way = self
                .topics
                .iter()
                .any(|topic| topic.name() == name && topic.attempt.may_have_landed() && !topic.has_ended());
            is_under_way || self.view.snapshot.topic(name).is_some_and(|topic| topic.partitions.len() >= to)
        };
        let seeds = self.journal.open().seeds.iter();
        let needless: Vec<_> =
            seeds.filter(|(name, seeding)| !is_needed(name, seeding.to)).map(|(name, _)| name.clone()).collect();
        needless.into_iter().for_each(|name| self.journal.close(&Subject::Seed(name)));
    }
}

enum Seeded {
    Already,
    JustNow,
}

async fn uncommitted(
    client: &Client,
    group: &GroupId,
    partitions: &[TopicPartition],
) -> Reply<Vec<(TopicPartition, i64)>> {
    let commits = partitions.iter().zip(client.committed(group, partitions).await?);
    Ok(commits.filter(|(_, commit)| commit.is_none()).map(|(at, _)| (at.clone(), 0)).collect())
}
