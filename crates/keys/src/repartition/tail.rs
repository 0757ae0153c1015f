//! Copies what the source took after the scan, in rounds that are each verified.

use std::time::{Duration, Instant};

use retopic_kafka::OffsetKind;

use super::copier::Copier;
use super::job::{Job, Writer};
use super::store::Store;
use super::{Error, Result, Session, read_back, shard, topics};

const ROUND: Duration = Duration::from_secs(1);
/// How long a cutover that has fenced us may take to say so.
const HANDOVER: Duration = Duration::from_secs(3);

/// Catches up once, or follows until a cutover takes over.
pub(super) async fn run(session: &Session, store: &mut Store<'_>, job: &Job, follow: bool) -> Result<()> {
    shard::wait_for(session, store, "the other shards", |store| store.tail(job)).await?;
    let result = session.patiently(async || attempt(session, store, job, follow).await).await;
    if let Err(Error::CouldNotRun(retopic_engine::Error::Locked(_))) = result {
        let fenced = Instant::now();
        while fenced.elapsed() < HANDOVER {
            store.refresh().await?;
            if store.latest(job).is_ok_and(|job| job.is_handed_over()) {
                return Ok(());
            }
            tokio::time::sleep(HANDOVER / 30).await;
        }
    }
    result
}

async fn attempt(session: &Session, store: &mut Store<'_>, job: &Job, follow: bool) -> Result<()> {
    store.refresh().await?;
    store.latest(job)?.require_copying()?;
    let behind = store.tail(job)?.ok_or_else(|| job.unfinished())?;
    let is_verified = behind.verified.as_ref() == Some(&behind.written);
    // With nothing to do, there is no reason to fence a process that follows the tail.
    if !follow && is_verified && behind.positions == session.offsets(&job.source, OffsetKind::LastStable).await? {
        return topics::require_unchanged(session, job).await.map(drop);
    }
    let producer = store.take_over(Writer::Tail).await?;
    let job = &store.latest(job)?;
    job.require_copying()?;
    let checkpoint = store.tail(job)?.ok_or_else(|| job.unfinished())?;
    let mut copier = Copier::new(session, job, Writer::Tail, producer, checkpoint).await?;
    for round in 0u64.. {
        let started = Instant::now();
        let ends = session.offsets(&job.source, OffsetKind::LastStable).await?;
        copier.copy(store, ends.into_iter().enumerate()).await?;
        let written = copier.checkpoint.written.iter().map(|ledger| ledger.end).collect();
        verify(session, store, job, &mut copier, written).await?;
        if !follow {
            break;
        }
        if round == 0 {
            session.note(format!("caught up; following until `retopic repartition cutover {}`", job.source.name));
        }
        session.note_progress();
        tokio::time::sleep(ROUND.saturating_sub(started.elapsed())).await;
        store.refresh().await?;
        store.latest(job)?.require_copying()?;
        topics::require_unchanged(session, job).await?;
    }
    Ok(())
}

/// Reads the target back from where it was last verified up to these offsets.
pub(super) async fn verify(
    session: &Session,
    store: &Store<'_>,
    job: &Job,
    copier: &mut Copier<'_>,
    until: Vec<i64>,
) -> Result<()> {
    let (written, verified) = (&copier.checkpoint.written, copier.checkpoint.verified.as_ref());
    let verified = verified.ok_or_else(|| job.unfinished())?;
    if verified.iter().map(|ledger| ledger.end).eq(until.iter().copied()) {
        return Ok(());
    }
    read_back::require(session, job, copier.rate, (verified, written), until.into_iter().enumerate().collect()).await?;
    copier.checkpoint.verified = Some(written.clone());
    copier.commit(store).await
}
