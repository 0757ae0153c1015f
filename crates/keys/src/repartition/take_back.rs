//! What a cutover that fails does about its fence.

use retopic_kafka::ErrorKind;
use retopic_model::{Acl, RepartitionPhase};

use super::job::{Job, Writer};
use super::store::Store;
use super::{Error, Result, Session, admin, fence};

/// What one run of a cutover has to answer for.
#[derive(Default)]
pub(super) struct Stake {
    /// The ACL that it has set or lifted.
    pub fence: Option<Acl>,
    /// Another process has the job now.
    pub is_superseded: bool,
}

pub(super) fn is_fenced_epoch(error: &Error) -> bool {
    matches!(error, Error::CouldNotRun(retopic_engine::Error::Kafka(error)) if error.kind == ErrorKind::Fenced)
}

/// Gives the cause back, which matters more than a failure here. The operator is told of one.
pub(super) async fn give_up(
    session: &Session,
    store: &mut Store<'_>,
    job: &Job,
    mut stake: Stake,
    cause: Error,
) -> Error {
    if !stake.is_superseded {
        let may_land = admin::may_land(&cause);
        let _ = fence::wind_down(session, async || take_back(session, store, job, &mut stake, may_land).await).await;
    }
    if let Some(fence) = &stake.fence {
        let _ = fence::wind_down(session, async || align(session, store, fence).await).await;
    }
    cause
}

/// Until the copy is sealed, nobody has been sent to the target, so the source can take writes again.
async fn take_back(
    session: &Session,
    store: &mut Store<'_>,
    job: &Job,
    stake: &mut Stake,
    may_land: bool,
) -> Result<()> {
    // With nothing to take back, a follower or an abort must not be fenced.
    store.refresh().await?;
    if begun(store, job)?.is_none() {
        store.catch_up().await?;
    }
    if begun(store, job)?.is_none() {
        return Ok(());
    }
    let mut producer = store.take_over(Writer::Tail).await?;
    let (Some(mut job), source) = (begun(store, job)?, &job.source.name) else { return Ok(()) };
    if job.phase == RepartitionPhase::Sealed {
        session.note(format!(
            "the copy is sealed, so producers must stay off `{source}`: run this again to finish, or go back with \
             `retopic repartition abort {source}`"
        ));
        return Ok(());
    }
    stake.fence = job.fence.or(stake.fence.take());
    if let Some(fence) = &stake.fence {
        fence::lift(session, fence).await?;
    }
    (job.phase, job.fence) = (RepartitionPhase::Copying, stake.fence.clone().filter(|_| may_land));
    match store.commit_job(&mut producer, &job).await {
        Err(error) if is_fenced_epoch(&error) => return Ok(()),
        result => result?,
    }
    stake.fence = None;
    if job.fence.is_some() {
        session.note("the cutover was taken back");
        fence::warn(session);
    } else {
        session.note(format!("the cutover was taken back, and producers can go on writing to `{source}`"));
    }
    Ok(())
}

/// The job, if a cutover has left work in it and no abort has begun.
fn begun(store: &Store<'_>, job: &Job) -> Result<Option<Job>> {
    let has_work = |job: &Job| job.is_open() && (job.is_handed_over() || job.fence.is_some());
    Ok(store.job()?.filter(|latest| latest.id == job.id && !latest.aborting && has_work(latest)))
}

/// ACLs know no epochs, so a run that slept may have set or lifted the fence after its successor's last word.
async fn align(session: &Session, store: &mut Store<'_>, fence: &Acl) -> Result<()> {
    store.catch_up().await?;
    let Some(job) = store.job()?.filter(Job::is_handed_over) else { return fence::lift(session, fence).await };
    if job.fence.is_some() && !job.aborting && !session.client.acls().await?.contains(fence) {
        fence::restore(session, fence).await?;
        session
            .note(format!("a cutover has gone on meanwhile, so an ACL denies writes to `{}` again", job.source.name));
    }
    Ok(())
}
