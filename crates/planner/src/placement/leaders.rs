//! Evens preferred leaders by reordering replicas, which copies nothing.
//!
//! A broker can hand a partition that it leads to any follower. Where no follower leads fewer, a chain of such
//! hand-overs may still end at a broker that does. Once no chain is left, no reordering is more even.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::brokers::{BrokerIndex, PerBroker, Seats};
use super::layout::{Layout, TopicIndex, mix};

/// Makes a broker's leaders of one topic outweigh its leaders of all others.
const TOPIC_WEIGHT: u64 = 1 << 32;

/// Chooses a leader for each partition that is new or has lost its preferred one.
pub(super) fn appoint(layout: &mut Layout, topics: impl Iterator<Item = TopicIndex>) {
    let is_vacant = |layout: &Layout, index: usize| {
        let row = &layout.rows[index];
        !row.seats.is_empty() && row.seats.first() != row.home.first()
    };
    let vacancies: Vec<(TopicIndex, Vec<usize>)> = topics
        .map(|topic| (topic, layout.rows_of(topic).filter(|&row| is_vacant(layout, row)).collect::<Vec<_>>()))
        .filter(|(_, rows)| !rows.is_empty())
        .collect();
    // Until its topic's turn, a vacant row's first broker means nothing.
    let mut settled = layout.brokers.each(|broker| u64::from(layout.load[broker].leaders));
    for &row in vacancies.iter().flat_map(|(_, rows)| rows) {
        settled[layout.rows[row].seats[0]] -= 1;
    }
    for (topic, rows) in vacancies {
        let mut level = settled.clone();
        for row in layout.rows_of(topic).filter(|&row| !is_vacant(layout, row)) {
            if let Some(&leader) = layout.rows[row].seats.first() {
                level[leader] += TOPIC_WEIGHT;
            }
        }
        for &index in &rows {
            let row = &layout.rows[index];
            let best =
                candidates(layout, index).into_iter().min_by_key(|&broker| (level[broker], row.tie_break(broker)));
            let leader = best.unwrap_or(row.seats[0]);
            layout.promote(index, leader);
            level[leader] += TOPIC_WEIGHT + 1;
        }
        HandOvers::new(layout, &rows).even(level, TOPIC_WEIGHT + 1);
        for &row in &rows {
            settled[layout.rows[row].seats[0]] += 1;
        }
    }
}

/// Evens the leaders of the whole cluster by reordering these rows.
pub(super) fn even(layout: &mut Layout, rows: &[usize]) {
    let led_by_usable = |&row: &usize| layout.brokers.is_usable(layout.rows[row].seats[0]);
    let rows: Vec<usize> = rows.iter().copied().filter(led_by_usable).collect();
    let level = layout.brokers.each(|broker| u64::from(layout.load[broker].leaders));
    HandOvers::new(layout, &rows).even(level, 1);
}

/// The brokers of a row that may be made its leader.
fn candidates(layout: &Layout, index: usize) -> Seats {
    let (brokers, row) = (layout.brokers, &layout.rows[index]);
    let out_of_sync = row.partition.map(|partition| partition.out_of_sync()).unwrap_or_default();
    let can_lead = |&broker: &BrokerIndex| brokers.is_usable(broker) && !out_of_sync.contains(&brokers.id(broker));
    row.seats.iter().copied().filter(can_lead).collect()
}

struct HandOvers<'l, 'a> {
    layout: &'l mut Layout<'a>,
    /// Rows by leader and follower. One whose leader has changed since is dropped when it is met.
    offers: BTreeMap<BrokerIndex, BTreeMap<BrokerIndex, Vec<usize>>>,
}

impl<'l, 'a> HandOvers<'l, 'a> {
    fn new(layout: &'l mut Layout<'a>, rows: &[usize]) -> Self {
        let mut hand_overs = Self { layout, offers: BTreeMap::new() };
        rows.iter().for_each(|&row| hand_overs.offer(row));
        hand_overs
    }

    fn offer(&mut self, row: usize) {
        let leader = self.layout.rows[row].seats[0];
        let followers = self.offers.entry(leader).or_default();
        for follower in candidates(self.layout, row).into_iter().filter(|&broker| broker != leader) {
            followers.entry(follower).or_default().push(row);
        }
    }

    /// `step` is what one leader adds to a broker's level.
    fn even(mut self, mut level: PerBroker<u64>, step: u64) {
        let mut finished = BTreeSet::new();
        while let Some(&busiest) = self.offers.keys().filter(|it| !finished.contains(*it)).max_by_key(|&&it| level[it])
        {
            let chain = match self.chain(busiest, &level, step) {
                Ok(chain) => chain,
                Err(reached) => {
                    finished.extend(reached);
                    continue;
                }
            };
            // An offer that turns out to be stale breaks the chain, and the search runs again without it.
            let rows: Vec<_> = chain.iter().map_while(|&(from, to)| self.pick(from, to)).collect();
            if rows.len() == chain.len() {
                for (row, (from, to)) in rows.into_iter().zip(chain) {
                    self.layout.promote(row, to);
                    self.offer(row);
                    level[from] -= step;
                    level[to] += step;
                }
            }
        }
    }

    /// The shortest chain from `start` to a broker that leads enough fewer, or else every broker within reach.
    fn chain(
        &self,
        start: BrokerIndex,
        level: &PerBroker<u64>,
        step: u64,
    ) -> Result<Vec<(BrokerIndex, BrokerIndex)>, Vec<BrokerIndex>> {
        let mut came_from = BTreeMap::from([(start, start)]);
        let mut queue = VecDeque::from([start]);
        while let Some(from) = queue.pop_front() {
            let followers = || self.offers.get(&from).into_iter().flat_map(BTreeMap::keys).copied();
            if let Some(end) = followers().min_by_key(|&it| level[it]).filter(|&it| level[it] + step < level[start]) {
                let mut chain = vec![(from, end)];
                let mut at = from;
                while at != start {
                    chain.push((came_from[&at], at));
                    at = came_from[&at];
                }
                return Ok(chain);
            }
            for follower in followers() {
                came_from.entry(follower).or_insert_with(|| {
                    queue.push_back(follower);
                    from
                });
            }
        }
        Err(came_from.into_keys().collect())
    }

    /// A row that `from` can hand to `to`, drawn by hash so that no one topic bears all the changes.
    fn pick(&mut self, from: BrokerIndex, to: BrokerIndex) -> Option<usize> {
        let followers = self.offers.get_mut(&from)?;
        let rows = followers.get_mut(&to)?;
        while !rows.is_empty() {
            let at = mix(rows.len() as u64 ^ u64::from(self.layout.load[from].leaders) << 32) as usize % rows.len();
            if self.layout.rows[rows[at]].seats[0] == from {
                return Some(rows[at]);
            }
            rows.swap_remove(at);
        }
        followers.remove(&to);
        None
    }
}
