//! One partition's way from `from` to `to`, or back again when a running move is cancelled.

use std::time::Instant;

use retopic_kafka::Outcome;
use retopic_model::codes::plan::BELOW_MIN_ISR;
use retopic_model::codes::run::{CHANGED_MEANWHILE, MOVE_VANISHED, NOT_ELECTED};
use retopic_model::{Finding, Move, Partition, Replicas, named, same_brokers};

use super::attempt::Attempt;
use super::trailing::Doubt;
use super::view::View;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage {
    /// Stop the running move that goes the other way.
    Cancel,
    Reassign,
    Elect(Instant),
    Done,
    Failed,
}

pub(super) struct MoveRun {
    /// For a cancel, the reverse of the running move.
    pub planned: Move,
    pub stage: Stage,
    /// Of the present stage's write.
    pub attempt: Attempt,
    /// Whether the last reading allows that write now.
    pub is_due: bool,
    pub is_cancel: bool,
    /// Whether this run has journalled and throttled it.
    pub is_guarded: bool,
    doubt: Doubt,
}

/// What a reading says beyond the stage.
pub(super) enum Remark {
    Waits(String),
    Found(Finding),
}

impl MoveRun {
    pub(super) fn forward(planned: &Move) -> Self {
        let (attempt, doubt) = Default::default();
        Self {
            planned: planned.clone(),
            stage: Stage::Reassign,
            attempt,
            is_due: false,
            is_cancel: false,
            is_guarded: false,
            doubt,
        }
    }

    pub(super) fn cancelling(running: &Move) -> Self {
        Self { stage: Stage::Cancel, is_cancel: true, is_guarded: true, ..Self::forward(&running.reversed()) }
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.stage, Stage::Done | Stage::Failed)
    }

    /// Begun and not ended.
    pub(super) fn is_in_flight(&self) -> bool {
        !self.has_ended() && (self.is_cancel || self.stage != Stage::Reassign || self.attempt.may_have_landed())
    }

    pub(super) fn is_copying(&self) -> bool {
        self.is_in_flight() && self.copies()
    }

    /// Whether a copy is running or still to come.
    pub(super) fn copies(&self) -> bool {
        self.stage == Stage::Reassign && !self.is_cancel && !self.planned.added().is_empty()
    }

    /// The replica list to submit, where `None` cancels.
    pub(super) fn request(&self) -> Option<Replicas> {
        (self.stage != Stage::Cancel).then(|| self.planned.to.clone())
    }

    pub(super) fn settle(&mut self, earlier: Attempt, outcome: Outcome) -> Option<Finding> {
        let refusal = self.attempt.settle(earlier, outcome).err()?;
        let message = format!("partition {}: {}", self.planned.partition, refusal.message);
        if matches!(self.stage, Stage::Elect(_)) {
            self.stage = Stage::Done;
            return Some(Finding::warning(NOT_ELECTED, message));
        }
        self.stage = Stage::Failed;
        Some(Finding { message, ..refusal })
    }

    pub(super) fn advance(&mut self, view: &View, partition: &Partition, min_isr: usize) -> Option<Remark> {
        self.is_due = false;
        let remark = match self.stage {
            Stage::Cancel => self.watch_cancel(view, partition, min_isr),
            Stage::Reassign => self.watch_move(view, partition, min_isr),
            Stage::Elect(since) => self.watch_election(view, partition, since),
            Stage::Done | Stage::Failed => None,
        };
        if matches!(&remark, Some(Remark::Found(finding)) if finding.is_error()) {
            self.stage = Stage::Failed;
        }
        remark
    }

    fn enter(&mut self, stage: Stage) {
        (self.stage, self.attempt) = (stage, Attempt::NotSent);
        self.doubt.clear();
    }

    fn watch_cancel(&mut self, view: &View, partition: &Partition, min_isr: usize) -> Option<Remark> {
        let (id, original) = (self.planned.partition, &self.planned.to);
        if partition.reassignment.is_some() && partition.target() == self.planned.from {
            if !partition.keeps_isr(original, min_isr.min(original.len())) {
                let message =
                    format!("partition {id} needs its new replicas to stay in sync, so its move was left to finish");
                return Some(Remark::Found(Finding::error(BELOW_MIN_ISR, message)));
            }
            self.is_due = self.attempt.may_send();
            return None;
        }
        if partition.reassignment.is_none() && same_brokers(&partition.replicas, original) {
            self.enter(Stage::Reassign);
            return None;
        }
        let finding = || {
            Finding::error(CHANGED_MEANWHILE, format!("the move of partition {id} ended before it could be cancelled"))
                .next("`retopic rollback` moves it back.")
        };
        self.doubt.outlasts(view.trailing).then(|| Remark::Found(finding()))
    }

    fn watch_move(&mut self, view: &View, partition: &Partition, min_isr: usize) -> Option<Remark> {
        let Move { partition: id, from, to, .. } = &self.planned;
        if partition.reassignment.is_some() {
            if partition.target() != *to {
                return Some(Remark::Found(Finding::error(
                    CHANGED_MEANWHILE,
                    format!("somebody else is moving partition {id}"),
                )));
            }
            // Counting from the last sighting gives a broker's metadata time to show how the move ended.
            self.attempt = Attempt::Applied(Instant::now());
            self.doubt.clear();
            return None;
        }
        // A move that only adds replicas shows its target from the start, and also just after somebody cancels it.
        let has_arrived = self.is_cancel || self.planned.added().iter().all(|broker| partition.isr.contains(broker));
        if partition.replicas == *to && (has_arrived || self.doubt.outlasts(view.trailing)) {
            let since = Instant::now();
            self.enter(Stage::Elect(since));
            return self.watch_election(view, partition, since);
        }
        let is_at_start = partition.replicas == *from || (self.is_cancel && same_brokers(&partition.replicas, to));
        if self.attempt.is_overdue(view.trailing) && partition.replicas != *to {
            let message =
                format!("the move of partition {id} ended before it was complete; somebody may have cancelled it");
            return Some(Remark::Found(Finding::error(MOVE_VANISHED, message)));
        }
        if !is_at_start {
            let differs =
                partition.replicas != *to && !self.attempt.may_have_landed() && self.doubt.outlasts(view.trailing);
            let message = || retopic_planner::misplaced(&self.planned, &partition.replicas);
            return differs.then(|| Remark::Found(Finding::error(CHANGED_MEANWHILE, message())));
        }
        self.doubt.clear();
        if !self.attempt.may_send() {
            return None;
        }
        let down: Vec<_> = self.planned.added().into_iter().filter(|&broker| !view.snapshot.is_live(broker)).collect();
        if !self.is_cancel && !down.is_empty() {
            return Some(Remark::Waits(format!("{} to come back", named("broker", down))));
        }
        if !partition.keeps_isr(to, min_isr) {
            return Some(Remark::Waits("its replicas to get back in sync".into()));
        }
        self.is_due = true;
        None
    }

    fn watch_election(&mut self, view: &View, partition: &Partition, since: Instant) -> Option<Remark> {
        let preferred = self.planned.to.first().copied();
        if !self.planned.elect || partition.leader == preferred {
            self.stage = Stage::Done;
        } else if since.elapsed() > view.trailing || preferred.is_some_and(|broker| partition.offline.contains(&broker))
        {
            self.stage = Stage::Done;
            let finding =
                Finding::warning(NOT_ELECTED, format!("partition {} is not led by its first replica", partition.id));
            return Some(Remark::Found(finding.next("Run `retopic rebalance --leaders-only` once it is in sync.")));
        } else {
            self.is_due = self.attempt.may_send();
        }
        None
    }
}
