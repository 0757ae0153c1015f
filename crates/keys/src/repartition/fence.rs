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
use retopic_model::{Acl, Finding, Snapshot, Step, Topic, TopicName};

use super::{Error, Result, Session, acls, admin};

/// How long a command that is ending goes on trying to let the producers back in.
const WIND_DOWN: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

pub(super) async fn set(session: &Session, snapshot: &Snapshot, topic: &Topic, fence: &Acl) -> Result<()> {
    admin::change(session, snapshot, topic, [Some(Step::Grant { acls: vec![fence.clone()] })]).await
}

/// Undoes a [`lift`], and bypasses the executor as that does.
pub(super) async fn restore(session: &Session, fence: &Acl) -> Result<()> {
    match session.client.create_acls(std::slice::from_ref(fence)).await.swap_remove(0) {
        Outcome::Applied => Ok(()),
        Outcome::Rejected(error) | Outcome::Unknown(error) => Err(error.into()),
    }
}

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
    within_wind_down(session.patiently(undo)).await.inspect_err(|_| warn(session))
}

pub(super) fn warn(session: &Session) {
    let topic = &session.source;
    session.note(format!(
        "an ACL may still deny writes to `{topic}`: run this again, or lift it with `retopic repartition abort {topic}`"
    ));
}

async fn within_wind_down(work: impl Future<Output = Result<()>>) -> Result<()> {
    let late =
        |_| retopic_kafka::Error::new(ErrorKind::Unavailable, "the ACL that denies writes was not removed in time");
    tokio::time::timeout(WIND_DOWN, work).await.map_err(late)?
}

/// What one run knows of a growth's fence. The default is a run that has set none.
#[derive(Default)]
pub(super) struct ForGrowth {
    is_held: bool,
    is_sent: bool,
    /// The ACL was not confirmed, so it can land after it was lifted.
    may_land: bool,
}

impl ForGrowth {
    /// Gives a warning where there can be no fence.
    pub(super) async fn set(&mut self, session: &Session) -> Result<Option<Finding>> {
        let (name, details) = (&session.source, Details { acls: true, ..Details::default() });
        let snapshot = admin::observe(session, &[name], details).await?;
        let topic = admin::require_topic(&snapshot, name)?;
        match held_for(session).await? {
            Some(target) if target != *name => return Err(in_the_way(name, &target).into()),
            held => self.is_held = held.is_some(),
        }
        let fence = match acls::fence(&snapshot, name) {
            Ok(Some(fence)) => fence,
            unneeded => return Ok(unneeded.err()),
        };
        if !self.is_held {
            hold::place(&session.client, &session.run.state, (&snapshot, &session.options), (name, name)).await?;
            self.is_held = true;
        }
        match set(session, &snapshot, topic, &fence).await {
            Err(Error::Stopped(refusal)) if refusal.code == UNAVAILABLE => {
                Ok(Some(acls::unfenced(name, &refusal.message)))
            }
            result => {
                (self.is_sent, self.may_land) = (true, result.as_ref().is_err_and(admin::may_land));
                result.map(|()| None)
            }
        }
    }

    /// An abort, or another run that ends, takes the fence away together with the hold.
    pub(super) async fn require_held(&self, session: &Session) -> Result<()> {
        if self.is_held && !is_set_for_growth(session).await? {
            let message = format!("another process has ended the growth of `{}`, so this one stops", session.source);
            return Err(retopic_engine::Error::Locked(message).into());
        }
        Ok(())
    }

    pub(super) async fn lift(&self, session: &Session) -> Result<()> {
        let undo = async || {
            if self.is_sent || is_set_for_growth(session).await? {
                lift(session, &acls::deny_writes(&session.source)).await?;
            }
            if self.may_land {
                warn(session);
            } else if is_set_for_growth(session).await? {
                hold::lift(&session.client, &session.run.state, &session.source).await?;
            }
            Ok(())
        };
        wind_down(session, undo).await
    }
}

/// Fails while the source grows in place, or is the target of another copy.
pub(super) async fn require_no_target(session: &Session) -> Result<()> {
    let holds = hold::list(&session.client, &session.run.state).await?;
    match holds.iter().find(|(_, target)| **target == session.source) {
        Some((other, target)) => Err(in_the_way(other, target).into()),
        None => Ok(()),
    }
}

/// A source has one hold, and that of a growth is the only record of its fence.
pub(super) async fn hold_for_copy(session: &Session, snapshot: &Snapshot, target: &TopicName) -> Result<()> {
    require_no_target(session).await?;
    Ok(hold::place(&session.client, &session.run.state, (snapshot, &session.options), (&session.source, target))
        .await?)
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
