//! Gives each consumer group offsets on the target: in every partition, those of the first record that it has not read.

use std::collections::HashSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use retopic_kafka::{ErrorKind, OffsetKind, Outcome, Producer};
use retopic_model::codes::repartition::{GROUP_NOT_MOVED, GROUP_REPLAYS, RECORDS_GONE};
use retopic_model::{Finding, Group, GroupKind, GroupMove, Rate, RepartitionReport, Severity, TopicSide, count};

use super::cutover::Cutover;
use super::feed::{Reading, for_each_record, index_of};
use super::job::{Job, Seam};
use super::ledger::fingerprint;
use super::order::{key_hash, target_of};
use super::store::Store;
use super::{Confirm, Question, Result, Session, nonzero, partition_of, topics};
use crate::extent;

/// About 75 MB. Beyond it, a group starts at the time of its oldest unread record.
const MAX_FINGERPRINTS: usize = 3_500_000;
/// How long a transaction's commit may take to show.
const COMMIT_DELAY: Duration = Duration::from_secs(10);

/// Adds the groups, and whatever kept one from moving, to the report.
pub(super) async fn move_all(
    session: &Session,
    store: &Store<'_>,
    producer: &mut Producer,
    job: &mut Job,
    wanted: &Cutover,
    confirm: Confirm<'_>,
    report: &mut RepartitionReport,
) -> Result<()> {
    let again = format!("Then run `retopic repartition cutover {}` again.", job.source.name);
    let groups = match session.client.groups().await {
        Err(error) if error.kind == ErrorKind::Denied => {
            report
                .findings
                .push(Finding::error(GROUP_NOT_MOVED, format!("groups cannot be listed: {error}")).next(again));
            return Ok(());
        }
        groups => groups?,
    };
    let seam = job.seam.clone().ok_or_else(|| job.unfinished())?;
    let [source, target] = topics::require_unchanged(session, job).await?;
    let (rate, mut due) = (session.rate(&source, &target.partitions), Vec::new());
    for group in groups.iter().filter(|it| it.topics().contains(&source.name) && !wanted.skip_groups.contains(&it.id)) {
        let not_moved = |why: &str| Finding::warning(GROUP_NOT_MOVED, why).about(group.id.as_str());
        if matches!(group.kind, GroupKind::Share | GroupKind::Streams) {
            let finding = not_moved(&format!("a {} group keeps state that offsets cannot carry over", group.kind));
            report.findings.push(finding.next("Let it drain the source, and reset it to the seam with Kafka's tools."));
            continue;
        }
        let (was_moved, present) = (job.moved_groups.contains(&group.id), commits(group, &job.target));
        let reads_target = group.members.iter().any(|member| member.subscription.contains(&target.name));
        if reads_target || present.iter().zip(&seam.target).any(|(commit, &end)| *commit > Some(end)) {
            let finding = not_moved("it has begun to read the target, from offsets that it did not get from a cutover");
            report.findings.extend((!was_moved).then(|| finding.next("Check that it has missed nothing.")));
            continue;
        }
        let starts = session.offsets(&job.source, OffsetKind::Earliest).await?;
        if has_lost_unread(group, job, &starts, &seam)? {
            let (severity, then) = if was_moved {
                (Severity::Warning, "it keeps the offsets that it got earlier")
            } else {
                (Severity::Error, "it got no offsets")
            };
            let finding = Finding::new(
                severity,
                RECORDS_GONE,
                format!("the source has dropped records that it never read, so {then}"),
            );
            report.findings.push(
                finding.about(group.id.as_str()).next("Where it has none, start it at the target's earliest offsets."),
            );
            continue;
        }
        let (mut moved, missing) = session.stoppable(translate(session, job, &seam, group, &starts, rate)).await?;
        if missing > 0 {
            let message = format!("the target's retention or compaction has removed {missing} of its unread records");
            report.findings.push(
                Finding::warning(RECORDS_GONE, message)
                    .about(group.id.as_str())
                    .next(format!("Let it drain the source. {again}")),
            );
        }
        // What we gave it earlier skipped nothing, and neither does what it has read of the target since.
        if was_moved {
            moved
                .offsets
                .iter_mut()
                .zip(&present)
                .for_each(|(offset, commit)| *offset = commit.unwrap_or(0).max(*offset));
        }
        if moved.replay > 0 {
            let message = format!(
                "it has {} to go, and would read {} twice",
                count(moved.unread as usize, "record"),
                moved.replay
            );
            let finding = Finding::warning(GROUP_REPLAYS, message).about(group.id.as_str());
            report.findings.push(finding.next(format!("For no repeats, let it drain the source. {again}")));
        }
        if wanted.max_replay.is_some_and(|most| moved.replay > most) {
            let kept = if was_moved { ", so it keeps the offsets that it got earlier" } else { "" };
            let finding = Finding::error(GROUP_NOT_MOVED, format!("its replay is above `--max-replay`{kept}"));
            report
                .findings
                .push(finding.about(group.id.as_str()).next(format!("Let it catch up, or raise the limit. {again}")));
        } else {
            due.push(report.groups.len());
        }
        report.groups.push(moved);
    }
    if due.iter().any(|&place| report.groups[place].replay > 0) {
        match confirm(Question::Replay(report)) {
            Err(retopic_engine::Error::Declined) => due.retain(|&place| report.groups[place].replay == 0),
            answer => answer?,
        }
    }
    let known = job.moved_groups.len();
    for place in due {
        let moved = &mut report.groups[place];
        match commit(session, producer, &job.target, moved).await {
            Ok(()) => {
                moved.committed = true;
                job.moved_groups.insert(moved.group.clone());
            }
            Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::Invalid) && producer.is_ready() => {
                report
                    .findings
                    .push(Finding::error(GROUP_NOT_MOVED, error.message).about(moved.group.as_str()).next(&again));
            }
            Err(error) => return Err(error.into()),
        }
    }
    if job.moved_groups.len() > known { store.commit_job(producer, job).await } else { Ok(()) }
}

