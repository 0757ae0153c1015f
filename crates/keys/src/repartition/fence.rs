//! Sets and lifts the ACL that keeps producers off a topic.
//!
//! A cutover records its fence in the job. A growth in place has no job, so it puts a hold on the topic with the topic
//! itself as the target, for as long as a fence of its own may stand.

use std::time::Duration;

use retopic_engine::hold;
use retopic_engine::observe::Details;
use retopic_kafka::{ErrorKind, Outcome};
use retopic_model::codes::plan::UNAVAILABLE;
use retopic_model::codes::repartition::REPARTITIONING;
use retopic_model::{Acl, Finding, Step, TopicName};

use super::{Error, Result, Session, acls, admin};

/// How long a command that is ending goes on trying to let the producers back in.
const WIND_DOWN: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

/// It bypasses the executor, since it must work after a signal, without the lock and without the topic. Nor must a
/// `rollback` bring the fence back.
pub(super) async fn lift(session: &Session, fence: &Acl) -> Result<()> {
    let stands = async || Ok::<_, Error>(session.client.acls().await?.contains(fence));
    match session.client.delete_acls(std::slice::from_ref(fence)).await.swap_remove(0) {
        Outcome::Applied => {}
        // Whoever may not delete it could not create it either.
        Outcome::Rejected(error) if error.kind == ErrorKind::Denied && !stands().await? => {}
        Outcome::Rejected(error) if error.kind == ErrorKind::Unsupported => return Ok(()),
        Outcome::Rejected(error) | Outcome::Unknown(error) => return Err(error.into()),
    }
    within_wind_down(async {
        while stands().await? {
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    })
    .await
}

/// Undoes a fence while a command ends, and tells the operator if that fails.
pub(super) async fn wind_down(session: &Session, undo: impl AsyncFnMut() -> Result<()>) -> Result<()> {
    within_wind_down(session.patiently(undo)).await.inspect_err(|_| {
        let topic = &session.source;
        session.note(format!(
            "an ACL may still deny writes to `{topic}`: run this again, or lift it with \
             `retopic repartition abort {topic}`"
        ));
    })
}

async fn within_wind_down(work: impl Future<Output = Result<()>>) -> Result<()> {
    let late =
        |_| retopic_kafka::Error::new(ErrorKind::Unavailable, "the ACL that denies writes was not removed in time");
    tokio::time::timeout(WIND_DOWN, work).await.map_err(late)?
}

/// Gives a warning where there can be no fence.
pub(super) async fn set_for_growth(session: &Session) -> Result<Option<Finding>> {
    let (name, details) = (&session.source, Details { acls: true, ..Details::default() });
    let snapshot = admin::observe(session, &[name], details).await?;
    let topic = admin::require_topic(&snapshot, name)?;
    let fence = match acls::fence(&snapshot, name) {
        Ok(Some(fence)) => fence,
        unneeded => return Ok(unneeded.err()),
    };
    match held_for(session).await? {
        None => hold::place(&session.client, &session.run.state, (&snapshot, &session.options), (name, name)).await?,
        Some(target) if target == *name => {}
        Some(target) => return Err(in_the_way(name, &target).into()),
    }
    match admin::change(session, &snapshot, topic, [Some(Step::Grant { acls: vec![fence] })]).await {
        Err(Error::Stopped(refusal)) if refusal.code == UNAVAILABLE => Ok(Some(acls::unfenced(name, &refusal.message))),
        result => result.map(|()| None),
    }
}

pub(super) async fn lift_for_growth(session: &Session) -> Result<()> {
    if is_set_for_growth(session).await? {
        lift(session, &acls::deny_writes(&session.source)).await?;
        hold::lift(&session.client, &session.run.state, &session.source).await?;
    }
    Ok(())
}

pub(super) async fn is_set_for_growth(session: &Session) -> Result<bool> {
    Ok(held_for(session).await?.as_ref() == Some(&session.source))
}

async fn held_for(session: &Session) -> Result<Option<TopicName>> {
    Ok(hold::list(&session.client, &session.run.state).await?.remove(&session.source))
}

/// What a hold means to another repartition.
pub(super) fn in_the_way(source: &TopicName, target: &TopicName) -> Finding {
    let finding = if source == target {
        let finding = Finding::error(REPARTITIONING, format!("a growth in place keeps producers off `{source}`"));
        finding.next(format!("If it has died, run it again, or let them in with `retopic repartition abort {source}`."))
    } else {
        let finding = Finding::error(REPARTITIONING, format!("`{source}` is being repartitioned into `{target}`"));
        finding.next("Finish that repartition first.")
    };
    finding.on(target)
}
