//! One topic's way through its steps, to a verified end.

use std::time::{Duration, Instant};

use retopic_model::codes::run::{CHANGED_MEANWHILE, NOT_CONFIRMED};
use retopic_model::config::{self, MIN_ISR};
use retopic_model::{Finding, Partition, RunStatus, Shape, Step, Topic, TopicName, TopicPlan, named};

use super::attempt::Attempt;
use super::move_run::{MoveRun, Remark, Stage};
use super::trailing::Doubt;
use super::view::{Focus, View};
use crate::state::Open;

/// How long replicas that are online get to come into sync once the last step shows.
const SETTLING: Duration = Duration::from_secs(20);

pub(super) struct TopicRun<'a> {
    pub plan: &'a TopicPlan,
    /// The present step's index. Past the last, the topic is being verified.
    position: usize,
    entered: Instant,
    /// Of the present step, if it moves partitions.
    pub moves: Vec<MoveRun>,
    /// Of the present step, if it does not.
    pub attempt: Attempt,
    /// The part of that step that the last reading allows to be sent now.
    pub due: Option<Step>,
    doubt: Doubt,
    pub waits_for: Option<String>,
    pub told_of_disk: bool,
    pub findings: Vec<Finding>,
    /// When anything was first sent or taken over.
    pub began: Option<Instant>,
    pub end: Option<(RunStatus, Instant)>,
}

impl<'a> TopicRun<'a> {
    pub(super) fn new(plan: &'a TopicPlan) -> Self {
        let (moves, attempt, due, doubt, waits_for, told_of_disk, findings, began, end) = Default::default();
        let mut run = Self {
            plan,
            position: 0,
            entered: Instant::now(),
            moves,
            attempt,
            due,
            doubt,
            waits_for,
            told_of_disk,
            findings,
            began,
            end,
        };
        run.enter(0);
        run
    }

