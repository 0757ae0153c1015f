//! Looks at single keys, where the generations alone do not settle their order.
//!
//! Offsets decide the order. Producers choose timestamps, so those can speak against an order and never for one.

use std::collections::HashMap;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::census::{Census, Sighting};
use super::order::{Fit, MAX_GENERATIONS, Order};

/// About 100 MB.
const MAX_KEYS: usize = 1_500_000;

/// Why a record's place in its key's order is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(super) enum Doubt {
    #[strum(to_string = "its key left a partition and came back, and no offset shows when")]
    WhichVisit,
    #[strum(to_string = "it is stamped earlier than a record of its key that an older partition count placed")]
    Backwards,
    #[strum(to_string = "too many keys have moved between partitions to check the order of each")]
    TooManyKeys,
}

/// A key's records in one pass.
#[derive(Clone, Copy)]
struct Visit {
    pass: u8,
    newest_ms: i64,
    /// Whether one of them could be from after the key's return.
    may_be_later: bool,
}

/// Takes the records in the order of the copy.
pub(super) struct Doubts<'a> {
    order: &'a Order,
    partitions: &'a [Census],
    /// By a hash of the key.
    latest: HashMap<u64, Visit>,
    /// By pass: what stands in for the visits that `latest` had no room for.
    forgotten: [Option<Visit>; MAX_GENERATIONS],
    pub max_keys: usize,
}

impl<'a> Doubts<'a> {
    pub(super) fn new(order: &'a Order, partitions: &'a [Census]) -> Self {
        let (latest, forgotten) = Default::default();
        Self { order, partitions, latest, forgotten, max_keys: MAX_KEYS }
    }

    pub(super) fn check(&mut self, pass: usize, key: &[u8], record: Sighting) -> Result<(), Doubt> {
        let Sighting { hash, partition, offset, timestamp_ms } = record;
        let last = self.order.passes() - 1;
        let Some(fit) = Fit::of(&self.order.counts, hash, partition) else { return Ok(()) };
        let never_moved = (0..=last).all(|generation| fit.has(generation));
        let extent = &self.order.partitions[partition];
        if never_moved || extent.pass_of(Some(fit), offset) != pass {
            return Ok(());
        }
        let begun = self.partitions[partition].earliest_at(offset).max(extent.earliest_at(offset));
        let possible = extent.ended_after(offset).and_then(|latest| fit.within(0, latest)).unwrap_or(fit);
        let earliest = possible.since(begun).earliest();
        let follows = |before: &Visit| {
            let its_pass = usize::from(before.pass);
            if fit.has(its_pass) {
                Ok(())
            } else if before.may_be_later || earliest < its_pass {
                Err(Doubt::WhichVisit)
            } else if timestamp_ms < before.newest_ms {
                Err(Doubt::Backwards)
            } else {
                Ok(())
            }
        };
        let key = xxh3_64(key);
        let before = self.latest.get(&key).copied();
        match &before {
            Some(before) => follows(before)?,
            None => self.forgotten[..pass].iter().flatten().try_for_each(follows).map_err(|_| Doubt::TooManyKeys)?,
        }
        if pass < last {
            let may_be_later = fit.within(pass, earliest).is_some_and(Fit::has_gap);
            let visit = Visit { pass: pass as u8, newest_ms: timestamp_ms, may_be_later };
            self.remember(key, visit.after(before.filter(|before| fit.has(before.pass.into()))));
        }
        Ok(())
    }

    /// When full, it forgets the third of the keys that were written longest ago.
    fn remember(&mut self, key: u64, visit: Visit) {
        self.latest.insert(key, visit);
        if self.latest.len() <= self.max_keys {
            return;
        }
        let mut times = self.latest.values().map(|visit| visit.newest_ms).collect_vec();
        let until_ms = *times.select_nth_unstable(self.max_keys / 3).1;
        // A table that entries are removed from would still grow.
        for (key, visit) in std::mem::take(&mut self.latest) {
            if visit.newest_ms > until_ms {
                self.latest.insert(key, visit);
            } else {
                let all = &mut self.forgotten[usize::from(visit.pass)];
                *all = Some(visit.after(*all));
            }
        }
    }
}

impl Visit {
    /// Joins it to earlier records in the same partition.
    fn after(self, before: Option<Self>) -> Self {
        let Some(before) = before else { return self };
        Self {
            pass: self.pass,
            newest_ms: self.newest_ms.max(before.newest_ms),
            may_be_later: self.may_be_later || before.may_be_later,
        }
    }
}
