//! The last checks and records before a step that cannot be undone. Hours may have passed since the plan.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use retopic_kafka::OffsetKind;
use retopic_model::codes::plan::BREAKS_CO_PARTITIONING;
use retopic_model::codes::run::{CHANGED_MEANWHILE, NOT_CONFIRMED};
use retopic_model::{Finding, Group, Growth, Missing, PartitionId, Seeding, Step, TopicName, TopicPartition, named};

use super::Executor;
use super::attempt::is_passing;
use super::topic_run::TopicRun;
use crate::state::{Entry, history};
use crate::{Result, observe};

/// For this long into a run, what the plan read of records and groups stands.
const FRESH_FOR: Duration = Duration::from_secs(5);
/// Transactions go one by one, and a group notices new partitions within seconds.
const LIVE_GROUPS_AT_ONCE: usize = 8;

fn grows_to(topic: &TopicRun) -> Option<usize> {
    match topic.step()? {
        Step::AddPartitions { from, assignment } if !topic.attempt.may_have_landed() => Some(from + assignment.len()),
        _ => None,
    }
}

fn minds_groups(topic: &TopicRun) -> bool {
    match topic.step() {
        Some(Step::Delete) => topic.plan.assumes_empty && !topic.attempt.may_have_landed(),
        _ => grows_to(topic).is_some() && !topic.plan.seeding().is_some_and(|seeding| seeding.best_effort),
    }
}

/// `unlisted` says why the plan could not list the cluster's groups, if it could not.
fn stop_for_strangers(topic: &mut TopicRun, readers: &[&Group], unlisted: Option<&str>) {
    let planned: BTreeSet<_> = topic.plan.seeding().into_iter().flat_map(Seeding::groups).collect();
    let strangers: Vec<_> = readers.iter().map(|group| &group.id).filter(|id| !planned.contains(id)).cloned().collect();
    if strangers.is_empty() {
        return;
    }
    if let Some((to, reason)) = grows_to(topic).zip(unlisted) {
        let seeding = Seeding { from: to, to, live: strangers, idle: Vec::new(), best_effort: false };
        let reason = format!("groups are seeded only where all can be listed: {reason}");
        let finding = retopic_planner::unseeded(&seeding, &seeding.live, &reason);
        return if topic.began.is_some() { topic.note(finding) } else { topic.block(finding) };
    }
    let message = format!("{} began to read the topic during the run", named("group", strangers));
    topic.note(Finding::error(CHANGED_MEANWHILE, message).next("Plan again."));
}

