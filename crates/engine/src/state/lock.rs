//! Takes the lock.
//!
//! A run appends its claim, then reads past it. It holds the lock if no conflicting claim is there. Of two that race,
//! at least one sees the other; the later one withdraws. A holder counts as dead only after a silence, on the
//! contender's own clock, that is half as long again as the holder's lease.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use retopic_model::{Event, RunId};

use super::lease::Moment;
use super::summary::Claimed;
use super::{Claim, LONGEST_LEASE, Lease, Log, Record, State, unlock};
use crate::{Error, Events, Result};

const POLL: Duration = Duration::from_millis(100);

/// Runs that were found dead, each with the offset of its last sign of life.
pub(crate) type Dead = BTreeMap<RunId, i64>;

fn silence_needed(claim: &Claim) -> Duration {
    Duration::from_millis(claim.lease_ms).min(LONGEST_LEASE) * 3 / 2
}

pub(crate) fn held_by(claim: &Claim) -> Error {
    Error::Locked(format!("{} holds the lock. See `retopic status`, or wait for it with `--lock-wait`", claim.holder))
}

/// Watches the claims that `matters` picks until each has renewed, gone or stayed silent for too long.
pub(crate) async fn find_dead(
    log: &mut Log,
    dead: &mut Dead,
    matters: impl Fn(&RunId, &Claim) -> bool,
    events: &Events,
) -> Result<()> {
    let (start, state) = (Instant::now(), State::of(log)?);
    let unjudged =
        |(run, claimed): &(&RunId, &Claimed)| matters(run, &claimed.claim) && dead.get(*run) != Some(&claimed.heard_at);
    let mut doubtful: Vec<_> = state.claims.iter().filter(unjudged).collect();
    let mut told = false;
    while let Some((_, first)) = doubtful.first() {
        if !told && start.elapsed() > silence_needed(&first.claim) / 6 {
            let (holder, seconds) = (&first.claim.holder, silence_needed(&first.claim).as_secs_f64());
            events(Event::Note(format!("{holder} holds the lock but is silent; it is taken over after {seconds} s")));
            told = true;
        }
        tokio::time::sleep(POLL).await;
        let silent_for = start.elapsed();
        log.refresh().await?;
        let now = State::of(log)?;
        doubtful.retain(|(run, before)| {
            let is_silent = now.claims.get(*run).is_some_and(|claimed| claimed.heard_at == before.heard_at);
            let is_dead = is_silent && silent_for >= silence_needed(&before.claim);
            if is_dead {
                dead.insert((*run).clone(), before.heard_at);
            }
            is_silent && !is_dead
        });
    }
    Ok(())
}

pub(crate) struct Acquired {
    pub lease: Lease,
    /// Without the claims of the dead.
    pub state: State,
    /// Dead runs that had claimed some of the same topics.
    pub succeeds: BTreeSet<RunId>,
}

/// One attempt. `None` means that a rival, not known to be dead, is in the way.
pub(crate) async fn try_acquire(log: &mut Log, claim: &Claim, dead: &Dead) -> Result<Option<Acquired>> {
    let (run, length) = (&claim.holder.id, Duration::from_millis(claim.lease_ms));
    let is_dead = |run: &RunId, claimed: &Claimed| dead.get(run) == Some(&claimed.heard_at);
    let first_rival = |state: &State| {
        let others = state.claims.iter().filter(|(other, claimed)| *other != run && !is_dead(other, claimed));
        others.filter(|(_, claimed)| claimed.claim.conflicts_with(claim)).map(|(_, claimed)| claimed.claimed_at).min()
    };
    if first_rival(&State::of(log)?).is_some() {
        return Ok(None);
    }
    // The state topic may be seconds old and still without a leader, and that wait must not count against the lease.
    let mut sent = Moment::now();
    let (start, edit) = (Instant::now(), [Record::Lock(claim.clone()).edit(run)]);
    log.append(&edit).await?;
    if start.elapsed() > length / 4 {
        sent = Moment::now();
        log.append(&edit).await?;
    }
    let start = Instant::now();
    loop {
        log.refresh().await?;
        let mut state = State::of(log)?;
        let ours = state.claims.get(run).map(|claimed| claimed.claimed_at);
        match (first_rival(&state), ours) {
            (None, Some(_)) => {
                let lease = Lease::start(log, run.clone(), length, sent);
                let buried: Vec<_> = state.claims.extract_if(.., |run, claimed| is_dead(run, claimed)).collect();
                let strays = state.strays.drain(..).map(|key| (key, None));
                log.append(&buried.iter().flat_map(|(run, _)| unlock(run)).chain(strays).collect::<Vec<_>>()).await?;
                let succeeds =
                    buried.into_iter().filter(|(_, claimed)| claimed.claim.shares_topics(claim)).map(|(run, _)| run);
                return Ok(Some(Acquired { lease, state, succeeds: succeeds.collect() }));
            }
            // The rival came later, and is about to withdraw.
            (Some(theirs), Some(ours)) if ours < theirs && start.elapsed() < length / 4 => {
                tokio::time::sleep(POLL / 5).await
            }
            _ => {
                log.append(&unlock(run)).await?;
                log.refresh().await?;
                return Ok(None);
            }
        }
    }
}

/// Waits until no live claim conflicts with ours. Past `deadline`, a live one is an error.
pub(crate) async fn wait_for_rivals(
    log: &mut Log,
    claim: &Claim,
    dead: &mut Dead,
    deadline: Instant,
    events: &Events,
) -> Result<()> {
    let mut told = false;
    loop {
        let before = State::of(log)?;
        find_dead(log, dead, |_, other| other.conflicts_with(claim), events).await?;
        let state = State::of(log)?;
        let mut rivals = state
            .claims
            .iter()
            .filter(|(run, claimed)| claimed.claim.conflicts_with(claim) && dead.get(*run) != Some(&claimed.heard_at));
        match rivals.next() {
            None => return Ok(()),
            Some((run, _)) if !before.claims.contains_key(run) => {}
            Some((_, rival)) if Instant::now() >= deadline => return Err(held_by(&rival.claim)),
            Some((_, rival)) if !std::mem::replace(&mut told, true) => {
                events(Event::Note(format!("waiting for {}", rival.claim.holder)))
            }
            Some(_) => {}
        }
    }
}
