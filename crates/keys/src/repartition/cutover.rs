//! `repartition cutover`: seals the copy, readies the target, and gives groups their offsets. Every step can be
//! made again.

use std::time::{Duration, Instant};

use retopic_engine::hold;
use retopic_engine::observe::Details;
use retopic_kafka::{ErrorKind, OffsetKind, Producer};
use retopic_model::{GroupId, RepartitionPhase, RepartitionReport, Step};

use super::copier::Copier;
use super::job::{Job, Seam, Writer, ended};
use super::store::Store;
use super::take_back::{Stake, give_up, is_fenced_epoch};
use super::{Confirm, Error, Question, Result, Session, acls, admin, fence, groups, pins, status, tail, topics, usage};

/// How long the markers of our last transaction may take to reach the target.
const MARKER_DELAY: Duration = Duration::from_secs(10);

pub struct Cutover {
    /// How long the source must take no write.
    pub quiet_for: Duration,
    /// A group that would read more records than this twice gets no offsets.
    pub max_replay: Option<u64>,
    pub skip_groups: Vec<GroupId>,
}

pub async fn cutover(session: &Session, wanted: &Cutover, confirm: Confirm<'_>) -> Result<RepartitionReport> {
    session.require_cluster_state()?;
    let mut store = Store::open(session).await?;
    let job = require_job(session, &store).await?;
    store.tail(&job)?.ok_or_else(|| job.unfinished())?;
    let mut stake = Stake::default();
    let ends = match check(session, &store, &job, wanted, confirm).await {
        // An earlier cutover may have left its fence, and this one cannot finish its work.
        Err(stop @ Error::Stopped(_)) if job.seam.is_none() && (job.is_handed_over() || job.fence.is_some()) => {
            return Err(give_up(session, &mut store, &job, stake, stop).await);
        }
        ends => ends?,
    };
    let mut retakes = 0..2;
    let attempt = async || {
        let result = finish(session, &mut store, &job, &ends, wanted, confirm, &mut stake).await;
        stake.is_superseded = result.as_ref().is_err_and(is_fenced_epoch);
        match result {
            // A follower that lost a reply takes a new epoch before it reads that it must go.
            Err(Error::CouldNotRun(retopic_engine::Error::Kafka(error)))
                if stake.is_superseded && retakes.next().is_some() =>
            {
                Err(retopic_kafka::Error { kind: ErrorKind::Unavailable, ..error }.into())
            }
            result => result,
        }
    };
    match session.patiently(attempt).await {
        Err(error) if job.is_open() => Err(give_up(session, &mut store, &job, stake, error).await),
        result => result,
    }
}

/// Gives the source's last offsets. It writes nothing, so a process that follows the tail is left to it.
async fn check(
    session: &Session,
    store: &Store<'_>,
    job: &Job,
    wanted: &Cutover,
    confirm: Confirm<'_>,
) -> Result<Vec<i64>> {
    topics::require_unchanged(session, job).await.map_err(|error| match error {
        Error::Stopped(change) if !job.is_open() => {
            change.next("The cutover is complete, and can move no more groups. Use Kafka's tools for those.").into()
        }
        error => error,
    })?;
    require_readable_acls(session, job).await?;
    if job.seam.is_none() {
        topics::require_kept_whole(session, job).await?;
    }
    confirm(Question::Cutover(&status::report(session, store, job).await?))?;
    match &job.seam {
        Some(seam) => Ok(seam.source.clone()),
        None => session.stoppable(topics::require_quiet(session, &job.source, wanted.quiet_for)).await,
    }
}

/// With no authorizer there is nothing to carry over. ACLs that we may not read would be left behind for good.
async fn require_readable_acls(session: &Session, job: &Job) -> Result<()> {
    if job.is_open()
        && let Err(error) = session.client.acls().await
        && error.kind != ErrorKind::Unsupported
    {
        return Err(error.into());
    }
    Ok(())
}

async fn require_job(session: &Session, store: &Store<'_>) -> Result<Job> {
    let source = &session.source;
    if store.job()?.is_none() && fence::is_set_for_growth(session).await? {
        return Err(fence::in_the_way(source, source).into());
    }
    let job = store.require_job()?;
    if job.phase == RepartitionPhase::Aborted {
        return Err(usage(format!(
            "the repartition of `{source}` was aborted; `retopic repartition start` begins a new one"
        )));
    }
    require_not_aborted(&job).map(|()| job)
}

fn require_not_aborted(job: &Job) -> Result<()> {
    match job.phase {
        RepartitionPhase::Aborted => Err(ended(&job.source.name)),
        _ if job.aborting => job.require_copying(),
        _ => Ok(()),
    }
}

/// The job as it stands. If another cutover has taken it back, the producers may be writing again.
async fn require_ready(session: &Session, store: &Store<'_>, job: &Job, ends: &[i64]) -> Result<Job> {
    let job = store.latest(job)?;
    require_not_aborted(&job)?;
    if job.phase == RepartitionPhase::Copying {
        topics::require_still(session, &job.source, ends).await?;
    }
    Ok(job)
}

