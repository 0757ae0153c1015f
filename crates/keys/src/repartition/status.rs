//! `repartition status`: where a copy stands, from any machine.

use retopic_kafka::OffsetKind;
use retopic_model::{CopyStatus, Finding, RepartitionPhase, RepartitionReport, Severity, ShardStage, ShardStatus};

use super::job::{Checkpoint, Job};
use super::ledger::Ledger;
use super::order::Order;
use super::store::Store;
use super::{Result, Session, fence, topics};
use crate::extent::span;

pub async fn status(session: &Session) -> Result<RepartitionReport> {
    session.require_cluster_state()?;
    let store = Store::open(session).await?;
    if store.job()?.is_none_or(|job| !job.is_open()) && fence::is_set_for_growth(session).await? {
        return Ok(of_growth(session));
    }
    report(session, &store, &store.require_job()?).await
}

/// A growth in place has no job, and shows only by its fence.
pub(super) fn of_growth(session: &Session) -> RepartitionReport {
    let finding = Finding { severity: Severity::Warning, ..fence::in_the_way(&session.source, &session.source) };
    RepartitionReport { findings: vec![finding], ..RepartitionReport::new(&session.source) }
}

pub(super) async fn report(session: &Session, store: &Store<'_>, job: &Job) -> Result<RepartitionReport> {
    let (shards, tail) = (store.shards(job)?, store.tail(job)?);
    let mut report = RepartitionReport::new(&job.source.name);
    let mut offsets_behind = None;
    if topics::find(session, &job.source, job.source_id.as_ref()).await?.is_some()
        && job.phase != RepartitionPhase::Aborted
    {
        if let Some(seam) = &job.seam {
            report.findings.extend(topics::late_writes(session, job, &seam.source).await?);
        } else if let Some(order) = &job.order {
            let ends = session.offsets(&job.source, OffsetKind::LastStable).await?;
            let reached =
                tail.as_ref().map_or_else(|| order.ends_of(order.passes() - 1), |tail| tail.positions.clone());
            let in_tail: u64 = reached.into_iter().zip(ends).map(|(reached, end)| span(&(reached..end))).sum();
            offsets_behind = Some(in_tail + left_to_shards(order, &shards));
        }
    }
    let passes = job.order.as_ref().map_or(usize::MAX, Order::passes);
    let shard_status = |shard: &Option<Checkpoint>| ShardStatus {
        records_copied: shard.as_ref().map_or(0, |shard| records(&shard.written)),
        stage: match shard {
            None => ShardStage::NotStarted,
            Some(shard) if shard.verified.is_some() => ShardStage::Verified,
            Some(shard) if shard.pass >= passes => ShardStage::Copied,
            Some(_) => ShardStage::Copying,
        },
    };
    report.findings.extend(job.doubt());
    report.next_steps = next_steps(job, tail.is_some());
    report.copy = Some(CopyStatus {
        phase: job.phase,
        source: job.source.clone(),
        target: job.target.clone(),
        partitioner: job.partitioner,
        grown_from: job.order.as_ref().map(Order::grown_from).unwrap_or_default(),
        records_copied: records(&store.written(job)?),
        verified: job.seam.is_some() || tail.is_some_and(|tail| tail.verified == Some(tail.written)),
        offsets_behind,
        shards: shards.iter().map(shard_status).collect(),
        seam: job.seam.as_ref().map(|seam| seam.target.clone()),
    });
    Ok(report)
}

fn records(ledgers: &[Ledger]) -> u64 {
    ledgers.iter().map(|ledger| ledger.records).sum()
}

fn left_to_shards(order: &Order, shards: &[Option<Checkpoint>]) -> u64 {
    let left = order.partitions.iter().enumerate().zip(shards.iter().cycle()).map(|((index, extent), shard)| {
        let (pass, position) = shard.as_ref().map_or((0, i64::MIN), |shard| (shard.pass, shard.positions[index]));
        let ranges = (pass..order.passes()).map(|each| (each, extent.of_pass(each)));
        let rest = ranges.map(|(each, range)| if each == pass { range.start.max(position)..range.end } else { range });
        rest.map(|range| span(&range)).sum::<u64>()
    });
    left.sum()
}

fn next_steps(job: &Job, has_caught_up: bool) -> Vec<String> {
    let (source, target) = (&job.source.name, &job.target.name);
    match job.phase {
        _ if job.aborting => vec![format!("Run `retopic repartition abort {source}` again.")],
        RepartitionPhase::Copying if has_caught_up => vec![
            "For a short pause, keep `retopic repartition start` running with `--follow`.".into(),
            format!("Stop the producers of `{source}`."),
            format!("Run `retopic repartition cutover {source}`."),
        ],
        RepartitionPhase::Preparing | RepartitionPhase::Copying => vec![job.resume_advice()],
        RepartitionPhase::Closing | RepartitionPhase::Sealed => {
            vec![format!("Unless it is running, run `retopic repartition cutover {source}` again.")]
        }
        RepartitionPhase::Aborted if job.order.is_some() => vec![format!("Delete `{target}` with `state: absent`.")],
        RepartitionPhase::CutOver | RepartitionPhase::Aborted => Vec::new(),
    }
}