    pub(super) fn name(&self) -> &'a TopicName {
        &self.plan.name
    }

    pub(super) fn step(&self) -> Option<&'a Step> {
        self.plan.steps.get(self.position).filter(|_| !self.has_ended())
    }

    pub(super) fn steps_done(&self) -> &'a [Step] {
        &self.plan.steps[..self.position]
    }

    pub(super) fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// A failed topic starts nothing new, but sees its running moves out.
    pub(super) fn is_failing(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// Whether something that it began is still to be seen through.
    pub(super) fn is_busy(&self) -> bool {
        !self.has_ended()
            && (matches!(self.step(), None | Some(Step::SeedOffsets(_)))
                || self.attempt.may_have_landed()
                || self.moves.iter().any(MoveRun::is_in_flight))
    }

    pub(super) fn note(&mut self, finding: Finding) {
        // One cause often hits every partition.
        if self.findings.iter().filter(|noted| noted.code == finding.code).count() < 3 {
            self.findings.push(finding.on(self.name()));
        }
    }

    /// A config is read only for a step that was sent or `is_next` to be.
    pub(super) fn add_to(&self, focus: &mut Focus, is_next: bool) {
        focus.topics.insert(self.name().clone());
        match self.step() {
            Some(Step::SetConfig { changes }) if is_next || self.is_busy() => {
                focus
                    .configs
                    .push((self.name().clone(), Some(changes.iter().map(|change| change.key.clone()).collect())));
            }
            Some(Step::Grant { .. } | Step::Revoke { .. }) => focus.acls = true,
            _ => {}
        }
    }

    pub(super) fn time_in_step(&self) -> Duration {
        self.entered.elapsed()
    }

    pub(super) fn next_step(&mut self) {
        self.enter(self.position + 1);
    }

    fn enter(&mut self, position: usize) {
        (self.position, self.entered, self.attempt) = (position, Instant::now(), Attempt::NotSent);
        self.doubt.clear();
        self.moves = match self.step() {
            Some(Step::Reassign { moves, .. }) => moves.iter().map(MoveRun::forward).collect(),
            Some(Step::Cancel { moves }) => moves.iter().map(MoveRun::cancelling).collect(),
            _ => Vec::new(),
        };
    }

    fn finish(&mut self, status: RunStatus) {
        self.moves.iter_mut().filter(|each| !each.has_ended()).for_each(|each| each.stage = Stage::Failed);
        self.end = Some((status, Instant::now()));
    }

    pub(super) fn block(&mut self, finding: Finding) {
        self.note(finding);
        self.finish(RunStatus::Blocked);
    }

    fn fail(&mut self, finding: Finding) {
        self.note(finding);
        self.finish(RunStatus::Failed);
    }

    /// Goes as far as one reading allows.
    pub(super) fn advance(&mut self, view: &View, open: &Open) {
        (self.due, self.waits_for) = (None, None);
        let topic = view.snapshot.topic(self.name());
        let needs_acls = matches!(self.step(), Some(Step::Grant { .. } | Step::Revoke { .. }));
        if let Some(reason) = view.denied.get(self.name()).or(view.acls_denied.as_ref().filter(|_| needs_acls)) {
            return self.fail(Finding::error(NOT_CONFIRMED, format!("the topic can no longer be read: {reason}")));
        }
        let deletes = self.plan.steps.contains(&Step::Delete);
        let is_replaced = topic.is_some_and(|topic| self.plan.topic_id.is_some() && topic.id != self.plan.topic_id);
        if !self.has_ended() && (is_replaced || (topic.is_none() && self.plan.before.is_some() && !deletes)) {
            return self.fail(Finding::error(CHANGED_MEANWHILE, "the topic was deleted during the run"));
        }
        while !self.has_ended() {
            let is_done = match (self.step(), topic) {
                (None, _) if self.is_failing() => false,
                (None, _) => return self.verify(view, topic),
                (Some(Step::Reassign { .. } | Step::Cancel { .. }), Some(topic)) => self.watch_moves(view, topic),
                // No reading shows commits, so the executor ends this step itself.
                (Some(Step::SeedOffsets(_)), _) => false,
                (Some(step), _) => self.watch_step(step, view, topic, open),
            };
            if self.is_failing() && !self.moves.iter().any(MoveRun::is_in_flight) {
                return self.finish(RunStatus::Failed);
            }
            if !is_done {
                return;
            }
            self.next_step();
            // This reading did not cover the configs or ACLs that the next step depends on.
            if matches!(self.step(), Some(Step::SetConfig { .. } | Step::Grant { .. } | Step::Revoke { .. })) {
                return;
            }
        }
    }

    fn watch_moves(&mut self, view: &View, topic: &Topic) -> bool {
        let min_isr = view.snapshot.min_isr(topic);
        let mut found = Vec::new();
        for each in &mut self.moves {
            let Some(partition) = topic.partition(each.planned.partition) else { continue };
            match each.advance(view, partition, min_isr) {
                Some(Remark::Waits(reason)) => self.waits_for = Some(reason),
                Some(Remark::Found(finding)) => found.push(finding),
                None => {}
            }
            self.began = self.began.or_else(|| each.is_in_flight().then(Instant::now));
        }
        found.into_iter().for_each(|finding| self.note(finding));
        self.moves.iter().all(MoveRun::has_ended)
    }

    fn watch_step(&mut self, step: &Step, view: &View, topic: Option<&Topic>, open: &Open) -> bool {
        let new_min_isr = match step {
            Step::SetConfig { changes } => changes.iter().find(|change| change.key == MIN_ISR),
            _ => None,
        };
        if new_min_isr.is_some() && open.min_isr.contains_key(self.name()) {
            return false;
        }
        let rest = match retopic_planner::remaining(step, topic, &|acl| view.acls.contains(acl)) {
            Ok(None) => return true,
            Ok(Some(rest)) => rest,
            Err(change) => {
                if self.doubt.outlasts(view.trailing) {
                    self.note(Finding::error(CHANGED_MEANWHILE, change));
                }
                return false;
            }
        };
        self.doubt.clear();
        if self.attempt.is_overdue(view.trailing) {
            self.note(Finding::error(NOT_CONFIRMED, "the brokers answered, but do not show the change"));
        } else if self.attempt.may_send() {
            let raised_to =
                new_min_isr.map(|change| config::min_isr(change.to.as_deref().or(view.snapshot.inherited(MIN_ISR))));
            self.waits_for = obstacle(&rest, view, topic, raised_to);
            self.due = self.waits_for.is_none().then_some(rest);
        }
        false
    }

    fn verify(&mut self, view: &View, topic: Option<&Topic>) {
        let counts = |shape: &Shape| (shape.partitions, shape.replication_factor, shape.highest_replication_factor);
        let reshapes = self.plan.before.as_ref().map(counts) != self.plan.after.as_ref().map(counts);
        if reshapes && topic.map(Shape::of).as_ref().map(counts) != self.plan.after.as_ref().map(counts) {
            if self.doubt.outlasts(view.trailing) {
                self.fail(Finding::error(
                    CHANGED_MEANWHILE,
                    "every step was made, but the topic has another shape now",
                ));
            }
            return;
        }
        let behind: Vec<_> =
            topic.iter().flat_map(|topic| &topic.partitions).filter(|partition| !partition.has_full_isr()).collect();
        // Waiting cannot help a replica that is offline, or one that we did not touch.
        let touched_replicas = reshapes || self.plan.moves().next().is_some();
        let may_catch_up = |partition: &&Partition| {
            partition.out_of_sync().iter().any(|broker| !partition.offline.contains(broker))
                || partition.leader.is_none()
        };
        if behind.is_empty() {
            self.finish(RunStatus::Applied);
        } else if !touched_replicas
            || !behind.iter().any(may_catch_up)
            || self.entered.elapsed() > view.trailing + SETTLING
        {
            self.finish(RunStatus::NotInSync);
        }
    }
}

/// What the rules, checked again on the last reading, make a step wait for.
fn obstacle(step: &Step, view: &View, topic: Option<&Topic>, new_min_isr: Option<usize>) -> Option<String> {
    let snapshot = &view.snapshot;
    let mut partitions = topic.iter().flat_map(|topic| &topic.partitions);
    match step {
        // Kafka would give the new partitions the inflated factor of a moving one.
        Step::AddPartitions { .. } if partitions.any(|each| each.reassignment.is_some()) => {
            Some("a move of its partitions to end".into())
        }
        Step::AddPartitions { assignment, .. } | Step::Create { assignment, .. } => {
            let down = assignment.iter().flatten().find(|&&broker| !snapshot.is_live(broker))?;
            Some(format!("{} to come back", named("broker", [down])))
        }
        Step::SetConfig { .. } => {
            let raised = new_min_isr.filter(|&new| topic.is_some_and(|topic| new > snapshot.min_isr(topic)))?;
            partitions
                .any(|each| each.isr.len() < raised)
                .then(|| format!("{raised} replicas of each partition to be in sync"))
        }
        _ => None,
    }
}