async fn finish(
    session: &Session,
    store: &mut Store<'_>,
    job: &Job,
    ends: &[i64],
    wanted: &Cutover,
    confirm: Confirm<'_>,
    stake: &mut Stake,
) -> Result<RepartitionReport> {
    store.refresh().await?;
    require_ready(session, store, job, ends).await?;
    let mut producer = store.take_over(Writer::Tail).await?;
    let mut job = require_ready(session, store, job, ends).await?;
    let details = Details { acls: true, ..Details::default() };
    let snapshot = admin::observe(session, &[&job.source.name, &job.target.name], details).await?;
    let source = admin::require_topic(&snapshot, &job.source.name)?;
    if snapshot.access.is_none() {
        require_readable_acls(session, &job).await?;
    }
    let fence = acls::fence(&snapshot, &source.name);

    if job.seam.is_none() {
        job.phase = RepartitionPhase::Closing;
        job.fence = job.fence.or(stake.fence.clone()).or(fence.clone().ok().flatten());
        job.accepts_unknown_order |= session.accepts_unknown_order();
        store.commit_job(&mut producer, &job).await?;
        stake.fence.clone_from(&job.fence);
        if let Some(acl) = &job.fence {
            fence::set(session, &snapshot, source, acl).await?;
        }
        let seam;
        (seam, producer) = session.stoppable(copy_last(session, store, &job, producer, ends)).await?;
        (job.seam, job.phase) = (Some(seam), RepartitionPhase::Sealed);
        store.commit_job(&mut producer, &job).await?;
    } else if let (Some(_), Ok(Some(missing))) = (&job.fence, &fence) {
        fence::set(session, &snapshot, source, stake.fence.insert(missing.clone())).await?;
    }
    if job.phase == RepartitionPhase::Sealed {
        let target = admin::require_topic(&snapshot, &job.target.name)?;
        let present = snapshot.access.as_ref().map_or(&[][..], |access| &access.acls);
        let acls = acls::for_target(present, &source.name, &target.name);
        let config = admin::set_config(pins::to_release(&target.config, &job.target_pins));
        admin::change(session, &snapshot, target, [config, (!acls.is_empty()).then_some(Step::Grant { acls })]).await?;
        session.note(format!("`{}` is complete: producers can write to it now", target.name));
    }

    store.refresh().await?;
    let mut report = status::report(session, store, &job).await?;
    groups::move_all(session, store, &mut producer, &mut job, wanted, confirm, &mut report).await?;
    if job.phase == RepartitionPhase::Sealed {
        let config = admin::set_config(pins::to_release(&source.config, &job.source_pins));
        admin::change(session, &snapshot, source, [config]).await?;
        hold::lift(&session.client, &session.run.state, &source.name).await?;
        job.phase = RepartitionPhase::CutOver;
        store.commit_job(&mut producer, &job).await?;
    }
    let watch = format!("`retopic repartition status {}` shows whether one has written to it since.", source.name);
    report.findings.extend(fence.err().map(|unfenced| unfenced.next(watch)));
    report.copy.iter_mut().for_each(|copy| copy.phase = job.phase);
    report.next_steps = switch_over(&job, &report);
    Ok(report)
}

async fn copy_last(
    session: &Session,
    store: &mut Store<'_>,
    job: &Job,
    producer: Producer,
    ends: &[i64],
) -> Result<(Seam, Producer)> {
    let checkpoint = store.tail(job)?.ok_or_else(|| job.unfinished())?;
    let mut copier = Copier::new(session, job, Writer::Tail, producer, checkpoint).await?;
    copier.copy(store, ends.iter().copied().enumerate()).await?;
    let target = settled_ends(session, job).await?;
    tail::verify(session, store, job, &mut copier, target.clone()).await?;
    topics::require_still(session, &job.source, ends).await?;
    Ok((Seam { source: ends.to_vec(), target }, copier.producer))
}

/// The target's end offsets, once no transaction is open in it.
pub(super) async fn settled_ends(session: &Session, job: &Job) -> Result<Vec<i64>> {
    let started = Instant::now();
    loop {
        let ends = session.offsets(&job.target, OffsetKind::Latest).await?;
        match topics::require_still(session, &job.target, &ends).await {
            Err(Error::Stopped(_)) if started.elapsed() < MARKER_DELAY => tokio::time::sleep(MARKER_DELAY / 500).await,
            result => return result.map(|()| ends),
        }
    }
}

fn switch_over(job: &Job, report: &RepartitionReport) -> Vec<String> {
    let (source, target) = (&job.source.name, &job.target.name);
    let mut steps = vec![format!("Point the producers at `{target}`, still with the {} partitioner.", job.partitioner)];
    for (is_drained, advice) in [
        (true, format!("Switch these groups to `{target}`, which go on exactly where they stopped")),
        (false, format!("Let these groups drain `{source}`, run this command again, and then switch them")),
    ] {
        let groups = report.groups.iter().filter(|group| (group.unread == 0 && group.committed) == is_drained);
        let groups = itertools::join(groups.map(|group| &group.group), ", ");
        steps.extend((!groups.is_empty()).then(|| format!("{advice}: {groups}.")));
    }
    steps.push(format!("Put `{target}` in the manifest, and move any schema subjects to its name."));
    steps.push(format!("Once nothing reads `{source}`, delete it with `state: absent`."));
    steps
}