/// By partition. Where the group has no commit, it is taken to have read nothing.
pub(super) fn unread(group: &Group, topic: &TopicSide, starts: &[i64], ends: &[i64]) -> Vec<(usize, Range<i64>)> {
    let partitions = itertools::izip!(commits(group, topic), starts, ends);
    partitions.map(|(commit, &start, &end)| commit.unwrap_or(start).max(start)..end).enumerate().collect()
}

/// Whether retention has removed from the source copied records that the group has not read.
fn has_lost_unread(group: &Group, job: &Job, starts: &[i64], seam: &Seam) -> Result<bool> {
    let copied_from: Vec<_> = job.require_order()?.partitions.iter().map(|extent| extent.offsets.start).collect();
    let unread = unread(group, &job.source, &copied_from, &seam.source);
    Ok(unread.into_iter().any(|(index, range)| !range.is_empty() && range.start < starts[index]))
}

/// By partition.
fn commits(group: &Group, topic: &TopicSide) -> Vec<Option<i64>> {
    let mut commits = vec![None; topic.partitions];
    for commit in group.commits.iter().filter(|commit| commit.at.topic == topic.name) {
        if let Some(slot) = commits.get_mut(extent::index(commit.at.partition)) {
            *slot = Some(commit.offset);
        }
    }
    commits
}

/// Finds the unread records in the target by their fingerprints. A twin of one can only make the group start earlier.
/// Also returns how many were not there.
async fn translate(
    session: &Session,
    job: &Job,
    seam: &Seam,
    group: &Group,
    starts: &[i64],
    rate: Option<Rate>,
) -> Result<(GroupMove, u64)> {
    let reading = Reading { activity: "placing a group", topic: &job.source.name, rate };
    let mut feed = reading.open(session, unread(group, &job.source, starts, &seam.source)).await?;
    let (mut oldest_ms, mut fingerprints) = (vec![None; job.target.partitions], HashSet::new());
    let (mut unread, mut scratch) = (0u64, Vec::new());
    while let Some(chunk) = feed.next().await? {
        for_each_record(&chunk, &mut scratch, |record| {
            let target =
                target_of(key_hash(job.partitioner, record.key), index_of(&chunk), nonzero(job.target.partitions));
            oldest_ms[target] = Some(record.timestamp_ms.min(oldest_ms[target].unwrap_or(i64::MAX)));
            unread += 1;
            if fingerprints.len() < MAX_FINGERPRINTS {
                fingerprints.insert(fingerprint(&record) as u64);
            }
            Ok(())
        })?;
    }

    let mut candidates = Vec::new();
    for (target, oldest_ms) in oldest_ms.into_iter().enumerate().filter_map(|(target, oldest)| Some((target, oldest?)))
    {
        let kind = if oldest_ms < 0 { OffsetKind::Earliest } else { OffsetKind::Since(oldest_ms) };
        let first = session.client.offsets(&[partition_of(&job.target.name, target)], kind).await.swap_remove(0)?;
        candidates.extend((first >= 0).then(|| (target, first..seam.target[target])));
    }
    let mut feed = Reading { topic: &job.target.name, ..reading }.open(session, candidates).await?;
    let (mut offsets, mut to_read) = (seam.target.clone(), 0u64);
    while let Some(chunk) = feed.next().await? {
        let offset = &mut offsets[index_of(&chunk)];
        for_each_record(&chunk, &mut scratch, |record| {
            let may_be_unread =
                || fingerprints.len() == MAX_FINGERPRINTS || fingerprints.contains(&(fingerprint(&record) as u64));
            if *offset < record.offset || may_be_unread() {
                (*offset, to_read) = (record.offset.min(*offset), to_read + 1);
            }
            Ok(())
        })?;
    }
    let replay = to_read.saturating_sub(unread);
    Ok((
        GroupMove { group: group.id.clone(), unread, replay, offsets, committed: false },
        unread.saturating_sub(to_read),
    ))
}

/// Commits, and reads the result back.
async fn commit(
    session: &Session,
    producer: &mut Producer,
    target: &TopicSide,
    GroupMove { group, offsets, .. }: &GroupMove,
) -> std::result::Result<(), retopic_kafka::Error> {
    let partitions = Session::partitions(target);
    let wanted: Vec<_> = partitions.iter().cloned().zip(offsets.iter().copied()).collect();
    match session.client.commit_offsets(group, &wanted).await {
        Outcome::Applied | Outcome::Unknown(_) => {}
        Outcome::Rejected(error) if error.kind == ErrorKind::GroupLive => {
            producer.commit_group_offsets(group, &wanted).await?
        }
        Outcome::Rejected(error) => return Err(error),
    }
    let sent = Instant::now();
    while !session.client.committed(group, &partitions).await?.into_iter().eq(offsets.iter().copied().map(Some)) {
        if sent.elapsed() > COMMIT_DELAY {
            return Err(retopic_kafka::Error::new(
                ErrorKind::Unavailable,
                format!("the offsets of `{group}` do not show"),
            ));
        }
        tokio::time::sleep(COMMIT_DELAY / 500).await;
    }
    Ok(())
}
