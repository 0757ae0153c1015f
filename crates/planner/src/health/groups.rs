//! How far behind consumer groups are, and whether their members have work.

use std::cmp::Reverse;

use itertools::Itertools;
use retopic_model::codes::health::*;
use retopic_model::{Commit, Finding, Group, GroupHealth, Member, PartitionLag, count, named};

use super::Audit;

const FAR_BEHIND: u64 = 10_000;
/// A partition stands out when it is at least this far behind, and this many times further than its siblings' mean.
const SKEW_FLOOR: u64 = 1_000;
const SKEW_RATIO: u64 = 5;
/// The classic protocol's states, then those of the newer ones.
const REBALANCING: [&str; 4] = ["PreparingRebalance", "CompletingRebalance", "Assigning", "Reconciling"];

struct Assessed {
    health: GroupHealth,
    outlier: Option<PartitionLag>,
}

pub(super) fn check(audit: &mut Audit) -> Option<Vec<GroupHealth>> {
    let groups = selected(audit)?.map(|group| assess(audit, group));
    let groups = groups.sorted_by_key(|it| (Reverse(it.health.lag), it.health.id.clone())).collect_vec();
    let mut report = |detail: fn(&Assessed) -> Option<String>, finding: fn(String) -> Finding| {
        let affected = groups.iter().filter_map(|group| Some((&group.health.id, detail(group)?))).collect_vec();
        let which = named("group", affected.iter().map(|(id, detail)| format!("{id} ({detail})")));
        audit.report(affected.iter().map(|(id, _)| id), finding(which));
    };
    report(
        |Assessed { health, .. }| {
            health.lag.filter(|&lag| lag > 0 && health.members == 0).map(|lag| format!("lag {lag}"))
        },
        |which| {
            Finding::warning(GROUP_STOPPED, format!("records to read and no members: {which}"))
                .next("Start the consumers before retention drops those records, or delete a group that is retired.")
        },
    );
    report(
        |Assessed { health, .. }| {
            health.lag.filter(|&lag| lag >= FAR_BEHIND && health.members > 0).map(|lag| format!("lag {lag}"))
        },
        |which| {
            Finding::warning(GROUP_LAG, format!("far behind: {which}"))
                .next("Run again to see whether the lag grows. If so add consumers, up to one per partition.")
        },
    );
    report(
        |group| group.outlier.as_ref().map(|it| format!("{} on {}", it.lag, it.at)),
        |which| {
            Finding::warning(LAG_SKEW, format!("one partition is far behind its siblings: {which}"))
                .next("Look for a hot key, or a stuck consumer. More partitions help with neither.")
        },
    );
    report(
        |Assessed { health, .. }| {
            (health.idle_members > 0).then(|| format!("{} of {}", health.idle_members, count(health.members, "member")))
        },
        |which| {
            Finding::info(IDLE_MEMBERS, format!("members without a partition: {which}"))
                .next("Run fewer instances, or see what more partitions would do with `retopic impact`.")
        },
    );
    report(
        |Assessed { health, .. }| is_rebalancing(&health.state).then(|| health.state.clone()),
        |which| {
            Finding::warning(GROUP_REBALANCING, format!("rebalancing: {which}"))
                .next("Run again. If it lasts, look for consumers that restart or overrun `max.poll.interval.ms`.")
        },
    );
    Some(groups.into_iter().map(|group| group.health).collect())
}

/// With a selection, only the groups that read a selected topic.
pub(super) fn selected<'a>(audit: &Audit<'a>) -> Option<impl Iterator<Item = &'a Group> + use<'a>> {
    let selection = &audit.options.selection;
    let is_selected = |group: &&Group| selection.0.is_empty() || group.topics().iter().any(|it| selection.includes(it));
    Some(audit.snapshot.groups.as_ref()?.iter().filter(is_selected))
}

/// A commit can outlive its topic.
pub(super) fn commits<'a>(audit: &'a Audit, group: &'a Group) -> impl Iterator<Item = &'a Commit> {
    let counts = |commit: &&Commit| {
        audit.options.selection.includes(&commit.at.topic) && audit.snapshot.partition(&commit.at).is_some()
    };
    group.commits.iter().filter(|commit| commit.offset >= 0).filter(counts)
}

fn is_rebalancing(state: &str) -> bool {
    REBALANCING.iter().any(|it| it.eq_ignore_ascii_case(state))
}

fn assess(audit: &Audit, group: &Group) -> Assessed {
    let lag_of = |commit: &Commit| {
        let end = *audit.facts.end_offsets.get(&commit.at)?.as_ref().ok()?;
        Some(PartitionLag { at: commit.at.clone(), lag: end.saturating_sub(commit.offset).max(0) as u64 })
    };
    let lags = commits(audit, group).map(lag_of).collect_vec();
    let is_complete = !lags.is_empty() && lags.iter().all(Option::is_some);
    let lags = lags.into_iter().flatten().sorted_by(|a, b| a.at.cmp(&b.at)).collect_vec();
    let outliers = lags.chunk_by(|a, b| a.at.topic == b.at.topic).filter_map(outlier);
    // Members of groups that read no topics, such as Connect's, have neither a subscription nor an assignment.
    let consumes = group.members.iter().any(|member| !member.subscription.is_empty() || !member.assignment.is_empty());
    let is_idle = |member: &&Member| consumes && !is_rebalancing(&group.state) && member.assignment.is_empty();
    let health = GroupHealth {
        id: group.id.clone(),
        kind: group.kind,
        state: group.state.clone(),
        members: group.members.len(),
        idle_members: group.members.iter().filter(is_idle).count(),
        lag: is_complete.then(|| total(&lags)),
        furthest_behind: lags.iter().filter(|it| it.lag > 0).min_by_key(|it| Reverse(it.lag)).cloned(),
    };
    Assessed { health, outlier: outliers.max_by_key(|it| it.lag).cloned() }
}

fn total(lags: &[PartitionLag]) -> u64 {
    lags.iter().fold(0, |sum, it| sum.saturating_add(it.lag))
}

fn outlier(topic: &[PartitionLag]) -> Option<&PartitionLag> {
    let worst = topic.iter().max_by_key(|it| it.lag)?;
    let siblings_mean = (total(topic) - worst.lag).checked_div(topic.len() as u64 - 1)?;
    (worst.lag >= SKEW_FLOOR.max(siblings_mean.saturating_mul(SKEW_RATIO))).then_some(worst)
}
