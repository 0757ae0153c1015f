//! One attempt to bring every broker's load into the band.
//!
//! The broker furthest from the band trades with the one furthest the other way, again and again. Each kind of
//! `Trade` is used up before a costlier one is tried, and at the end copies that proved needless are taken back.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use strum::VariantArray;

use super::Bytes;
use super::band::{Band, Measure};
use super::brokers::BrokerIndex;
use super::layout::Layout;
use super::shelves::{self, Replica, Route, Shelves};

/// One trade can make another possible. Every sweep gets closer to the band, so this only bounds the time.
const MAX_SWEEPS: usize = 32;
/// How many replicas of each side a swap compares.
const SWAP_CHOICES: usize = 32;
/// Unless it settles both brokers, a trade must gain at least one part in this many of what it copies.
const WORST_YIELD: Bytes = 8;

pub(super) struct Attempt<'a> {
    pub layout: Layout<'a>,
    pub short_of_budget: bool,
}

/// Moves replicas of these rows only, until the layout's copies reach `budget`.
pub(super) fn attempt<'a>(start: &Layout<'a>, rows: &[usize], band: Band, budget: Bytes, taste: Taste) -> Attempt<'a> {
    let counts = start.brokers.usable().map(|broker| Bytes::from(start.load[broker].replicas)).collect_vec();
    let mean_replicas = counts.iter().sum::<Bytes>() / counts.len().max(1) as Bytes;
    let mut trader = Trader { shelves: Shelves::new(start.clone(), rows, budget), band, taste, mean_replicas };
    for _ in 0..MAX_SWEEPS {
        if Trade::VARIANTS.iter().map(|&trade| trader.use_up(trade)).sum::<usize>() == 0 {
            break;
        }
    }
    let Shelves { mut layout, short_of_budget, .. } = trader.shelves;
    take_back_needless(&mut layout, band);
    Attempt { layout, short_of_budget }
}

/// Which replica to take where several fit.
#[derive(Clone, Copy)]
pub(super) enum Taste {
    /// One that evens its topic, of the size that closes the gaps in bytes and in replicas together.
    EvenCounts,
    /// The largest, which does best where a few large partitions decide the outcome.
    FewestCopies,
}

#[derive(Clone, Copy, VariantArray)]
enum Trade {
    /// Every byte counts towards the lower bound.
    Lossless,
    /// Every byte helps one of the two brokers, and harms neither.
    OneSided,
    /// The smallest replica that helps, though it is larger than the gap.
    Overshoot,
    /// Between brokers that cannot both reach the band, until they differ by no more than half its width.
    Share,
    /// A replica for a smaller one.
    Swap,
}

struct Trader<'a> {
    shelves: Shelves<'a>,
    band: Band,
    taste: Taste,
    mean_replicas: Bytes,
}

