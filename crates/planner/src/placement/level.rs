//! Brings every broker's load into the band: makes several attempts, and keeps the one that copies least.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Bytes;
use super::band::{Band, Measure};
use super::layout::Layout;
use super::trade::{Attempt, Taste, attempt};

/// Every round gets closer, and few clusters need a third. This only bounds the time.
const MAX_ROUNDS: usize = 32;
/// One poor choice matters only among few partitions, so retries share a fixed amount of work, counted in rows.
const RETRY_WORK: usize = 20_000;
const MAX_RETRIES: usize = 24;

/// Repeats until a round gains nothing. A later run starts with that same round, so it moves nothing.
pub(super) fn run<'a>(layout: Layout<'a>, rows: &[usize], band: Band, budget: Bytes) -> Attempt<'a> {
    let mut best = Attempt { layout, short_of_budget: false };
    for _ in 0..MAX_ROUNDS {
        let distance = band.distance(&best.layout);
        if distance.total == 0 {
            break;
        }
        let next = Round { start: &best.layout, band, budget }.best(rows);
        best.short_of_budget = next.short_of_budget;
        if band.distance(&next.layout) >= distance {
            break;
        }
        best.layout = next.layout;
    }
    best
}

struct Round<'l, 'a> {
    start: &'l Layout<'a>,
    band: Band,
    budget: Bytes,
}

impl<'a> Round<'_, 'a> {
    fn best(&self, rows: &[usize]) -> Attempt<'a> {
        let even = attempt(self.start, rows, self.band.with_margin(), self.budget, Taste::EvenCounts);
        if self.band.measure == Measure::Replicas || self.is_near_bound(&even) {
            return even;
        }
        let frugal = self.frugal(rows.to_vec());
        let ((even_miss, even_cost), (frugal_miss, frugal_cost)) = (self.score(&even), self.score(&frugal));
        let is_as_good = is_near(even_miss, frugal_miss) && is_near(even_cost, frugal_cost);
        // Whether the frugal attempt gains depends on the load alone, so it decides whether there is anything to do.
        let both_gain =
            [&even, &frugal].iter().all(|it| self.band.distance(&it.layout) < self.band.distance(self.start));
        if both_gain && (is_as_good || !is_near(frugal_miss, even_miss)) { even } else { frugal }
    }

    /// Takes the largest replicas that fit, then tries to do without each partition that it copied, largest first.
    fn frugal(&self, mut rows: Vec<usize>) -> Attempt<'a> {
        let try_with = |rows: &[usize]| attempt(self.start, rows, self.band, self.budget, Taste::FewestCopies);
        let mut best = try_with(&rows);
        let mut tried = Vec::new();
        for _ in 0..MAX_RETRIES.min(RETRY_WORK / self.start.rows.len().max(1)) {
            let is_copied = |row: usize| best.layout.rows[row].seats != self.start.rows[row].seats;
            let untried = rows.iter().copied().filter(|&row| is_copied(row) && !tried.contains(&row));
            let largest = untried.min_by_key(|&row| Reverse(self.start.rows[row].size));
            let Some(spared) = largest.filter(|_| !self.is_near_bound(&best)) else { break };
            tried.push(spared);
            let others = rows.iter().copied().filter(|&row| row != spared).collect_vec();
            let retry = try_with(&others);
            let ((miss, cost), (best_miss, best_cost)) = (self.score(&retry), self.score(&best));
            let is_no_further = self.band.distance(&retry.layout) <= self.band.distance(&best.layout);
            if (is_no_further && cost < best_cost) || !is_near(best_miss, miss) {
                (best, rows) = (retry, others);
            }
        }
        best
    }

    /// The distance from the band that an attempt leaves, and the bytes that it copies.
    fn score(&self, attempt: &Attempt) -> (Bytes, Bytes) {
        (self.band.distance(&attempt.layout).total, attempt.layout.copied - self.start.copied)
    }

    fn is_near_bound(&self, attempt: &Attempt) -> bool {
        let (excess, deficit) = self.band.totals(self.start);
        matches!(self.score(attempt), (0, cost) if is_near(cost, excess.max(deficit)))
    }
}

/// Evening replica counts as well is worth up to 5% more bytes, and no more.
fn is_near(amount: Bytes, best: Bytes) -> bool {
    amount <= best + best / 20
}
