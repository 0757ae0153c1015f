//! One round of the executor: read, advance, choose, guard, send.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use retopic_model::codes::run::REJECTED;
use retopic_model::config::MIN_ISR;
use retopic_model::{Event, Finding, Move, Step, Topic, TopicName, TopicPartition};

use super::attempt::Setback;
use super::move_run::Stage;
use super::view::Focus;
use super::window::{Admission, Window};
use super::{Executor, Mode, rates, writes};
use crate::Result;
use crate::state::{Entry, OpenMove, Subject};

/// A topic's index in the run, and a move's index in its present step.
type MoveIndex = (usize, usize);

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
    async fn read(&mut self, sweep: bool) -> Result<bool> {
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

    /// Takes back what ended moves needed, then journals, throttles and protects those that start. Returns the
    /// chosen moves that may now be sent.
    async fn guard(&mut self, mut chosen: Vec<MoveIndex>) -> Result<Vec<MoveIndex>> {
        let ended = self.ended_moves();
        let is_chosen: HashSet<_> = chosen.iter().copied().collect();
        let (mut starting, mut copies, mut minimums) = (Vec::new(), Vec::<(&TopicName, &Move)>::new(), BTreeMap::new());
        for (index, topic) in self.topics.iter().enumerate() {
            for (position, each) in topic.moves.iter().enumerate().filter(|(_, each)| !each.is_cancel) {
                let is_active = each.is_in_flight() || is_chosen.contains(&(index, position));
                if is_active && (!each.is_guarded || !each.is_in_flight()) {
                    starting.push((index, position));
                }
                if is_active && each.copies() {
                    copies.push((topic.name(), &each.planned));
                    if let Some(Step::Reassign { temporary_min_isr: Some(minimum), .. }) = topic.step() {
                        minimums.insert(topic.name(), *minimum);
                    }
                }
            }
        }
        let rate = self.plan.cost.rate_to_enforce();
        let mut to_list = Vec::new();
        for &(index, position) in &starting {
            let (name, each) = (self.topics[index].name(), &self.topics[index].moves[position]);
            let (at, open) = (TopicPartition::new(name, each.planned.partition), self.journal.open());
            if each.planned.from.len() != each.planned.to.len() && !open.half_changed.contains(name) {
                self.journal.record(Entry::HalfChanged(name.clone()));
            }
            if rate.is_some() && each.copies() {
                to_list.push((name, &each.planned));
            } else if !self.journal.open().moves.contains_key(&at) {
                self.journal.record(Entry::Move(
                    name.clone(),
                    OpenMove { planned: each.planned.clone(), rate: None, listed: BTreeMap::new() },
                ));
            }
            self.gate.excuse(at);
        }
        let mut broker_setbacks = BTreeMap::new();
        if let Some(rate) = rate {
            let wanted = self.rates.wanted(rate, &self.view.snapshot, &self.meter, &copies, self.mode != Mode::Leave);
            broker_setbacks = self.rates.enforce(self.client, self.journal, &self.view, wanted).await?;
        } else if !copies.is_empty() && !self.journal.open().rates.is_empty() {
            // An earlier run's rates would hold back copies that this run does not throttle.
            let ours: HashSet<_> =
                copies.iter().map(|(name, each)| TopicPartition::new(name, each.partition)).collect();
            let others = self.journal.open().brokers_moving(|at| !ours.contains(at));
            rates::restore(self.client, self.journal, &self.view, &others).await?;
        }
        let mut setbacks = self.lists.update(self.client, self.journal, &to_list, rate, &ended).await?;
        setbacks.extend(self.min_isr.lower(self.client, self.journal, &self.view.snapshot, minimums).await?);
        self.restore_min_isr().await?;

        let mut unguarded = HashSet::new();
        for (index, position) in starting {
            let topic = &mut self.topics[index];
            let each = &topic.moves[position];
            let on_broker =
                || each.planned.from.iter().chain(&each.planned.to).find_map(|broker| broker_setbacks.get(broker));
            match setbacks.get(topic.name()).or_else(on_broker).filter(|_| each.copies()).cloned() {
                None => {
                    topic.moves[position].is_guarded = true;
                    continue;
                }
                Some(Setback::Passing(reason)) => topic.waits_for = Some(format!("its throttle to be set: {reason}")),
                Some(Setback::Lasting(reason)) => {
                    topic.moves[position].is_guarded = true;
                    topic.note(Finding::error(
                        REJECTED,
                        format!("the throttle or a temporary config was refused: {reason}"),
                    ));
                }
            }
            unguarded.insert((index, position));
        }
        chosen.retain(|index| !unguarded.contains(index));
        Ok(chosen)
    }

    /// Journalled moves that neither run nor are being seen through.
    fn ended_moves(&self) -> Vec<TopicPartition> {
        let in_flight: HashSet<_> = (self.topics.iter())
            .flat_map(|topic| {
                topic.moves.iter().filter(|each| each.is_in_flight()).map(|each| (topic.name(), each.planned.partition))
            })
            .collect();
        let is_running = |at: &TopicPartition, planned: &Move| {
            self.view
                .snapshot
                .partition(at)
                .is_some_and(|partition| partition.reassignment.is_some() && partition.target() == planned.to)
        };
        let open = self.journal.open().moves.iter();
        let ended =
            open.filter(|(at, open)| !in_flight.contains(&(&at.topic, at.partition)) && !is_running(at, &open.planned));
        ended.map(|(at, _)| at.clone()).collect()
    }

    async fn restore_min_isr(&mut self) -> Result<()> {
        let open = self.journal.open();
        let goes_on = |name: &TopicName| {
            let step = self.topic(name).and_then(|topic| topic.step());
            self.mode == Mode::Go && matches!(step, Some(Step::Reassign { temporary_min_isr: Some(_), .. }))
        };
        let needed: BTreeSet<_> =
            open.min_isr.keys().filter(|name| open.moves_of(name).next().is_some() || goes_on(name)).cloned().collect();
        self.min_isr.restore(self.client, self.journal, &self.view.snapshot, |name| needed.contains(name)).await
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
        moves
            .iter()
            .map(|&(index, _)| index)
            .chain(steps.iter().copied())
            .for_each(|index| self.topics[index].has_begun = true);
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

    /// Takes back all that running moves do not need. Returns whether it could. The caller bounds the time.
    pub(super) async fn clean_up(&mut self) -> bool {
        const ATTEMPTS: u32 = 12;
        for attempt in 0..ATTEMPTS {
            if self.clean_up_once(attempt > 0).await.is_ok_and(|is_clean| is_clean) {
                return true;
            }
            tokio::time::sleep(Duration::from_millis(10) * 2_u32.pow(attempt.min(6))).await;
        }
        false
    }

    async fn clean_up_once(&mut self, is_retry: bool) -> Result<bool> {
        // A drain's verdict rests on every topic.
        let sweep = self.view.is_due_for_sweep() || !self.plan.drain.is_empty();
        if is_retry
            || sweep
            || !self.journal.open().topics().is_empty()
            || self.topics.iter().any(|topic| !topic.has_ended())
        {
            self.read(sweep).await?;
            self.seed().await?;
            self.guard(Vec::new()).await?;
        }
        self.close_needless_seeds();
        let open = self.journal.open();
        let needed = open.brokers_moving(|_| true);
        let is_even = |name: &&TopicName| {
            let is_mixed = self.view.snapshot.topic(name).is_some_and(Topic::has_mixed_factors);
            !is_mixed && open.moves_of(name).next().is_none()
        };
        let even: Vec<_> = open.half_changed.iter().filter(is_even).cloned().collect();
        even.into_iter().for_each(|name| self.journal.close(&Subject::HalfChanged(name)));
        let all_restored = rates::restore(self.client, self.journal, &self.view, &needed).await?;
        let open = self.journal.open();
        Ok(all_restored
            && self.ended_moves().is_empty()
            && open.min_isr.keys().all(|name| open.moves_of(name).next().is_some()))
    }
}