impl Executor<'_> {
    /// Returns those of the topics whose due step may go now.
    pub(super) async fn clear_to_send(&mut self, mut steps: Vec<usize>) -> Result<Vec<usize>> {
        let is_late = self.started.elapsed() > FRESH_FOR;
        if is_late {
            self.require_still_empty(&steps).await;
        }
        if is_late || self.view.snapshot.gap(&Missing::Groups).is_some() {
            self.require_known_groups(&steps).await?;
        }
        steps.retain(|&index| !self.topics[index].is_failing());
        self.wait_for_partners(&mut steps);
        self.limit_live_groups(&mut steps);
        self.record_growths(&steps).await?;
        Ok(steps)
    }

    async fn require_still_empty(&mut self, steps: &[usize]) {
        let relies_on_it = |index: &usize| {
            let topic = &self.topics[*index];
            let found = self.view.snapshot.topic(topic.name()).zip(topic.step());
            topic.plan.assumes_empty
                && !topic.attempt.may_have_landed()
                && found
                    .is_some_and(|(found, step)| retopic_planner::endangers_records(&self.view.snapshot, found, step))
        };
        let doubtful: Vec<_> = steps.iter().copied().filter(relies_on_it).collect();
        let names: Vec<_> = doubtful.iter().map(|&index| self.topics[index].name().clone()).collect();
        observe::add_record_presence(self.client, &mut self.view.snapshot, &names).await;
        for (index, name) in doubtful.into_iter().zip(names) {
            if self.view.snapshot.topic(&name).is_some_and(|topic| topic.holds_records != Some(false)) {
                self.topics[index].note(
                    Finding::error(CHANGED_MEANWHILE, "the topic was empty, and may now hold records")
                        .next("Plan again."),
                );
            }
        }
    }

    /// A live group that the plan does not know would miss records of a growth, or lose an empty topic.
    async fn require_known_groups(&mut self, steps: &[usize]) -> Result<()> {
        let mut doubtful: Vec<_> = steps.iter().copied().filter(|&index| minds_groups(&self.topics[index])).collect();
        if doubtful.is_empty() {
            return Ok(());
        }
        let unlisted = self.view.snapshot.gap(&Missing::Groups).map(|gap| gap.reason.clone());
        if self.view.snapshot.groups.is_none() || self.groups_read_at.elapsed() > FRESH_FOR {
            let groups =
                if unlisted.is_some() { Ok(self.client.visible_groups().await) } else { self.client.groups().await };
            match groups {
                Ok(groups) => (self.view.snapshot.groups, self.groups_read_at) = (Some(groups), Instant::now()),
                Err(error) if is_passing(&error) => return Err(error.into()),
                Err(error) => {
                    let finding = Finding::error(NOT_CONFIRMED, format!("groups can no longer be read: {error}"));
                    doubtful.drain(..).for_each(|index| self.topics[index].note(finding.clone()));
                }
            }
        }
        let mut readers = BTreeMap::<usize, Vec<&Group>>::new();
        for group in self.view.snapshot.groups.iter().flatten().filter(|group| group.is_live()) {
            let read = group.topics().into_iter().filter_map(|name| self.position(name));
            for index in read.filter(|index| doubtful.binary_search(index).is_ok()) {
                readers.entry(index).or_default().push(group);
            }
        }
        for (index, groups) in readers {
            stop_for_strangers(&mut self.topics[index], &groups, unlisted.as_deref());
        }
        Ok(())
    }

    /// Co-partitioned topics grow in one request, or not at all.
    fn wait_for_partners(&mut self, steps: &mut Vec<usize>) {
        loop {
            let going: BTreeSet<_> = steps
                .iter()
                .map(|&index| &self.topics[index])
                .filter(|topic| grows_to(topic).is_some())
                .map(TopicRun::name)
                .collect();
            let laggard = |index: usize| {
                let to = grows_to(&self.topics[index])?;
                let has_grown =
                    |name: &TopicName| self.view.snapshot.topic(name).is_some_and(|topic| topic.partitions.len() >= to);
                let partner =
                    self.topics[index].plan.grows_with.iter().find(|name| !going.contains(name) && !has_grown(name))?;
                Some((index, partner, self.topic(partner).is_none_or(TopicRun::has_ended)))
            };
            let held: Vec<_> = steps.iter().copied().filter_map(laggard).collect();
            if held.is_empty() {
                return;
            }
            steps.retain(|index| held.binary_search_by_key(index, |(held, ..)| *held).is_err());
            for (index, partner, _) in held.into_iter().filter(|(.., has_ended)| *has_ended) {
                self.topics[index]
                    .note(Finding::error(BREAKS_CO_PARTITIONING, format!("co-partitioned {partner} did not grow")));
            }
        }
    }

    fn limit_live_groups(&self, steps: &mut Vec<usize>) {
        let live = |index: usize| self.topics[index].plan.seeding().into_iter().flat_map(|seeding| &seeding.live);
        let is_under_way = |topic: &TopicRun| match topic.step() {
            Some(Step::AddPartitions { .. }) => topic.attempt.may_have_landed(),
            step => matches!(step, Some(Step::SeedOffsets(_))),
        };
        let mut groups: BTreeSet<_> =
            (0..self.topics.len()).filter(|&index| is_under_way(&self.topics[index])).flat_map(live).collect();
        steps.retain(|&index| {
            let topic = &self.topics[index];
            if grows_to(topic).is_none() {
                return true;
            }
            let more = live(index).filter(|group| !groups.contains(group)).count();
            let fits = more == 0
                || groups.is_empty()
                || groups.len() + more <= LIVE_GROUPS_AT_ONCE
                || !topic.plan.grows_with.is_empty();
            groups.extend(live(index).filter(|_| fits));
            fits
        });
    }

    async fn record_growths(&mut self, steps: &[usize]) -> Result<()> {
        let mut growths = Vec::new();
        for run in steps.iter().map(|&index| &self.topics[index]) {
            let Some((to, topic)) = grows_to(run).zip(self.view.snapshot.topic(run.name())) else { continue };
            if let Some(seeding) = run.plan.seeding() {
                self.journal.record(Entry::Seed(topic.name.clone(), seeding.clone()));
            }
            growths.push(Growth {
                topic: topic.name.clone(),
                topic_id: topic.id.clone(),
                at: Timestamp::now(),
                from: topic.partitions.len(),
                to,
                end_offsets: None,
                config: topic.config.clone(),
                seeded: Vec::new(),
            });
        }
        let old = growths
            .iter()
            .flat_map(|growth| (0..growth.from as i32).map(|id| TopicPartition::new(&growth.topic, PartitionId(id))));
        let mut ends = self.client.offsets(&old.collect::<Vec<_>>(), OffsetKind::Latest).await.into_iter();
        for growth in &mut growths {
            let own: Vec<_> = ends.by_ref().take(growth.from).map(|end| end.ok()).collect();
            growth.end_offsets = own.into_iter().collect();
        }
        history::store_growths(&self.journal.history_lane(), &growths).await?;
        self.growths.extend(growths.into_iter().map(|growth| (growth.topic.clone(), growth)));
        Ok(())
    }
}
