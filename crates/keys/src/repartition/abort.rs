//! `repartition abort`: gives the source its configs and ACLs back, and keeps the target.

use retopic_engine::hold;
use retopic_engine::observe::Details;
use retopic_kafka::{OffsetKind, Producer};
use retopic_model::codes::repartition::FOREIGN_RECORDS;
use retopic_model::{Finding, RepartitionPhase, RepartitionReport};

use super::cutover::settled_ends;
use super::job::{Job, Writer};
use super::ledger::Ledger;
use super::store::Store;
use super::{Confirm, Error, Question, Result, Session, admin, fence, pins, read_back, status, topics};

pub async fn abort(session: &Session, confirm: Confirm<'_>) -> Result<RepartitionReport> {
    if fence::is_set_for_growth(session).await? {
        confirm(Question::Abort(&status::of_growth(session)))?;
        fence::ForGrowth::default().lift(session).await?;
        let next_steps = vec![
            "If the topic has grown already, run the growth again to give its groups offsets on the new partitions."
                .into(),
            format!("Restart the producers. Nothing keeps them off `{}` any more.", session.source),
        ];
        return Ok(RepartitionReport { next_steps, ..RepartitionReport::new(&session.source) });
    }
    session.require_cluster_state()?;
    let mut store = Store::open(session).await?;
    let is_held = hold::list(&session.client, &session.run.state).await?.contains_key(&session.source);
    match store.job()? {
        Some(job) if job.phase == RepartitionPhase::Aborted && !is_held => {
            return status::report(session, &store, &job).await;
        }
        Some(job) => confirm(Question::Abort(&status::report(session, &store, &job).await?))?,
        None if is_held => confirm(Question::Abort(&RepartitionReport::new(&session.source)))?,
        None => return store.require_job().map(|_| RepartitionReport::new(&session.source)),
    }
    session.patiently(async || attempt(session, &mut store).await).await
}

async fn attempt(session: &Session, store: &mut Store<'_>) -> Result<RepartitionReport> {
    let mut producer = store.take_over(Writer::Tail).await?;
    let Some(mut job) = store.job()?.filter(|job| job.phase != RepartitionPhase::Aborted) else {
        // A start died between placing its hold and recording its job.
        hold::lift(&session.client, &session.run.state, &session.source).await?;
        return Ok(RepartitionReport::new(&session.source));
    };
    // From here on no writer starts, and those that run are fenced. Only then does the target stand still.
    job.aborting = true;
    store.commit_job(&mut producer, &job).await?;
    for shard in 0..job.shards {
        store.take_over(Writer::Shard(shard)).await?;
    }
    if let Err(error) = session.stoppable(require_only_ours(session, store, &job)).await {
        if matches!(error, Error::Stopped(_)) {
            store.commit_job(&mut producer, &Job { aborting: false, ..job }).await?;
        }
        return Err(error);
    }
    undo(session, store, &mut producer, &mut job).await?;
    status::report(session, store, &job).await
}

async fn require_only_ours(session: &Session, store: &Store<'_>, job: &Job) -> Result<()> {
    let found = topics::find(session, &job.target, job.target_id.as_ref()).await?;
    let Some(target) = found.filter(|_| job.order.is_some()) else { return Ok(()) };
    let job = &Job { target: topics::side_of(&target), ..job.clone() };
    let mut written = store.written(job)?;
    let mut verified = store.tail(job)?.and_then(|tail| tail.verified).unwrap_or_default();
    for ledgers in [&mut written, &mut verified] {
        ledgers.resize(job.target.partitions, Ledger::default());
    }
    let (starts, ends) = (session.offsets(&job.target, OffsetKind::Earliest).await?, settled_ends(session, job).await?);
    verified.iter_mut().zip(starts).for_each(|(ledger, start)| ledger.end = ledger.end.max(start));
    let rate = session.rate(&target, &[]);
    let found =
        read_back::read(session, job, rate, &verified, &ends.into_iter().enumerate().collect::<Vec<_>>()).await?;
    let Some(index) = (0..found.len()).find(|&index| found[index].records > written[index].records) else {
        return Ok(());
    };
    let name = &job.target.name;
    let message =
        format!("from offset {} on, {name}-{index} holds records that were not copied there", verified[index].end);
    let next = format!("Going back would lose them. Stay on `{name}`, or save them, delete it and run this again.");
    Err(Finding::error(FOREIGN_RECORDS, message).on(name).next(next).into())
}

pub(super) async fn undo(session: &Session, store: &Store<'_>, producer: &mut Producer, job: &mut Job) -> Result<()> {
    if let Some(fence) = &job.fence {
        fence::lift(session, fence).await?;
    }
    let snapshot = admin::observe(session, &[&job.source.name], Details::default()).await?;
    if let Some(source) = snapshot.topic(&job.source.name) {
        let is_pinned = job.is_open() && source.id == job.source_id;
        let config = admin::set_config(pins::to_release(&source.config, &job.source_pins)).filter(|_| is_pinned);
        admin::change(session, &snapshot, source, [config]).await?;
    }
    hold::lift(&session.client, &session.run.state, &job.source.name).await?;
    (job.phase, job.aborting) = (RepartitionPhase::Aborted, false);
    store.commit_job(producer, job).await
}
