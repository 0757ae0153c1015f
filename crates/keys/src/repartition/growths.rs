//! Works out a topic's earlier partition counts from keys that sit where its present count would not put them.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use super::census::Stray;

/// More counts than this would explain anything.
const MAX_INFERRED: usize = 6;
/// A count is believed when luck would explain its keys less often than this, among all the counts tried.
const LUCK: f64 = 0.001;

/// The fewest counts below `present` that explain every stray, or `None` where there are none, or luck could be why.
pub(super) fn infer(strays: &BTreeSet<Stray>, present: NonZeroU32) -> Option<Vec<NonZeroU32>> {
    let explains = |count: NonZeroU32, &(hash, partition): &Stray| (hash % count) as usize == partition;
    let mut left: Vec<_> = strays.iter().collect();
    let mut counts = Vec::new();
    while !left.is_empty() && counts.len() < MAX_INFERRED {
        let earlier = (1..present.get()).filter_map(NonZeroU32::new);
        let best = earlier.max_by_key(|&count| left.iter().filter(|stray| explains(count, stray)).count())?;
        left.retain(|stray| !explains(best, stray));
        counts.push(best);
    }
    if !left.is_empty() {
        return None;
    }
    counts.sort_unstable();
    let alone = |count: NonZeroU32, counts: &[NonZeroU32]| {
        let is_others = |stray: &&Stray| counts.iter().any(|&other| other != count && explains(other, stray));
        strays.iter().filter(|stray| !is_others(stray)).count()
    };
    // A common divisor of two real counts can explain more strays than either, and yet none of its own.
    while let Some(place) = counts.iter().position(|&count| alone(count, &counts) == 0) {
        counts.remove(place);
    }
    let is_proved = |&count: &NonZeroU32| {
        f64::from(present.get()) * f64::from(count.get().max(2)).powf(-(alone(count, &counts) as f64)) < LUCK
    };
    counts.iter().all(is_proved).then_some(counts)
}
