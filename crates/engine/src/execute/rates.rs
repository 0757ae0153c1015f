//! The brokers' throttle rates: set while our moves run, and restored afterwards.
//!
//! Kafka charges a throttled partition's ordinary replication to the same budget as the copy, so the measured writes
//! are added on top. Otherwise a move on a busy topic would never catch up.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use retopic_kafka::{Client, RunningMove};
use retopic_model::config::{FOLLOWER_THROTTLED_RATE, LEADER_THROTTLED_RATE};
use retopic_model::{BrokerId, Move, Overrides, Rate, Snapshot, TopicName, TopicPartition};

use super::attempt::Setback;
use super::lists;
use super::meter::Meter;
use super::view::View;
use crate::Result;
use crate::state::{Entry, Journal, Open, OpenRate, Subject};

const KEYS: [&str; 2] = [LEADER_THROTTLED_RATE, FOLLOWER_THROTTLED_RATE];
/// The time over which a broker averages its rate.
const KAFKA_WINDOW_SECONDS: u64 = 11;
/// Kafka's own tool deletes every broker's rates when any move of its own ends.
const RECHECK_EVERY: Duration = Duration::from_secs(10);
const VALUES_REMEMBERED: usize = 8;

/// By broker, the leader's rate and the follower's.
pub(super) type Wanted = BTreeMap<BrokerId, [Option<u64>; 2]>;

pub(super) struct Rates {
    in_force: HashMap<BrokerId, ([Option<u64>; 2], Instant)>,
    /// For each leader: since when it has been sending copies, and when it last was.
    sending: HashMap<BrokerId, (Option<Instant>, Instant)>,
}

impl Rates {
    pub(super) fn new(adopted: &Open) -> Self {
        let sending = adopted.rates.keys().map(|&broker| (broker, (None, Instant::now())));
        Self { in_force: HashMap::new(), sending: sending.collect() }
    }

    pub(super) fn wanted(
        &mut self,
        base: Rate,
        snapshot: &Snapshot,
        meter: &Meter,
        copies: &[(&TopicName, &Move)],
        ramp: bool,
    ) -> Wanted {
        let mut writes = BTreeMap::<BrokerId, [Option<f64>; 2]>::new();
        let mut destinations = HashMap::<BrokerId, BTreeSet<BrokerId>>::new();
        for (topic, planned) in copies {
            let at = TopicPartition::new(topic, planned.partition);
            let (leader, write_rate) =
                (snapshot.partition(&at).and_then(|partition| partition.leader), meter.write_rate(&at));
            let [sources, added] = lists::sides(planned);
            for &broker in &sources {
                let followers = if leader == Some(broker) { sources.len() - 1 + added.len() } else { 0 };
                *writes.entry(broker).or_default()[0].get_or_insert(0.0) += write_rate * followers as f64;
            }
            added.iter().for_each(|&broker| *writes.entry(broker).or_default()[1].get_or_insert(0.0) += write_rate);
            leader.into_iter().for_each(|leader| destinations.entry(leader).or_default().extend(&added));
        }
        writes.retain(|&broker, _| snapshot.is_live(broker));
        let mut wanted = Wanted::new();
        for (broker, [as_leader, as_follower]) in writes {
            let ramped = destinations.get(&broker).map(|to| (self.ramp(broker, base), to.len() > 1 && ramp));
            let leader_base = if let Some((ramped, true)) = ramped { ramped } else { base.0 };
            let on_top = |base: u64, writes: f64| base.saturating_add(writes as u64).min(i64::MAX as u64);
            wanted.insert(
                broker,
                [as_leader.map(|writes| on_top(leader_base, writes)), as_follower.map(|writes| on_top(base.0, writes))],
            );
        }
        wanted
    }

    /// A leader that starts to send has a window full of idle seconds, and would spend all their budget at once.
    /// Raising its limit in step with the window keeps the real rate even. With one follower, that one's limit does.
    fn ramp(&mut self, leader: BrokerId, base: Rate) -> u64 {
        let now = Instant::now();
        let (since, last) = self.sending.entry(leader).or_insert((Some(now), now));
        if std::mem::replace(last, now).elapsed().as_secs() > KAFKA_WINDOW_SECONDS / 2 {
            *since = Some(now);
        }
        match since.map(|since| since.elapsed().as_secs() + 1) {
            Some(seconds) if seconds < KAFKA_WINDOW_SECONDS - 1 => {
                (base.0 / (KAFKA_WINDOW_SECONDS - 1) * seconds).max(1)
            }
            _ => base.0,
        }
    }

    pub(super) async fn enforce(
        &mut self,
        client: &Client,
        journal: &mut Journal,
        view: &View,
        wanted: Wanted,
    ) -> Result<BTreeMap<BrokerId, Setback>> {
        let is_close = |set: Option<u64>, wanted: Option<u64>| {
            wanted.is_none_or(|wanted| set.is_some_and(|set| set.abs_diff(wanted) <= wanted / 20))
        };
        let is_current = |broker: &BrokerId| {
            self.in_force.get(broker).is_some_and(|(set, at)| {
                at.elapsed() < RECHECK_EVERY && (0..2).all(|side| is_close(set[side], wanted[broker][side]))
            })
        };
        let stale: Vec<_> = wanted.keys().copied().filter(|broker| !is_current(broker)).collect();
        let (mut setbacks, mut edits) = (BTreeMap::new(), Vec::new());
        let used_by_others = brokers_of(foreign_moves(view, journal.open()));
        for (&broker, reply) in stale.iter().zip(client.broker_configs(&stale, &KEYS).await) {
            match reply {
                Ok(config) => {
                    let changes =
                        claim(journal, broker, wanted[&broker], &config.overrides, used_by_others.contains(&broker));
                    self.in_force.insert(broker, (wanted[&broker], Instant::now()));
                    edits.extend((!changes.is_empty()).then_some((broker, changes)));
                }
                Err(error) => drop(setbacks.insert(broker, Setback::of_error(error))),
            }
        }
        if edits.is_empty() {
            return Ok(setbacks);
        }
        let confirmed: Vec<_> = edits.iter().map(|(broker, _)| self.in_force.remove(broker)).collect();
        journal.flush().await?;
        for ((broker, _), outcome, confirmed) in
            itertools::izip!(&edits, client.alter_broker_configs(&edits).await, confirmed)
        {
            journal.note_outcome(&Subject::Rates(*broker), &outcome);
            match Setback::of(outcome) {
                None => self.in_force.extend(confirmed.map(|rates| (*broker, rates))),
                Some(setback) => drop(setbacks.insert(*broker, setback)),
            }
        }
        Ok(setbacks)
    }
}

