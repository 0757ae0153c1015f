//! Carries out a plan. It chooses when, never what.
//!
//! Each tick reads the cluster, moves every topic on as far as that reading allows, takes back what finished moves
//! no longer need, and sends one batch of writes. Nothing counts as done until a later reading shows it.

mod attempt;
mod gate;
mod guard;
mod irreversible;
mod lists;
pub(crate) mod meter;
mod min_isr;
mod move_run;
mod outcome;
mod rates;
mod seeding;
mod tick;
mod topic_run;
mod trailing;
mod view;
mod window;
pub(crate) mod writes;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use retopic_kafka::{Client, ErrorKind, Producer};
use retopic_model::codes::run::STOPPED;
use retopic_model::{Event, Finding, Growth, Plan, RunProgress, Snapshot, TopicName, TopicReport};
use retopic_planner::Options;
use tokio_util::sync::CancellationToken;

use self::gate::Gate;
use self::lists::ThrottledReplicas;
use self::meter::Meter;
use self::min_isr::TemporaryMinIsr;
use self::rates::Rates;
use self::topic_run::TopicRun;
use self::trailing::Doubt;
use self::view::View;
use crate::state::{Journal, Wish};
use crate::{Error, Events};

pub(crate) use outcome::untouched;

/// The operator's limits on a run.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    pub max_moves: Option<usize>,
    pub timeout: Option<Duration>,
    pub stop_after: Option<Duration>,
}

impl Pace {
    /// Two hours, or twice the estimate if that is longer.
    pub fn default_timeout(estimate: Option<Duration>) -> Duration {
        estimate.unwrap_or_default().saturating_mul(2).max(Duration::from_secs(2 * 3600))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Go,
    /// Finish what runs, and start nothing.
    WindDown,
    /// Only take back what is no longer needed.
    Leave,
}

pub(crate) struct Executed {
    pub topics: Vec<TopicReport>,
    pub findings: Vec<Finding>,
    pub growths: Vec<Growth>,
    /// Whether any step was sent or taken over.
    pub changed_anything: bool,
}

pub(crate) struct Executor<'a> {
    client: &'a Client,
    plan: &'a Plan,
    options: &'a Options,
    pace: &'a Pace,
    events: &'a Events,
    journal: &'a mut Journal,
    started: Instant,
    mode: Mode,
    view: View,
    topics: Vec<TopicRun<'a>>,
    gate: Gate,
    meter: Meter,
    lists: ThrottledReplicas,
    rates: Rates,
    min_isr: TemporaryMinIsr,
    producer: Option<Producer>,
    groups_read_at: Instant,
    is_cleaned_up: bool,
    growths: BTreeMap<TopicName, Growth>,
    findings: Vec<Finding>,
}

impl<'a> Executor<'a> {
    pub(crate) fn new(
        client: &'a Client,
        plan: &'a Plan,
        (snapshot, read_at): (Snapshot, Instant),
        options: &'a Options,
        pace: &'a Pace,
        events: &'a Events,
        journal: &'a mut Journal,
    ) -> Self {
        Self {
            gate: Gate::new(&snapshot, &plan.drain),
            meter: Meter::new(plan),
            rates: Rates::new(journal.open()),
            view: View::new(snapshot, read_at, trailing::under(plan.changes())),
            topics: plan.changes().map(TopicRun::new).collect(),
            lists: ThrottledReplicas::default(),
            min_isr: TemporaryMinIsr::default(),
            producer: None,
            groups_read_at: Instant::now(),
            is_cleaned_up: false,
            growths: BTreeMap::new(),
            started: Instant::now(),
            mode: Mode::Go,
            findings: Vec::new(),
            client,
            plan,
            options,
            pace,
            events,
            journal,
        }
    }

