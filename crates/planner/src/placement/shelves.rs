//! The replicas that each broker could give away, and the rules for handing one to another broker.

use std::ops::ControlFlow;

use super::Bytes;
use super::brokers::{BrokerIndex, PerBroker};
use super::layout::{Layout, TopicIndex, mix};

/// How many replicas of a fitting size are compared before the best is taken. This keeps a move's cost constant.
const SAMPLE: usize = 32;
/// How far along a shelf each search starts after the one before. Samples overlap, so most of one is still in cache.
const STRIDE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Route {
    pub from: BrokerIndex,
    pub to: BrokerIndex,
}

impl Route {
    pub(super) fn reversed(self) -> Self {
        Self { from: self.to, to: self.from }
    }
}

/// Repeats what a search needs from its row, so that it reads memory in order.
#[derive(Clone, Copy)]
pub(super) struct Replica {
    pub size: u64,
    pub row: u32,
    pub topic: TopicIndex,
    pub leads: bool,
    /// Its broker held another replica of its topic when the shelves were filled.
    pub has_siblings: bool,
    /// Its partition is in every rack, and in this one only through this replica.
    bound_to_rack: bool,
}

pub(super) struct Shelves<'a> {
    pub layout: Layout<'a>,
    /// Whether a replica that would have helped was passed over for its cost.
    pub short_of_budget: bool,
    budget: Bytes,
    replicas: PerBroker<Vec<Replica>>,
    /// How many of a broker's replicas are not bound to its rack.
    roaming: PerBroker<usize>,
    cursors: PerBroker<usize>,
}

impl<'a> Shelves<'a> {
    pub(super) fn new(layout: Layout<'a>, rows: &[usize], budget: Bytes) -> Self {
        let brokers = layout.brokers;
        let mut replicas = brokers.each(|broker| Vec::with_capacity(layout.load[broker].replicas as usize));
        for &index in rows {
            let row = &layout.rows[index];
            let in_every_rack = !brokers.has_rack_to_reach(&row.seats);
            for (position, &broker) in row.seats.iter().enumerate() {
                replicas[broker].push(Replica {
                    size: row.size,
                    row: index as u32,
                    topic: row.topic,
                    leads: position == 0,
                    has_siblings: layout.replicas_of(row.topic, broker) > 1,
                    bound_to_rack: in_every_rack && brokers.in_rack(&row.seats, brokers[broker].rack) == 1,
                });
            }
        }
        let roaming = brokers.each(|broker| replicas[broker].iter().filter(|it| !it.bound_to_rack).count());
        // Starting at different places keeps the first topics from bearing every move.
        let cursors = brokers.each(|broker| mix(broker.0.into()) as usize);
        Self { layout, short_of_budget: false, budget, replicas, roaming, cursors }
    }

    /// The position of the lowest-ranked replica that may take this route, among a sample of those that have a rank.
    ///
    /// `at_best` sees only the shelf. `exactly` may look at the layout, which costs cache misses on a large cluster,
    /// so it is asked only about a replica that could win.
    pub(super) fn best_of_sample<Rank: Ord>(
        &mut self,
        route: Route,
        at_best: impl Fn(&Replica) -> Option<Rank>,
        exactly: impl Fn(&Layout, &Replica) -> Rank,
    ) -> Option<usize> {
        let mut best: Option<(Rank, usize)> = None;
        let mut ranked = 0;
        self.visit(route, at_best, |layout, position, replica, hope| {
            let wins = |rank: &Rank| best.as_ref().is_none_or(|(lowest, _)| rank < lowest);
            if wins(&hope)
                && let rank = exactly(layout, replica)
                && wins(&rank)
                && is_allowed(layout, replica.row as usize, route)
            {
                best = Some((rank, position));
            }
            ranked += 1;
            if ranked >= SAMPLE && best.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        best.map(|(_, position)| position)
    }

    /// The size and position of every replica that is wanted and may take this route, smallest first.
    pub(super) fn all(&mut self, route: Route, wanted: impl Fn(u64) -> bool) -> Vec<(u64, usize)> {
        let mut found = Vec::new();
        let size = |replica: &Replica| wanted(replica.size).then_some(replica.size);
        self.visit(route, size, |layout, position, replica, size| {
            found.extend(is_allowed(layout, replica.row as usize, route).then_some((size, position)));
            ControlFlow::Continue(())
        });
        found.sort_unstable();
        found
    }

    /// Goes once round the source's shelf, past what can be ruled out cheaply.
    fn visit<Rank>(
        &mut self,
        route: Route,
        rank: impl Fn(&Replica) -> Option<Rank>,
        mut each: impl FnMut(&Layout, usize, &Replica, Rank) -> ControlFlow<()>,
    ) {
        let (layout, shelf) = (&self.layout, &self.replicas[route.from]);
        let crosses_racks = layout.brokers[route.from].rack != layout.brokers[route.to].rack;
        if crosses_racks && self.roaming[route.from] == 0 {
            return;
        }
        let start = self.cursors[route.from] % shelf.len().max(1);
        self.cursors[route.from] = start + STRIDE;
        for position in (start..shelf.len()).chain(0..start) {
            let replica = &shelf[position];
            if crosses_racks && replica.bound_to_rack {
                continue;
            }
            let Some(rank) = rank(replica).filter(|_| layout.disks.fits(route.to, replica.size)) else {
                continue;
            };
            if layout.copied + Bytes::from(replica.size) > self.budget {
                self.short_of_budget = true;
            } else if each(layout, position, replica, rank).is_break() {
                return;
            }
        }
    }

    pub(super) fn can_afford(&self, bytes: Bytes) -> bool {
        self.layout.copied + bytes <= self.budget
    }

    /// Other positions on the destination's shelf stay valid.
    pub(super) fn hand_over(&mut self, route: Route, position: usize) {
        let replica = self.replicas[route.from].swap_remove(position);
        self.replicas[route.to].push(replica);
        self.roaming[route.from] -= usize::from(!replica.bound_to_rack);
        self.roaming[route.to] += usize::from(!replica.bound_to_rack);
        shift(&mut self.layout, replica.row as usize, route);
    }
}

/// Whether a row's replica can take this route and leave the spread over racks no worse.
pub(super) fn is_allowed(layout: &Layout, row: usize, route: Route) -> bool {
    let (brokers, seats) = (layout.brokers, &layout.rows[row].seats);
    let (source, destination) = (brokers[route.from].rack, brokers[route.to].rack);
    let company = brokers.in_rack(seats, destination);
    let keeps_racks = || brokers.in_rack(seats, source) > 1 && company < brokers.rack_cap(seats.len(), &[]);
    !seats.contains(&route.to) && (source == destination || company == 0 || keeps_racks())
}

pub(super) fn shift(layout: &mut Layout, index: usize, route: Route) {
    let row = &layout.rows[index];
    let seats = row.seats.iter().map(|&broker| if broker == route.from { route.to } else { broker }).collect();
    let seats = row.in_present_order(seats);
    layout.assign(index, seats);
}
