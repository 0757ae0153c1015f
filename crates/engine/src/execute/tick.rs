//! One round of the executor: read, advance, choose, guard, send.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use retopic_model::config::MIN_ISR;
use retopic_model::{Event, TopicPartition};

use super::move_run::Stage;
use super::view::Focus;
use super::window::{Admission, Window};
use super::{Executor, Mode, writes};
use crate::Result;

/// A topic's index in the run, and a move's index in its present step.
pub(super) type MoveIndex = (usize, usize);

/// The most topics whose next step goes out in one tick.
const STEPS_AT_ONCE: usize = 5000;

impl Executor<'_> {
    /// Returns whether the next reading is likely to show something new at once.
    pub(super) async fn tick(&mut self) -> Result<bool> {
        let sweep = self.view.is_due_for_sweep();
        let stepped = self.read(sweep).await?;
        self.seed().await?;
        for stall in self.meter.sample(self.client, &mut self.view.snapshot, &self.topics).await {
            (self.events)(Event::Finding(stall));
        }
        let held = self.gate.check(&self.view.snapshot, sweep);
        if self.gate.waits_for != held {
            let note = held.as_ref().map_or("the cluster has recovered".into(), |reason| {
                format!("starting nothing new: waiting for {reason}")
            });
            (self.events)(Event::Note(note));
            self.gate.waits_for = held;
        }
        let moves = self.choose_moves();
        let moves = self.guard(moves).await?;
        let steps: Vec<_> =
            (0..self.topics.len()).filter(|&index| self.may_send_step(index)).take(STEPS_AT_ONCE).collect();
        let steps = self.clear_to_send(steps).await?;
        if !moves.is_empty() || !steps.is_empty() {
            self.send(&moves, &steps).await?;
            return Ok(true);
        }
        Ok(stepped)
    }

    /// Returns whether any topic has gone on to its next step.
    pub(super) async fn read(&mut self, sweep: bool) -> Result<bool> {
        let open = self.journal.open();
        let mut focus = Focus { topics: open.topics(), ..Focus::default() };
        let mut next_in_line = 0;
        for topic in self.topics.iter().filter(|topic| !topic.has_ended()) {
            next_in_line += usize::from(topic.moves.is_empty() && !topic.is_busy());
            topic.add_to(&mut focus, next_in_line <= STEPS_AT_ONCE);
        }
        for name in open.min_isr.keys() {
            match focus.configs.iter_mut().find(|(topic, _)| topic == name) {
                Some((_, keys)) => keys.get_or_insert_default().push(MIN_ISR.into()),
                None => focus.configs.push((name.clone(), Some(vec![MIN_ISR.into()]))),
            }
        }
        self.view.refresh(self.client, &focus, sweep).await?;
        let mut stepped = false;
        for topic in self.topics.iter_mut().filter(|topic| !topic.has_ended()) {
            let (waited_for, steps_done) = (topic.waits_for.take(), topic.steps_done().len());
            topic.advance(&self.view, open);
            stepped |= topic.steps_done().len() > steps_done;
            if let Some((status, at)) = topic.end {
                (self.events)(Event::TopicEnded { topic: topic.name().clone(), status, after: at - self.started });
            } else if let Some(reason) = topic
                .waits_for
                .as_ref()
                .filter(|&reason| waited_for.as_ref() != Some(reason) && self.gate.waits_for.is_none())
            {
                (self.events)(Event::Note(format!("{} waits for {reason}", topic.name())));
            }
        }
        Ok(stepped)
    }

    fn may_start(&self, index: usize) -> bool {
        let topic = &self.topics[index];
        // While the state topic moves, the journal may be slow, so it goes when nothing else needs it.
        let others_first = *topic.name() == self.options.state_topic
            && self.topics.iter().filter(|other| !other.has_ended()).count() > 1;
        self.mode == Mode::Go && self.gate.waits_for.is_none() && !topic.is_failing() && !others_first
    }

    fn may_send_step(&self, index: usize) -> bool {
        let topic = &self.topics[index];
        topic.due.is_some() && (self.may_start(index) || topic.attempt.may_have_landed())
    }

    /// Writes that see a begun move through always go. New moves go as the window allows, the largest first, so
    /// that no long copy is left to run alone at the end.
    fn choose_moves(&mut self) -> Vec<MoveIndex> {
        let mut window = Window::new(
            &self.view.snapshot,
            self.plan.cost.throttle.rate(),
            self.pace.max_moves,
            self.options.limits.max_disk_percent,
        );
        let (mut chosen, mut waiting) = (Vec::new(), Vec::new());
        for (index, topic) in self.topics.iter().enumerate() {
            let may_start = !topic.moves.is_empty() && self.may_start(index);
            for (position, each) in topic.moves.iter().enumerate() {
                if each.is_in_flight() {
                    chosen.extend(each.is_due.then_some((index, position)));
                    if each.stage == Stage::Reassign && !each.is_cancel {
                        window.occupy(topic.name(), &each.planned, |broker| {
                            self.meter.copied(topic.name(), &each.planned, broker)
                        });
                    }
                } else if each.is_due && may_start {
                    waiting.push((Reverse(window.size_of(topic.name(), &each.planned)), index, position));
                }
            }
        }
        waiting.sort_unstable();
        let mut without_room = BTreeMap::new();
        for (_, index, position) in waiting {
            let (name, planned) = (self.topics[index].name(), &self.topics[index].moves[position].planned);
            // An entry that an earlier attempt left is closed first.
            if self.journal.open().moves.contains_key(&TopicPartition::new(name, planned.partition)) {
                continue;
            }
            match window.admit(name, planned) {
                Admission::Start => chosen.push((index, position)),
                Admission::NoRoomOn(broker) => drop(without_room.insert(index, broker)),
                Admission::Later => {}
            }
        }
        for (index, broker) in without_room {
            let topic = &mut self.topics[index];
            let reason = format!(
                "room on the disk of broker {broker}, which would pass {}%",
                self.options.limits.max_disk_percent
            );
            if !std::mem::replace(&mut topic.told_of_disk, true) {
                (self.events)(Event::Note(format!("{} waits for {reason}", topic.name())));
            }
            topic.waits_for = Some(reason);
        }
        chosen
    }

    async fn send(&mut self, moves: &[MoveIndex], steps: &[usize]) -> Result<()> {
        self.journal.flush().await?;
        let (electing, moving): (Vec<MoveIndex>, Vec<MoveIndex>) = moves
            .iter()
            .partition(|&&(index, position)| matches!(self.topics[index].moves[position].stage, Stage::Elect(_)));
        let at = |&(index, position): &MoveIndex| {
            TopicPartition::new(self.topics[index].name(), self.topics[index].moves[position].planned.partition)
        };
        let elections: Vec<_> = electing.iter().map(at).collect();
        let targets: Vec<_> =
            moving.iter().map(|each| (at(each), self.topics[each.0].moves[each.1].request())).collect();
        let due: Vec<_> =
            steps.iter().filter_map(|&index| Some((self.topics[index].plan, self.topics[index].due.take()?))).collect();

        // Marked first, so that an interruption in mid-request leaves them as unknown and not as unsent.
        let moves = [moving, electing].concat();
        for index in moves.iter().map(|&(index, _)| index).chain(steps.iter().copied()) {
            self.topics[index].began.get_or_insert_with(std::time::Instant::now);
        }
        let earlier_moves: Vec<_> =
            moves.iter().map(|&(index, position)| self.topics[index].moves[position].attempt.send()).collect();
        let earlier_steps: Vec<_> = steps.iter().map(|&index| self.topics[index].attempt.send()).collect();
        let (moved, elected, stepped) = futures::join!(
            self.client.reassign(&targets),
            self.client.elect_preferred(&elections),
            writes::send(self.client, &due)
        );

        for ((index, position), earlier, outcome) in
            itertools::izip!(moves, earlier_moves, moved.into_iter().chain(elected))
        {
            if let Some(finding) = self.topics[index].moves[position].settle(earlier, outcome) {
                self.topics[index].note(finding);
            }
        }
        for (&index, earlier, outcome) in itertools::izip!(steps, earlier_steps, stepped) {
            if let Err(finding) = self.topics[index].attempt.settle(earlier, outcome) {
                self.topics[index].note(finding);
            }
        }
        Ok(())
    }
}