    pub(crate) async fn run(mut self, interrupt: &CancellationToken) -> Executed {
        const CLEAN_UP: Duration = Duration::from_secs(15);
        let estimate = self.plan.cost.estimated_seconds.map(Duration::from_secs);
        let timeout = self.pace.timeout.unwrap_or(Pace::default_timeout(estimate));
        let cut_short = tokio::select! {
            biased;
            () = interrupt.cancelled() => Some("interrupted".to_owned()),
            () = tokio::time::sleep(timeout) => Some("the timeout has passed".to_owned()),
            reason = self.work() => reason,
        };
        if let Some(reason) = cut_short {
            self.stop(Mode::Leave, reason);
        }
        self.mode = Mode::Leave;
        if self.journal.lease().holds() {
            // What cannot be taken back in time stays in the journal, and the report says so.
            self.is_cleaned_up = tokio::time::timeout(CLEAN_UP, self.clean_up()).await == Ok(true);
        }
        self.into_outcome()
    }

    /// Ticks until there is nothing left to wait for, or returns why it must stop at once.
    async fn work(&mut self) -> Option<String> {
        self.require_transactions().await;
        let (mut pause, mut trouble, mut denial) = (Duration::ZERO, None, Doubt::default());
        loop {
            if !self.journal.lease().holds() {
                return Some("the lock could not be renewed in time, so another run may hold it".into());
            }
            match self.journal.lease().wish() {
                Some(Wish::Stop) => return Some("another run asked for the lock".into()),
                Some(Wish::Pause) => self.stop(Mode::WindDown, "paused by `retopic pause`".into()),
                None if self.pace.stop_after.is_some_and(|limit| self.started.elapsed() >= limit) => {
                    self.stop(Mode::WindDown, "the time of `--stop-after` has passed".into());
                }
                None => {}
            }
            let wrote = match self.tick().await {
                Ok(wrote) => {
                    trouble = None;
                    denial.clear();
                    wrote
                }
                // Waiting does not bring back a right, and without it no move can be seen to end.
                Err(Error::Kafka(error)) if error.kind == ErrorKind::Denied && denial.outlasts(self.view.trailing) => {
                    return Some(error.message);
                }
                Err(error) => {
                    let message = format!("trying again: {error}");
                    if trouble.replace(message.clone()).as_ref() != Some(&message) {
                        (self.events)(Event::Note(message));
                    }
                    false
                }
            };
            self.report_progress();
            let waits = |topic: &TopicRun| !topic.has_ended() && (self.mode == Mode::Go || topic.is_busy());
            if !self.topics.iter().any(waits) {
                return None;
            }
            pause = self.next_pause(if wrote { Duration::ZERO } else { pause });
            tokio::time::sleep(pause).await;
        }
    }

    /// Quick just after a write, slower as a run gets long, and never so quick that reading loads the cluster.
    fn next_pause(&self, last: Duration) -> Duration {
        let longest = (self.started.elapsed() / 40).clamp(Duration::from_millis(40), Duration::from_millis(500));
        let for_size = Duration::from_micros(10) * self.view.partitions_polled;
        (last * 3 / 2).clamp(Duration::from_millis(8), longest).max(for_size)
    }

    fn position(&self, name: &TopicName) -> Option<usize> {
        self.topics.binary_search_by(|topic| topic.name().cmp(name)).ok()
    }

    fn topic(&self, name: &TopicName) -> Option<&TopicRun<'a>> {
        self.position(name).map(|index| &self.topics[index])
    }

    fn stop(&mut self, mode: Mode, reason: String) {
        if self.mode != mode {
            self.mode = mode;
            let then = if mode == Mode::WindDown { "finishing what runs" } else { "leaving moves to run" };
            (self.events)(Event::Note(format!("{reason}: {then}")));
            self.findings.push(Finding::warning(STOPPED, reason));
        }
    }

    fn report_progress(&mut self) {
        let progress = self.meter.progress(&self.topics);
        self.journal.lease().publish(RunProgress {
            topics_done: progress.topics_done,
            topics: progress.topics,
            moves_done: progress.moves_done,
            moves: progress.moves,
            remaining_seconds: progress.copy.as_ref().and_then(|copy| copy.remaining).map(|time| time.as_secs()),
        });
        if progress.topics > 0 {
            (self.events)(Event::Progress(progress));
        }
    }
}
