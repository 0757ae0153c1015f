//! A whole run: plan, ask, lock, read again, execute, record.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use retopic_kafka::Client;
use retopic_model::codes::run::LEFT_OPEN;
use retopic_model::{
    Event, Finding, Missing, Plan, Report, RunId, RunInfo, Selection, Snapshot, Topic, TopicName, TopicPartition,
    TopicReport, WriteKind,
};
use retopic_planner::Options;
use tokio_util::sync::CancellationToken;

use crate::execute::{self, Executed, Executor};
use crate::planning;
use crate::preflight::{self, Purpose};
use crate::run_folder::RunFolder;
use crate::state::lock::{self, Acquired, Dead};
use crate::state::{Claim, Entry, Journal, Log, Open, Record, RunRecord, State, Subject, history, run_key};
use crate::{Error, Events, Pace, Request, Result, Source, StateLocation};

/// A reading older than this is made again once the lock is held.
const FRESH_FOR: Duration = Duration::from_secs(5);
/// How often a plan is made again because the cluster changed while we waited.
const REPLANS: usize = 3;
/// Above this many bytes of names, a claim covers every topic.
const CLAIM_BYTES: usize = 500_000;

pub struct RunOptions {
    pub state: StateLocation,
    pub state_dir: PathBuf,
    pub lock_wait: Duration,
    pub lease: Duration,
    pub pace: Pace,
    pub events: Events,
    /// Winds the run down: it leaves running moves journalled and throttled, and reports.
    pub interrupt: CancellationToken,
}

pub struct Applied {
    pub plan: Plan,
    pub report: Report,
    pub folder: PathBuf,
}

/// `confirm` sees every plan that would change something, and may refuse it with an error.
pub async fn apply(
    client: &Client,
    request: &Request,
    options: &RunOptions,
    confirm: &mut dyn FnMut(&Plan) -> Result<()>,
) -> Result<Applied> {
    let (started, mut at_prompt) = (Instant::now(), Duration::ZERO);
    let confirm = &mut |plan: &Plan| {
        let asked = Instant::now();
        confirm(plan).inspect(|()| at_prompt += asked.elapsed())
    };
    let run = Run { client, request, options, info: new_run(request.source.command()) };
    // Until the first write, an interrupt can simply drop the work. A claim left that way lapses by itself.
    let ready = options.interrupt.run_until_cancelled(run.get_ready(confirm)).await.ok_or(Error::Interrupted)??;
    let Ready { plan, snapshot, locked } = ready;
    let folder = RunFolder::create(&options.state_dir, run.info.started_at, &snapshot, &plan);
    let (folder, executed) = match (folder, locked) {
        (Ok(folder), Some(locked)) => (folder, run.execute(&plan, snapshot, *locked).await?),
        (Ok(folder), None) => (folder, execute::untouched(&plan, &snapshot)),
        (Err(error), locked) => return Err(give_up(locked.map(|locked| locked.journal), error).await),
    };
    let Executed { topics, findings, growths, .. } = executed;
    let (RunInfo { id, started_at, .. }, duration_ms) = (run.info, (started.elapsed() - at_prompt).as_millis() as u64);
    let report =
        Report { run: id, cluster_id: plan.cluster_id.clone(), started_at, duration_ms, topics, findings, growths };
    if let Err(error) = folder.save_report(&report) {
        (options.events)(Event::Note(format!("the report was not saved: {error}")));
    }
    Ok(Applied { plan, report, folder: folder.0 })
}

fn new_run(command: &str) -> RunInfo {
    let started_at = Timestamp::now();
    let user = ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    RunInfo {
        id: RunId::from(format!("{}-{:06x}", started_at.strftime("%Y%m%dT%H%M%SZ"), fastrand::u32(..1 << 24))),
        operator: format!("{}@{}", user.as_deref().unwrap_or("unknown"), gethostname::gethostname().display()),
        command: command.into(),
        started_at,
    }
}

async fn give_up(journal: Option<Journal>, error: Error) -> Error {
    if let Some(journal) = journal {
        // A lock that cannot be released lapses.
        let _ = journal.release().await;
    }
    error
}

struct Run<'a> {
    client: &'a Client,
    request: &'a Request,
    options: &'a RunOptions,
    info: RunInfo,
}

