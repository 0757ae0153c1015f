//! What surrounds a move: its journal entry, its throttle and a temporary minimum ISR, from before it until after.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use retopic_model::codes::run::REJECTED;
use retopic_model::{Event, Finding, Move, Step, Topic, TopicName, TopicPartition};

use super::attempt::Setback;
use super::tick::MoveIndex;
use super::{Executor, Mode, rates};
use crate::Result;
use crate::state::{Entry, OpenMove, Subject};

impl Executor<'_> {
    /// Takes back what ended moves needed, then journals, throttles and protects those that start. Returns the
    /// chosen moves that may now be sent.
    pub(super) async fn guard(&mut self, mut chosen: Vec<MoveIndex>) -> Result<Vec<MoveIndex>> {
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
                Some(Setback::Passing(reason)) => {
                    let reason = format!("its throttle to be set: {reason}");
                    if self.lists.delayed.insert(topic.name().clone()) {
                        (self.events)(Event::Note(format!("{} waits for {reason}", topic.name())));
                    }
                    topic.waits_for = Some(reason);
                }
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
