//! One shard's part of what the scan saw. Within a pass a key lives in one partition of the source, so shards only
//! have to wait for each other between passes.

use std::time::{Duration, Instant};

use retopic_model::Finding;
use retopic_model::codes::repartition::COPY_UNFINISHED;

use super::copier::Copier;
use super::job::{Checkpoint, Job, Writer};
use super::ledger::Ledger;
use super::store::Store;
use super::{Result, Session, read_back};

const POLL: Duration = Duration::from_millis(250);

/// One attempt to copy and verify the shard's part.
pub(super) async fn run(session: &Session, store: &mut Store<'_>, job: &Job, index: usize) -> Result<()> {
    let (writer, order) = (Writer::Shard(index), job.require_order()?);
    store.refresh().await?;
    if store.checkpoint(job, writer)?.is_some_and(|checkpoint| checkpoint.verified.is_some()) {
        return Ok(());
    }
    let producer = store.take_over(writer).await?;
    store.latest(job)?.require_copying()?;
    let empty = vec![Ledger::default(); job.target.partitions];
    let checkpoint = store.checkpoint(job, writer)?.unwrap_or_else(|| Checkpoint {
        job: job.id,
        pass: 0,
        positions: order.starts_of(0),
        written: empty.clone(),
        verified: None,
    });
    let mut copier = Copier::new(session, job, writer, producer, checkpoint).await?;
    while copier.checkpoint.pass < order.passes() {
        let pass = copier.checkpoint.pass;
        wait_for_pass(session, store, job, pass).await?;
        copier.copy(store, order.ends_of(pass).into_iter().enumerate().skip(index).step_by(job.shards)).await?;
        (copier.checkpoint.pass, copier.checkpoint.positions) = (pass + 1, order.starts_of(pass + 1));
        copier.commit(store).await?;
    }
    wait_for_pass(session, store, job, order.passes()).await?;
    if copier.checkpoint.verified.is_some() {
        return Ok(());
    }
    // Every shard has written to every partition of the target, so reading back is shared out by those.
    let written = store.written(job)?;
    let share = (index..written.len()).step_by(job.shards).map(|target| (target, written[target].end));
    read_back::require(session, job, copier.rate, (&empty, &written), share.collect()).await?;
    copier.checkpoint.verified = Some(written);
    copier.commit(store).await
}

async fn wait_for_pass(session: &Session, store: &mut Store<'_>, job: &Job, pass: usize) -> Result<()> {
    let has_arrived = |shard: &Option<Checkpoint>| shard.as_ref().map_or(0, |shard| shard.pass) >= pass;
    let all_have = |store: &Store| {
        store.latest(job)?.require_copying()?;
        Ok(store.shards(job)?.iter().all(has_arrived).then_some(()))
    };
    wait_for(session, store, "the other shards", all_have).await
}

/// Reads the state topic until `found` gives something. The deadline moves on whenever another process commits.
pub(super) async fn wait_for<T>(
    session: &Session,
    store: &mut Store<'_>,
    what: &str,
    found: impl Fn(&Store<'_>) -> Result<Option<T>>,
) -> Result<T> {
    const QUICK_POLLS: u32 = 6;
    const POLLS_BEFORE_TELLING: u32 = 12;
    let (mut version, mut since, mut polls) = (store.version(), Instant::now(), 0);
    loop {
        session.patiently(async || store.refresh().await).await?;
        if let Some(found) = found(store)? {
            return Ok(found);
        }
        if store.version() != version {
            (version, since) = (store.version(), Instant::now());
        } else if since.elapsed() > session.longest_wait() {
            let finding = Finding::error(COPY_UNFINISHED, format!("gave up waiting for {what}"));
            return Err(finding.next("All shards must run at the same time. The same command resumes.").into());
        }
        polls += 1;
        if polls == POLLS_BEFORE_TELLING {
            session.note(format!("waiting for {what}"));
        }
        // Our own last commit shows within milliseconds.
        tokio::time::sleep(POLL / (1 << QUICK_POLLS.saturating_sub(polls))).await;
    }
}