impl Trader<'_> {
    fn load(&self, broker: BrokerIndex) -> Bytes {
        self.band.load(&self.shelves.layout, broker)
    }

    /// Returns how many trades were made.
    fn use_up(&mut self, trade: Trade) -> usize {
        let mut by_load = self.shelves.layout.brokers.usable().collect_vec();
        let mut stuck = self.shelves.layout.brokers.each(|_| false);
        let mut fruitless = HashSet::new();
        let mut made = 0;
        loop {
            by_load.sort_by_key(|&broker| self.load(broker));
            let mut open = by_load.iter().copied().filter(|&broker| !stuck[broker]);
            let ends = open.next().into_iter().chain(open.next_back());
            let misses = ends.map(|broker| (self.band.miss(self.load(broker)), broker));
            let Some((1.., worst)) = misses.max() else { return made };
            let is_over = self.load(worst) > self.band.high;
            let mut attempt = |route: Route| {
                let traded = !fruitless.contains(&route) && self.trade(trade, route);
                if !traded {
                    fruitless.insert(route);
                }
                traded
            };
            let rank = by_load.iter().position(|&broker| broker == worst).unwrap_or(0);
            let (lighter, heavier) = (&by_load[..rank], &by_load[rank + 1..]);
            let traded = if is_over {
                lighter.iter().any(|&to| attempt(Route { from: worst, to }))
            } else {
                heavier.iter().rev().any(|&from| attempt(Route { from, to: worst }))
            };
            made += usize::from(traded);
            stuck[worst] = !traded;
        }
    }

    fn trade(&mut self, trade: Trade, route: Route) -> bool {
        let band = self.band;
        let (source, destination) = (self.load(route.from), self.load(route.to));
        let (excess, deficit) = (band.excess(source), band.deficit(destination));
        let harmless = (source - band.low).min(band.high - destination);
        let can_gain = (excess > 0 && destination < band.high) || (deficit > 0 && source > band.low);
        let position = match trade {
            Trade::Share if source - destination > band.half_width() => {
                self.best_up_to(route, (source - destination) / 2)
            }
            _ if !can_gain => None,
            Trade::Lossless => {
                // Whichever total is the smaller can be overshot by the difference at no cost.
                let (all_excess, all_deficit) = band.totals(&self.shelves.layout);
                let spare = all_deficit - all_excess;
                self.best_up_to(route, harmless.min(excess + spare.max(0)).min(deficit + (-spare).max(0)))
            }
            Trade::OneSided => self.best_up_to(route, harmless.min(excess.max(deficit))),
            Trade::Overshoot => {
                let helps = |size| gain(band, (source, destination), band.weight(size), band.weight(size)).is_some();
                self.shelves.all(route, helps).first().map(|&(_, position)| position)
            }
            Trade::Swap if band.measure == Measure::Bytes => return self.swap(route, (source, destination)),
            Trade::Share | Trade::Swap => None,
        };
        position.inspect(|&position| self.shelves.hand_over(route, position)).is_some()
    }

    fn best_up_to(&mut self, route: Route, limit: Bytes) -> Option<usize> {
        if limit <= 0 {
            return None;
        }
        let (band, taste, ideal) = (self.band, self.taste, self.ideal_size(route));
        // From a difference of two, a move evens its topic; at one it changes nothing.
        let rank = |replica: &Replica, topic_difference: i64| {
            let (size, topic_gain) = (Bytes::from(replica.size), Reverse(topic_difference.clamp(0, 2)));
            match taste {
                Taste::EvenCounts => (0, topic_gain, replica.leads, (size - ideal).abs()),
                Taste::FewestCopies => (-size, topic_gain, replica.leads, 0),
            }
        };
        self.shelves.best_of_sample(
            route,
            |replica| (band.weight(replica.size) <= limit).then(|| rank(replica, 1 + i64::from(replica.has_siblings))),
            |layout, replica| {
                let [here, there] = [route.from, route.to].map(|it| i64::from(layout.replicas_of(replica.topic, it)));
                rank(replica, here - there)
            },
        )
    }

    /// The size at which a broker would close its gaps in bytes and in replicas together, averaged over the two.
    fn ideal_size(&self, route: Route) -> Bytes {
        if self.band.measure == Measure::Replicas {
            return 0;
        }
        let surplus = |broker| Bytes::from(self.shelves.layout.load[broker].replicas) - self.mean_replicas;
        let to_give = (self.load(route.from) - self.band.mean).max(1) / surplus(route.from).max(1);
        let to_take = (self.band.mean - self.load(route.to)).max(1) / (-surplus(route.to)).max(1);
        let for_source = (self.load(route.from) > self.band.mean).then_some(to_give);
        let for_destination = (self.load(route.to) < self.band.mean).then_some(to_take);
        for_source.unwrap_or(to_take).saturating_mul(for_destination.unwrap_or(to_give)).isqrt()
    }

    fn swap(&mut self, route: Route, loads: (Bytes, Bytes)) -> bool {
        let mut given = self.shelves.all(route, |_| true);
        given.truncate(SWAP_CHOICES);
        let Some(&(largest, _)) = given.last() else { return false };
        let taken = self.shelves.all(route.reversed(), |size| size < largest);
        let pairs = given.iter().cartesian_product(taken.iter().rev().take(SWAP_CHOICES));
        let best = pairs.filter_map(|(&(given, given_at), &(taken, taken_at))| {
            let (given, taken) = (Bytes::from(given), Bytes::from(taken));
            let gain = gain(self.band, loads, given - taken, given + taken)?;
            self.shelves.can_afford(given + taken).then_some((Reverse(gain), given + taken, given_at, taken_at))
        });
        let Some((.., given_at, taken_at)) = best.min() else { return false };
        self.shelves.hand_over(route, given_at);
        self.shelves.hand_over(route.reversed(), taken_at);
        true
    }
}

/// How much closer to the band two brokers get when `net` passes between them, if that is worth `cost`.
fn gain(band: Band, (source, destination): (Bytes, Bytes), net: Bytes, cost: Bytes) -> Option<Bytes> {
    let after = band.miss(source - net) + band.miss(destination + net);
    let gain = band.miss(source) + band.miss(destination) - after;
    (gain > 0 && (after == 0 || gain * WORST_YIELD >= cost)).then_some(gain)
}

/// Undoes each copy, largest first, that neither of its two brokers turns out to need.
fn take_back_needless(layout: &mut Layout, band: Band) {
    let copied = (0..layout.rows.len()).filter(|&row| layout.rows[row].copies().next().is_some());
    for (_, index) in copied.map(|row| (Reverse(layout.rows[row].size), row)).sorted_unstable() {
        let row = layout.rows[index].clone();
        for (from, &to) in row.copies().cartesian_product(&row.home) {
            let is_no_worse = |broker, change: Bytes| {
                let load = band.load(layout, broker);
                layout.brokers.is_usable(broker) && band.miss(load + change) <= band.miss(load)
            };
            let (route, weight) = (Route { from, to }, band.weight(row.size));
            if layout.rows[index].seats.contains(&from)
                && is_no_worse(from, -weight)
                && is_no_worse(to, weight)
                && shelves::is_allowed(layout, index, route)
            {
                shelves::shift(layout, index, route);
            }
        }
    }
}
