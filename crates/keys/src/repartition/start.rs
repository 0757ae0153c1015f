//! `repartition start`: begins a copy, or goes on with one.

use std::str::FromStr;
use std::time::Duration;

use retopic_engine::observe::Details;
use retopic_kafka::{OffsetKind, Producer};
use retopic_model::codes::repartition::ORDER_UNKNOWN;
use retopic_model::{Partitioner, RepartitionPhase, RepartitionPlan, RepartitionReport, TopicName, named};

use super::job::{Job, Writer, ended};
use super::preview::{Preview, preview, target_exists};
use super::store::Store;
use super::survey::Survey;
use super::{
    Confirm, Error, Question, Result, Session, abort, admin, fence, pins, shard, status, tail, time_limit, topics,
    usage,
};

pub struct Start {
    pub target: TopicName,
    pub partitions: usize,
    pub partitioner: Option<Partitioner>,
    /// Earlier partition counts of the source, for where its records cannot prove them.
    pub grown_from: Vec<usize>,
    pub shard: Shard,
    /// Whether to stay with the live tail until the cutover.
    pub follow: bool,
}

/// `I/N`. The first one also prepares the copy, and follows the tail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(super) index: usize,
    pub(super) count: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        match numbers {
            Some((index, count)) if index < count => Ok(Self { index, count }),
            _ => Err("write I/N, where I counts from 0 to N - 1, such as `0/4`".into()),
        }
    }
}

pub async fn plan(session: &Session, wanted: &Start) -> Result<RepartitionPlan> {
    session.require_cluster_state()?;
    if Store::open(session).await?.job()?.is_some_and(|job| job.is_open()) {
        return Err(usage(format!(
            "`{0}` is being repartitioned: see `retopic repartition status {0}`",
            session.source
        )));
    }
    Ok(preview(session, wanted).await?.plan)
}

pub async fn start(session: &Session, wanted: &Start, confirm: Confirm<'_>) -> Result<RepartitionReport> {
    session.require_cluster_state()?;
    let mut store = session.patiently(async || Store::open(session).await).await?;
    let new = match store.job()? {
        Some(job) if job.is_open() => {
            require_fit(&store, &job, wanted)?;
            confirm(Question::Resume(&status::report(session, &store, &job).await?))?;
            None
        }
        Some(job) if is_done(session, &job).await? => {
            require_same_copy(&job, wanted)?;
            return status::report(session, &store, &job).await;
        }
        _ if wanted.shard.index > 0 => {
            confirm(Question::Resume(&RepartitionReport::new(&session.source)))?;
            None
        }
        _ => {
            let Preview { plan, job, snapshot } = session.stoppable(preview(session, wanted)).await?;
            confirm(Question::Start(&plan))?;
            // Another start may have come first while the question stood.
            store.refresh().await?;
            store.job()?.filter(Job::is_open).map_or(Ok(()), |open| require_fit(&store, &open, wanted))?;
            // An abort needs a transaction too, so without one nothing must be left to undo.
            session.stoppable(store.fence(Writer::Tail)).await?;
            fence::hold_for_copy(session, &snapshot, &job.target.name).await?;
            Some(job)
        }
    };
    time_limit::set_default(session, wanted, 0).await?;
    let job = if wanted.shard.index == 0 {
        session.patiently(async || prepare(session, &mut store, new.as_ref(), wanted).await).await?
    } else {
        let is_ready = |store: &Store| Ok(store.job()?.filter(|job| job.is_open() && job.order.is_some()));
        session.stoppable(shard::wait_for(session, &mut store, "shard 0 to scan the source", is_ready)).await?
    };
    require_fit(&store, &job, wanted)?;
    time_limit::set_default(session, wanted, job.require_order()?.passes() - 1).await?;
    let copy = async {
        session.patiently(async || shard::run(session, &mut store, &job, wanted.shard.index).await).await?;
        if wanted.shard.index == 0 {
            tail::run(session, &mut store, &job, wanted.follow).await?;
        }
        Ok(())
    };
    session.stoppable(copy).await?;
    session.patiently(async || status::status(session).await).await
}

/// Whether this very source has been cut over. A later topic of its name can be repartitioned anew.
async fn is_done(session: &Session, job: &Job) -> Result<bool> {
    let is_same =
        async |side, id: &Option<_>| Ok::<_, Error>(topics::find(session, side, id.as_ref()).await?.is_some());
    Ok(job.phase == RepartitionPhase::CutOver
        && is_same(&job.source, &job.source_id).await?
        && is_same(&job.target, &job.target_id).await?)
}