/// Journals the rates that we may set on one broker, and returns the changes to send.
fn claim(
    journal: &mut Journal,
    broker: BrokerId,
    wanted: [Option<u64>; 2],
    present: &Overrides,
    used_by_others: bool,
) -> Vec<(String, Option<String>)> {
    let mut rates = journal.open().rates.get(&broker).cloned().unwrap_or_default();
    let mut changes = Vec::new();
    for (key, wanted) in KEYS.into_iter().zip(wanted).filter_map(|(key, wanted)| Some((key, wanted?))) {
        let may_set = match (rates.get(key), present.get(key)) {
            (_, None) => true,
            // Once somebody else's move shares the rate, it may only rise.
            (Some(open), value) => {
                is_ours_to_change(open, value) && !(used_by_others && open.ours.last() > Some(&wanted))
            }
            // Kafka 2.4 hides the value, which could then not be restored.
            (None, Some(value)) => value.is_some() && !used_by_others,
        };
        let value = present.get(key).cloned().flatten();
        if may_set
            && (value != Some(wanted.to_string())
                || rates.get(key).is_some_and(|open| open.ours.last() != Some(&wanted)))
        {
            let open = rates.entry(key.into()).or_insert(OpenRate { earlier: value, ours: Vec::new() });
            open.ours.push(wanted);
            open.ours.drain(..open.ours.len().saturating_sub(VALUES_REMEMBERED));
            changes.push((key.to_owned(), Some(wanted.to_string())));
        }
    }
    if !changes.is_empty() {
        journal.record(Entry::Rates(broker, rates));
    }
    changes
}

/// The earlier value counts too, since the broker may not show our write yet.
fn is_ours_to_change(open: &OpenRate, present: Option<&Option<String>>) -> bool {
    match present {
        None => open.earlier.is_none(),
        Some(None) => true,
        Some(Some(value)) => {
            open.earlier.as_ref() == Some(value) || value.parse().is_ok_and(|rate| open.ours.contains(&rate))
        }
    }
}

fn foreign_moves<'a>(view: &'a View, open: &'a Open) -> impl Iterator<Item = &'a RunningMove> + Clone {
    view.running.iter().filter(|running| !open.moves.contains_key(&running.at))
}

fn brokers_of<'a>(moves: impl Iterator<Item = &'a RunningMove>) -> BTreeSet<BrokerId> {
    moves.flat_map(|running| running.replicas.iter().copied()).collect()
}

/// Restores the rates of every live broker that is not in `still_needed` and that no other throttled move relies on.
/// Returns whether all of those were reached.
pub(super) async fn restore(
    client: &Client,
    journal: &mut Journal,
    view: &View,
    still_needed: &BTreeSet<BrokerId>,
) -> Result<bool> {
    let mut brokers: Vec<_> = journal
        .open()
        .rates
        .keys()
        .copied()
        .filter(|broker| view.snapshot.is_live(*broker) && !still_needed.contains(broker))
        .collect();
    if brokers.is_empty() {
        return Ok(true);
    }
    let foreign = foreign_moves(view, journal.open());
    let topics: BTreeSet<_> = foreign.clone().map(|running| &running.at.topic).collect();
    let asked: Vec<_> =
        topics.iter().map(|&topic| (topic.clone(), Some(lists::KEYS.map(String::from).to_vec()))).collect();
    let replies = topics.into_iter().zip(client.topic_configs(&asked).await);
    let unthrottled: BTreeSet<_> = replies
        .filter(|(_, reply)| reply.as_ref().is_ok_and(|config| config.overrides.is_empty()))
        .map(|(topic, _)| topic)
        .collect();
    let relied_on = brokers_of(foreign.filter(|running| !unthrottled.contains(&running.at.topic)));
    brokers.retain(|broker| !relied_on.contains(broker));

    let mut edits = Vec::new();
    for (&broker, reply) in brokers.iter().zip(client.broker_configs(&brokers, &KEYS).await) {
        let Ok(config) = reply else { continue };
        let ours = journal.open().rates[&broker]
            .iter()
            .filter(|(key, open)| is_ours_to_change(open, config.overrides.get(*key)));
        match ours.map(|(key, open)| (key.clone(), open.earlier.clone())).collect::<Vec<_>>() {
            changes if changes.is_empty() => journal.close(&Subject::Rates(broker)),
            changes => edits.push((broker, changes)),
        }
    }
    journal.flush().await?;
    for ((broker, _), outcome) in edits.iter().zip(client.alter_broker_configs(&edits).await) {
        if Setback::of(outcome).is_none() {
            journal.close(&Subject::Rates(*broker));
        }
    }
    Ok(brokers.iter().all(|broker| !journal.open().rates.contains_key(broker)))
}
