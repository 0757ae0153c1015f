//! How each consumer group is doing, and what it would go through.

use std::time::{Duration, Instant};

use futures::future::try_join_all;
use itertools::Itertools;
use retopic_kafka::{Client, Error, OffsetKind};
use retopic_model::{
    ClientSpec, Finding, Group, GroupId, GroupImpact, GroupKind, LagTrend, Member, Presence, TopicName,
};

use super::ImpactOptions;
use crate::extent::{self, partition_at, span};
use crate::subject::{Subject, not_checked};

/// One group's place in each partition at one time. `None` where it has no commit.
struct Reading {
    at: Instant,
    positions: Vec<Option<Position>>,
}

#[derive(Clone, Copy)]
struct Position {
    commit: i64,
    lag: u64,
}

/// The groups that read the topic, then those that only the manifest knows.
pub(super) async fn watch(
    client: &Client,
    subject: &Subject,
    options: &ImpactOptions,
) -> Result<Vec<GroupImpact>, Finding> {
    let groups = subject.groups()?;
    let unread = |error| not_checked("consumer groups", error);
    let first = read(client, subject, &groups).await.map_err(unread)?;
    let mut second = Vec::new();
    if options.watch > Duration::ZERO && groups.iter().any(|group| group.is_live()) {
        tokio::time::sleep(options.watch).await;
        second = read(client, subject, &groups).await.map_err(unread)?;
    }
    let specs = subject.settings.consumers.iter().filter(|spec| spec.state == Presence::Present);
    let specs = specs.filter_map(|spec| Some((spec.group.as_ref()?, spec))).unique_by(|(id, _)| *id).collect_vec();
    let (from, to) = (subject.topic.partitions.len(), options.partitions);
    let mut impacts = Vec::new();
    for (place, (group, first)) in groups.iter().zip(&first).enumerate() {
        let spec = specs.iter().find(|(id, _)| **id == group.id).map(|(_, spec)| *spec);
        let mut impact = with_members(declared(&group.id, spec, to), group, &subject.topic.name, (from, to));
        add_lag(&mut impact, first, second.get(place));
        impacts.push(impact);
    }
    let unseen = specs.iter().filter(|(id, _)| groups.iter().all(|group| group.id != **id));
    impacts.extend(unseen.map(|(id, spec)| declared(id, Some(spec), to)));
    Ok(impacts)
}

async fn read(client: &Client, subject: &Subject, groups: &[&Group]) -> Result<Vec<Reading>, Error> {
    let partitions = extent::partitions(&subject.topic);
    let commits = try_join_all(groups.iter().map(async |group| match group.kind {
        GroupKind::Share => Ok(Vec::new()),
        _ => client.committed(&group.id, &partitions).await,
    }));
    let (commits, at) = (commits.await?, Instant::now());
    // Read after the commits, so that none is ahead of its partition's end.
    let ends: Vec<i64> = client.offsets(&partitions, OffsetKind::Latest).await.into_iter().try_collect()?;
    let position =
        |(commit, end): (Option<i64>, &i64)| commit.map(|commit| Position { commit, lag: span(&(commit..*end)) });
    let reading = |commits: Vec<_>| Reading { at, positions: commits.into_iter().zip(&ends).map(position).collect() };
    Ok(commits.into_iter().map(reading).collect())
}

fn declared(id: &GroupId, spec: Option<&ClientSpec>, to: usize) -> GroupImpact {
    GroupImpact {
        id: id.clone(),
        kind: None,
        members: 0,
        idle_members: 0,
        lag: None,
        lag_change_per_second: None,
        partitions: Vec::new(),
        reorder_seconds: None,
        rebalance: "none: it has no members".into(),
        concurrency_now: 0,
        concurrency_after: spec.and_then(|spec| spec.instances).unwrap_or(0).min(to),
        downstream_limit: spec.and_then(|spec| spec.downstream_limit),
    }
}

fn with_members(declared: GroupImpact, group: &Group, topic: &TopicName, (from, to): (usize, usize)) -> GroupImpact {
    let is_working = |member: &&Member| member.assignment.iter().any(|at| at.topic == *topic);
    // A classic group shows neither subscriptions nor assignments while it rebalances.
    let may_work =
        |member: &&Member| is_working(member) || member.subscription.is_empty() || member.subscription.contains(topic);
    let members = group.members.iter().filter(may_work).count();
    let working = match group.members.iter().filter(is_working).count() {
        0 => members.min(from),
        working => working,
    };
    let rebalance = match group.kind {
        _ if members == 0 => &declared.rebalance,
        GroupKind::Classic => "within `metadata.max.age.ms` (5 min by default); an eager assignor pauses every member",
        GroupKind::Consumer | GroupKind::Streams => {
            "within a heartbeat (5 s by default); only partitions that change hands pause"
        }
        GroupKind::Share => "within a heartbeat (5 s by default), with no pause",
    };
    // The members of a share group share partitions, so the count never held them back.
    let most = if group.kind == GroupKind::Share { members } else { members.min(to) };
    GroupImpact {
        kind: Some(group.kind),
        members,
        idle_members: members - working,
        rebalance: rebalance.into(),
        concurrency_now: working,
        concurrency_after: declared.concurrency_after.max(most),
        ..declared
    }
}

fn add_lag(impact: &mut GroupImpact, first: &Reading, second: Option<&Reading>) {
    let latest = second.unwrap_or(first);
    let seconds = (latest.at - first.at).as_secs_f64();
    let mut longest_drain = Some(0.0f64);
    for (index, (before, now)) in first.positions.iter().zip(&latest.positions).enumerate() {
        let Some(now) = now else { continue };
        let before = before.filter(|_| second.is_some());
        let lag_change_per_second = before.map(|before| (now.lag as f64 - before.lag as f64) / seconds);
        impact.partitions.push(LagTrend { partition: partition_at(index), lag: now.lag, lag_change_per_second });
        // The marker that ends a transaction leaves a drained group one offset behind.
        if now.lag > 1 {
            let pace =
                before.filter(|it| it.commit < now.commit).map(|it| span(&(it.commit..now.commit)) as f64 / seconds);
            longest_drain = longest_drain.zip(pace).map(|(longest, pace)| longest.max(now.lag as f64 / pace));
        }
    }
    if !impact.partitions.is_empty() {
        impact.lag = Some(impact.partitions.iter().map(|partition| partition.lag).sum());
        impact.lag_change_per_second = impact.partitions.iter().map(|it| it.lag_change_per_second).sum();
        impact.reorder_seconds = longest_drain;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slowest_partition_sets_how_long_keys_are_out_of_order() {
        let start = Instant::now();
        let reading = |seconds, positions: [(i64, u64); 3]| Reading {
            at: start + Duration::from_secs(seconds),
            positions: positions.map(|(commit, lag)| Some(Position { commit, lag })).into(),
        };
        let judged = |second| {
            let mut impact = declared(&"billing".into(), None, 3);
            add_lag(&mut impact, &reading(0, [(0, 1000), (0, 100), (7, 1)]), Some(&reading(10, second)));
            (impact.lag, impact.lag_change_per_second, impact.reorder_seconds)
        };
        assert_eq!(judged([(100, 1200), (50, 50), (7, 1)]), (Some(1251), Some(15.0), Some(120.0)));
        assert_eq!(judged([(0, 1000), (100, 0), (7, 1)]), (Some(1001), Some(-10.0), None));
    }
}