struct Ready {
    plan: Plan,
    snapshot: Snapshot,
    /// `None` where there is nothing to write.
    locked: Option<Box<Locked>>,
}

struct Locked {
    journal: Journal,
    log: Log,
    state: State,
    /// Dead runs whose work this one goes on with.
    succeeds: BTreeSet<RunId>,
    /// Whether the claim covers what other runs left open.
    adopts: bool,
    /// When the snapshot was begun.
    read_at: Instant,
}

impl Run<'_> {
    async fn get_ready(&self, confirm: &mut dyn FnMut(&Plan) -> Result<()>) -> Result<Ready> {
        let Self { client, request: Request { source, options: choices }, options, .. } = *self;
        let deadline = Instant::now() + options.lock_wait;
        let (mut dead, mut replans) = (Dead::new(), 0);
        loop {
            let mut log = Log::open(client, &options.state).await?;
            // Whether a run is alive decides whose its open entries are.
            let writers: BTreeSet<_> = State::of(&log)?.entries.into_iter().map(|(run, _)| run).collect();
            lock::find_dead(&mut log, &mut dead, |run, _| writers.contains(run), &options.events).await?;
            let state = State::of(&log)?;
            let is_alive =
                |run: &RunId| state.claims.get(run).is_some_and(|claimed| dead.get(run) != Some(&claimed.heard_at));
            let (read_at, log_end) = (Instant::now(), log.contents.end);
            let unfinished = state.unfinished(is_alive, |topic, open| self.request.cancels(topic, open));
            let mut seen = planning::see(client, source, choices).await?;
            let mut plan = seen.decide(client, source, choices, &unfinished).await?;
            preflight::check(client, &mut plan, Purpose::Apply).await;
            let Some(claim) = self.claim(&plan, &seen.snapshot, &state.open(|run| !is_alive(run))) else {
                return Ok(Ready { plan, snapshot: seen.snapshot, locked: None });
            };
            if state.claims.iter().any(|(run, other)| is_alive(run) && other.claim.conflicts_with(&claim)) {
                lock::wait_for_rivals(&mut log, &claim, &mut dead, deadline, &options.events).await?;
                continue;
            }
            if plan.has_changes() {
                confirm(&plan)?;
            }
            let mut limits = choices.limits.clone();
            limits.excluded.extend(&plan.drain);
            log.create(&seen.snapshot, &limits).await?;
            let Some(Acquired { lease, state, succeeds }) = lock::try_acquire(&mut log, &claim, &dead).await? else {
                lock::wait_for_rivals(&mut log, &claim, &mut dead, deadline, &options.events).await?;
                continue;
            };
            let journal = Journal::new(log.clone(), self.info.id.clone(), lease);
            let only_our_claim_is_new = log.contents.end <= log_end + 1;
            let (plan, snapshot) = if only_our_claim_is_new && read_at.elapsed() < FRESH_FOR {
                (plan, seen.snapshot)
            } else {
                match self.read_again(plan, &state, &claim).await {
                    Ok(fresh) => fresh,
                    Err(Error::Stale(_)) if !matches!(source, Source::Saved(_)) && replans < REPLANS => {
                        journal.release().await?;
                        (options.events)(Event::Note(
                            "the cluster changed meanwhile, so the plan is made again".into(),
                        ));
                        replans += 1;
                        continue;
                    }
                    Err(error) => return Err(give_up(Some(journal), error).await),
                }
            };
            return Ok(Ready {
                plan,
                snapshot,
                locked: Some(Box::new(Locked { journal, log, state, succeeds, adopts: claim.moves_replicas, read_at })),
            });
        }
    }

    /// The lock that the plan needs, or `None` if there is nothing to write.
    fn claim(&self, plan: &Plan, snapshot: &Snapshot, orphans: &Open) -> Option<Claim> {
        // Whoever cannot see moves cannot tell which of them still need their throttles.
        let orphans = if snapshot.gap(&Missing::Reassignments).is_some() { &Open::default() } else { orphans };
        let mut topics: BTreeSet<TopicName> = orphans.topics();
        let has_orphans = !topics.is_empty() || orphans.rates.keys().any(|&broker| snapshot.is_live(broker));
        let moves = plan.changes().flat_map(|topic| &topic.steps).any(|step| step.kind() == WriteKind::Reassign);
        topics.extend(plan.changes().map(|topic| topic.name.clone()));
        (has_orphans || plan.has_changes()).then(|| Claim {
            holder: self.info.clone(),
            lease_ms: self.options.lease.as_millis() as u64,
            topics: (topics.iter().map(|name| name.len() + 3).sum::<usize>() < CLAIM_BYTES).then_some(topics),
            moves_replicas: moves || has_orphans,
        })
    }

    /// What is left of a confirmed plan, now that nobody else can change its topics.
    async fn read_again(&self, plan: Plan, state: &State, claim: &Claim) -> Result<(Plan, Snapshot)> {
        let is_others = |run: &RunId| state.claims.contains_key(run) || !claim.moves_replicas;
        let unfinished = state.unfinished(is_others, |topic, open| self.request.cancels(topic, open));
        let options = Options {
            selection: Selection::default(),
            throttle: plan.cost.throttle,
            defers_to_slower_throttle: false,
            ..self.request.options.clone()
        };
        let saved = Source::Saved(Box::new(plan));
        let mut seen = planning::see(self.client, &saved, &options).await?;
        Ok((seen.decide(self.client, &saved, &options, &unfinished).await?, seen.snapshot))
    }

    async fn execute(&self, plan: &Plan, snapshot: Snapshot, locked: Locked) -> Result<Executed> {
        let Locked { mut journal, log, state, mut succeeds, adopts, read_at } = locked;
        let (id, options) = (&self.info.id, self.options);

        let is_changed = |name: &TopicName| {
            plan.topics
                .binary_search_by(|topic| topic.name.cmp(name))
                .is_ok_and(|index| !plan.topics[index].steps.is_empty())
        };
        // A half-changed topic stays with the run that began it, so that a rollback finds that run and no other.
        let is_mixed = |name: &TopicName| snapshot.topic(name).is_some_and(Topic::has_mixed_factors);
        let takes =
            |entry: &Entry| adopts && !matches!(entry, Entry::HalfChanged(name) if is_mixed(name) && !is_changed(name));
        let adopted = journal.adopt(&state, takes);
        for leftover in journal.open().leftovers() {
            (options.events)(Event::Note(format!("taking over from an earlier run: {leftover}")));
        }
        succeeds.extend(adopted.into_iter().filter_map(|(run, subject)| match subject {
            Subject::Move(TopicPartition { topic, .. })
            | Subject::HalfChanged(topic)
            | Subject::Seed(topic)
            | Subject::MinIsr(topic) => is_changed(&topic).then_some(run),
            Subject::Rates(_) => None,
        }));
        let mut record = None;
        if plan.has_changes() {
            let (chunks, expired) = match history::store(&log, &state, id, plan).await {
                Ok(stored) => stored,
                Err(error) => return Err(give_up(Some(journal), error).await),
            };
            let undoes = if let Source::Rollback(recorded) = &self.request.source {
                Some(recorded.run.id.clone())
            } else {
                None
            };
            let run = RunRecord {
                info: self.info.clone(),
                adopted: succeeds,
                undoes,
                topics: plan.changes().count(),
                chunks,
                succeeded: None,
            };
            journal.stage(expired.into_iter().chain([Record::Run(run.clone()).edit(id)]));
            record = Some(run);
        }
        let executor = Executor::new(
            self.client,
            plan,
            (snapshot, read_at),
            &self.request.options,
            &options.pace,
            &options.events,
            &mut journal,
        );
        let mut executed = executor.run(&options.interrupt).await;
        let mut erased = Vec::new();
        match record {
            Some(run) if executed.changed_anything => {
                // A rollback of some topics is not yet a rollback of the run.
                let is_whole = run.undoes.is_none() || self.request.options.selection.0.is_empty();
                let succeeded = Some(is_whole && executed.topics.iter().all(TopicReport::is_done));
                journal.stage([Record::Run(RunRecord { succeeded, ..run }).edit(id)]);
            }
            Some(run) => {
                erased.extend(history::erasure(&run));
                journal.stage([(run_key(id), None)]);
            }
            None => {}
        }
        if let Err(error) = async { journal.release().await.and(log.history().append(&erased).await) }.await {
            let finding = Finding::warning(LEFT_OPEN, format!("the lock was not released: {error}"));
            executed.findings.push(finding.next("The next run takes it over after a short wait."));
        }
        Ok(executed)
    }
}
