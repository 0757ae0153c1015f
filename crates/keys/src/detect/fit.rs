//! Finds the pairs of hash and partition count that explain where keys sit.

use itertools::Itertools;
use jiff::Timestamp;
use retopic_model::{Fit, Partitioner};
use strum::VariantArray;

use super::Placement;

/// The chance of naming a wrong hash is at most one in this.
const ODDS: f64 = 1e6;
/// A weak hash correlates a little with any rule over similar keys. A real producer explains more of what is left.
const MIN_SHARE: f64 = 0.1;
/// Each round tries every count on this many of the placements that are still unexplained.
const TRIED: usize = 1024;
const MAX_FITS: usize = 16;

pub(super) type Guess = (Partitioner, usize);

/// Takes the best guess, then looks again at what it leaves unexplained. The largest count comes first.
pub(super) fn search(placements: &[Placement], present: usize) -> Vec<Guess> {
    let mut guesses: Vec<Guess> = Vec::new();
    let mut rest = placements.iter().collect_vec();
    while guesses.len() < MAX_FITS
        && let Some((family, count)) = best(&rest[..rest.len().min(TRIED)], present)
    {
        guesses.push((family, count));
        rest.retain(|placement| !placement.fits(family, count));
    }
    if let Some(&(family, _)) = guesses.first()
        && !rest.is_empty()
    {
        // With the hash known, the first few keys after a growth need no proof of their own.
        if rest.iter().all(|placement| placement.fits(family, present)) {
            guesses.push((family, present));
        // Every hash gives 0 for one partition, so the search cannot see a growth from there.
        } else if rest.iter().all(|it| it.partition == 0) && rest.len() as f64 * (present as f64).ln() > ODDS.ln() {
            guesses.push((family, 1));
        }
    }
    guesses.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    guesses
}

fn best(placements: &[&Placement], present: usize) -> Option<Guess> {
    let guesses = Partitioner::VARIANTS.iter().copied().cartesian_product(2..=present);
    let proven = guesses.filter_map(|(family, count)| {
        let possible = placements.iter().filter(|placement| placement.partition < count);
        let (tried, hits) =
            possible.fold((0, 0), |(tried, hits), it| (tried + 1, hits + u32::from(it.fits(family, count))));
        // Trying every earlier count gives luck that many more chances.
        let rivals = Partitioner::VARIANTS.len() * if count == present { 1 } else { present };
        let surprise = surprise(hits, tried, count)?;
        (surprise > (ODDS * rivals as f64).ln()).then_some((surprise, (family, count)))
    });
    proven.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, guess)| guess)
}

/// Minus the logarithm of Chernoff's bound on the chance that an unrelated hash has this many hits.
fn surprise(hits: u32, tried: u32, count: usize) -> Option<f64> {
    let (rate, luck) = (f64::from(hits) / f64::from(tried), 1.0 / count as f64);
    let term = |seen: f64, expected: f64| if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 };
    ((rate - luck) / (1.0 - luck) >= MIN_SHARE)
        .then(|| f64::from(tried) * (term(rate, luck) + term(1.0 - rate, 1.0 - luck)))
}

/// Gives each placement to the first guess that explains it, and drops the guesses that get none.
pub(super) fn tally(placements: &[Placement], guesses: &[Guess]) -> Vec<Fit> {
    let first = |it: &Placement| guesses.iter().position(|&(family, count)| it.fits(family, count));
    let explained = placements.iter().filter_map(|it| Some((first(it)?, *it.seen_ms.end()))).into_group_map();
    let fits = guesses.iter().enumerate().filter_map(|(place, &(partitioner, partitions))| {
        let times = explained.get(&place)?;
        let last_seen = times.iter().max().and_then(|&time| Timestamp::from_millisecond(time).ok());
        Some(Fit { partitioner, partitions, placements: times.len(), last_seen })
    });
    fits.collect()
}
