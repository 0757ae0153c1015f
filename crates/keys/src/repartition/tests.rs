//! The order of a copy, on simulated topics whose true order is known.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroU32;

use retopic_model::Partitioner;

use super::census::{Census, Sighting, order_of};
use super::doubts::{Doubt, Doubts};
use super::order::{Fit, Order};
use super::{growths, nonzero};
use crate::hash::hash;

/// By partition: each record's key, and its place in time.
struct Log(Vec<Vec<(u32, i64)>>);

impl Log {
    /// Writes this many records under each partition count in turn.
    fn written(history: &[(usize, usize)], keys: u32, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut partitions = vec![Vec::new(); history.iter().map(|(count, _)| *count).max().unwrap()];
        let counts = history.iter().flat_map(|&(count, records)| std::iter::repeat_n(count, records));
        for (time, count) in (0..).zip(counts) {
            let key = random.u32(..keys);
            partitions[hash_of(key) as usize % count].push((key, time));
        }
        Self(partitions)
    }

    fn sightings(&self, partition: usize) -> impl Iterator<Item = (u32, Sighting)> {
        (0..).zip(&self.0[partition]).map(move |(offset, &(key, timestamp_ms))| {
            (key, Sighting { hash: Some(hash_of(key)), partition, offset, timestamp_ms })
        })
    }

    fn scan(&self, counts: &[NonZeroU32]) -> (Order, Vec<Census>, Census) {
        let (mut partitions, mut whole) = (vec![Census::default(); self.0.len()], Census::default());
        for (partition, census) in partitions.iter_mut().enumerate() {
            let mut part = Census::default();
            self.sightings(partition).for_each(|(_, record)| part.add(counts, record));
            census.merge(part, &mut whole);
        }
        let scanned: Vec<_> = self.0.iter().map(|records| 0..records.len() as i64).collect();
        (order_of(counts, &scanned, &partitions), partitions, whole)
    }

    fn inferred(&self) -> Option<Vec<u32>> {
        let present = nonzero(self.0.len());
        Some(growths::infer(&self.scan(&[present]).2.sample, present)?.into_iter().map(NonZeroU32::get).collect())
    }

    /// The records as a copy would write them, with the partitions in the least helpful order.
    fn copied(&self, counts: &[usize]) -> Result<Vec<(u32, i64)>, Doubt> {
        let (order, partitions, whole) = self.scan(&counts.iter().map(|&count| nonzero(count)).collect::<Vec<_>>());
        let (mut doubts, mut copy) = (Doubts::new(&order, &partitions, &whole), Vec::new());
        for pass in 0..order.passes() {
            for (partition, extent) in order.partitions.iter().enumerate().rev() {
                for (key, record) in
                    self.sightings(partition).filter(|(_, it)| extent.of_pass(pass).contains(&it.offset))
                {
                    if whole.leaves_doubt() {
                        doubts.check(pass, &key.to_be_bytes(), record)?;
                    }
                    if extent.pass_of(Fit::of(&order.counts, record.hash, partition), record.offset) == pass {
                        copy.push((key, record.timestamp_ms));
                    }
                }
            }
        }
        Ok(copy)
    }

    fn is_whole_and_in_order(&self, copy: &[(u32, i64)]) -> bool {
        let mut latest = HashMap::new();
        copy.len() == self.0.iter().map(Vec::len).sum::<usize>()
            && copy.iter().all(|&(key, time)| latest.insert(key, time).is_none_or(|before| before < time))
    }
}

fn hash_of(key: u32) -> u32 {
    hash(Partitioner::Murmur2, &key.to_be_bytes())
}

#[test]
fn earlier_counts_are_found_and_their_keys_joined_in_order() {
    let histories: [&[usize]; 8] = [&[6], &[4, 6], &[4, 8], &[1, 5], &[3, 6, 12], &[4, 6, 8], &[2, 4, 8], &[12, 13]];
    for (seed, counts) in (0..).zip(histories) {
        let log = Log::written(&counts.iter().map(|&count| (count, 2000)).collect::<Vec<_>>(), 600, seed);
        let earlier: Vec<_> = counts[..counts.len() - 1].iter().map(|&count| count as u32).collect();
        assert_eq!(log.inferred(), Some(earlier), "{counts:?}");
        assert!(log.is_whole_and_in_order(&log.copied(counts).unwrap()), "{counts:?}");
    }
}

/// Whatever 4 partitions put in partition 0, 2 would have put there too, so nothing in it marks the middle generation.
#[test]
fn a_key_that_returns_to_an_unmarked_partition_has_no_known_order() {
    let log = Log::written(&[(2, 2000), (4, 2000), (6, 2000)], 600, 0);
    assert_eq!((log.inferred(), log.copied(&[2, 4, 6])), (Some(vec![2, 4]), Err(Doubt::WhichVisit)));
}

#[test]
fn a_copy_is_in_order_or_refused_whatever_the_history() {
    let mut verdicts = BTreeSet::new();
    for seed in 0..1500 {
        let mut random = fastrand::Rng::with_seed(seed);
        // A count that falls again is a producer with stale metadata.
        let history: Vec<_> = (0..random.usize(1..5)).map(|_| (random.usize(1..9), random.usize(1..60))).collect();
        let log = Log::written(&history, random.u32(1..40), seed);
        let counts: BTreeSet<_> = history.iter().map(|(count, _)| *count).collect();
        let copy = log.copied(&Vec::from_iter(counts));
        assert!(
            copy.as_ref().is_ok_and(|copy| log.is_whole_and_in_order(copy)) || copy.is_err(),
            "seed {seed}: {history:?}"
        );
        verdicts.insert(format!("{:?}", copy.err()));
    }
    assert_eq!(Vec::from_iter(verdicts), ["None", "Some(Backwards)", "Some(WhichVisit)"]);
}

#[test]
fn keys_that_no_count_explains_or_too_few_to_prove_one_give_no_history() {
    let mut scattered = Log::written(&[(6, 2000)], 300, 1);
    scattered.0.rotate_left(1);
    assert_eq!(scattered.inferred(), None);
    assert_eq!(Log::written(&[(4, 3), (6, 500)], 300, 2).inferred(), None);
}
