//! Finds the keys that carry the most records, in memory that does not grow with the number of keys.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use itertools::Itertools;
use retopic_kafka::Error;

use super::traffic::{Age, Origin, Seen, Traffic};
use crate::hash::fingerprint;

/// Every key with more than one in this many of the sampled records stays a suspect.
const SUSPECTS: usize = 2048;
/// A share that rests on fewer records is noise.
const MIN_RECORDS: u64 = 30;

pub(super) struct Heavy {
    pub key: Vec<u8>,
    /// Its last record.
    pub origin: Origin,
    pub share: f64,
    pub recent_share: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Heat {
    records: u64,
    weight: f64,
    recent_records: u64,
    recent_weight: f64,
}

impl Heat {
    fn add(&mut self, seen: &Seen<'_>) {
        (self.records, self.weight) = (self.records + 1, self.weight + seen.weight);
        if seen.age == Age::Recent {
            (self.recent_records, self.recent_weight) = (self.recent_records + 1, self.recent_weight + seen.weight);
        }
    }
}

/// The summary of Misra and Gries names suspects, and a second pass weighs them exactly.
pub(super) fn heavy_keys(traffic: &impl Traffic) -> Result<Vec<Heavy>, Error> {
    let warm = |seen: &Seen<'_>| seen.key.filter(|_| seen.age != Age::Cleaned).map(fingerprint);
    let mut suspects: HashMap<u64, u64, RandomState> = HashMap::default();
    traffic.visit(|seen| {
        let Some(id) = warm(&seen) else { return };
        *suspects.entry(id).or_default() += 1;
        if suspects.len() > SUSPECTS {
            suspects.retain(|_, lead| {
                *lead -= 1;
                *lead > 0
            });
        }
    })?;

    let (mut total, mut heats) = (Heat::default(), HashMap::<u64, (Heat, Origin, Vec<u8>), RandomState>::default());
    traffic.visit(|seen| {
        if seen.age != Age::Cleaned {
            total.add(&seen);
        }
        if let Some(id) = warm(&seen).filter(|id| suspects.contains_key(id)) {
            let (heat, origin, key) = heats.entry(id).or_insert((Heat::default(), seen.origin, Vec::new()));
            heat.add(&seen);
            *origin = seen.origin;
            if heat.records == MIN_RECORDS {
                key.extend(seen.key.unwrap_or_default());
            }
        }
    })?;
    let heavy = heats.into_values().filter(|(heat, ..)| heat.records >= MIN_RECORDS).map(|(heat, origin, key)| Heavy {
        key,
        origin,
        share: heat.weight / total.weight,
        recent_share: (heat.recent_records >= MIN_RECORDS).then(|| heat.recent_weight / total.recent_weight),
    });
    Ok(heavy.sorted_by(|a, b| a.key.cmp(&b.key)).collect())
}