fn require_same_copy(job: &Job, wanted: &Start) -> Result<()> {
    let Job { source, target, partitioner, .. } = job;
    if (&target.name, target.partitions) == (&wanted.target, wanted.partitions)
        && wanted.partitioner.is_none_or(|named| named == *partitioner)
    {
        return Ok(());
    }
    Err(usage(format!(
        "`{0}` already has a repartition, with `--to {1} --partitions {2} --partitioner {partitioner}`. Run it with \
         those, or `retopic repartition abort {0}` first",
        source.name, target.name, target.partitions
    )))
}

fn require_fit(store: &Store<'_>, job: &Job, wanted: &Start) -> Result<()> {
    require_same_copy(job, wanted)?;
    job.require_copying()?;
    let only_tail_is_left = wanted.shard == Shard::default() && store.tail(job)?.is_some();
    if job.shards != wanted.shard.count && !only_tail_is_left {
        return Err(usage(format!("the copy began with `--shard I/{}`, and keeps that number", job.shards)));
    }
    Ok(())
}

/// Takes the job, or a new one, up to where records can be copied.
async fn prepare(session: &Session, store: &mut Store<'_>, new: Option<&Job>, wanted: &Start) -> Result<Job> {
    store.refresh().await?;
    let accepts_more = |job: &Job| session.accepts_unknown_order() && !job.accepts_unknown_order;
    if let Some(job) = store.job()?.filter(|job| job.is_open() && job.order.is_some() && !accepts_more(job)) {
        return Ok(job);
    }
    let mut producer = store.take_over(Writer::Tail).await?;
    let stored = store.job()?;
    let is_over = stored.as_ref().zip(new).is_some_and(|(stored, new)| stored.id == new.id && !stored.is_open());
    let job = stored.filter(Job::is_open).or(new.filter(|_| !is_over).cloned());
    let mut job = job.ok_or_else(|| ended(&session.source))?;
    require_fit(store, &job, wanted)?;
    job.accepts_unknown_order |= session.accepts_unknown_order();
    store.commit_job(&mut producer, &job).await?;
    if job.order.is_none() {
        scan_and_create(session, store, &mut producer, &mut job).await?;
    }
    Ok(job)
}

/// Commits the job now and then during `work`, since the other shards give up after a long silence.
async fn showing_life<T>(
    every: Duration,
    store: &Store<'_>,
    producer: &mut Producer,
    job: &Job,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut work = std::pin::pin!(work);
    loop {
        match tokio::time::timeout(every, &mut work).await {
            Ok(result) => return result,
            Err(_) => store.commit_job(producer, job).await?,
        }
    }
}

async fn scan_and_create(session: &Session, store: &Store<'_>, producer: &mut Producer, job: &mut Job) -> Result<()> {
    topics::require_same(session, &job.source, job.source_id.as_ref()).await?;
    let snapshot = admin::observe(session, &[&job.source.name], Details::default()).await?;
    let source = admin::require_topic(&snapshot, &job.source.name)?;
    // A rival that lost the race for this source may have held another target.
    fence::hold_for_copy(session, &snapshot, &job.target.name).await?;
    admin::change(session, &snapshot, source, [admin::set_config(pins::to_pin(&source.config, &job.source_pins))])
        .await?;

    let (partitioner, rate) = (job.partitioner, session.rate(source, &[]));
    let survey = Survey { session, source: &job.source, partitioner, grown_from: &job.grown_from, rate };
    let order = match showing_life(3 * session.run.lease, store, producer, job, session.stoppable(survey.run())).await {
        // The operator's next attempt will have other flags, and nothing worth keeping has been done.
        Err(Error::Stopped(finding)) if finding.code == ORDER_UNKNOWN => {
            abort::undo(session, store, producer, job).await?;
            return Err(Error::Stopped(finding));
        }
        order => order?,
    };
    if order.passes() > 1 {
        session.note(format!(
            "the source once had partition {}; joining the keys that were split since",
            named("count", order.grown_from())
        ));
    }

    // An empty topic of the right shape and with our pins is ours, from an attempt that died before it could say so.
    if let Some(found) = admin::observe(session, &[&job.target.name], Details::default()).await?.topic(&job.target.name)
    {
        let (is_pinned, found) = (pins::to_pin(&found.config, &job.target_pins).is_empty(), topics::side_of(found));
        if !is_pinned
            || found != job.target
            || session.offsets(&found, OffsetKind::Latest).await?.iter().any(|&end| end > 0)
        {
            return Err(target_exists(&found.name).into());
        }
    }
    let (shape, config) = (
        (job.target.partitions, source.factors().1),
        pins::target_config(&source.config, &job.source_pins, &job.target_pins),
    );
    admin::apply(session, &admin::creation(session, &job.target.name, shape, config)).await?;
    job.target_id = topics::require_same(session, &job.target, None).await?.id;
    (job.order, job.phase) = (Some(order), RepartitionPhase::Copying);
    store.commit_job(producer, job).await
}
