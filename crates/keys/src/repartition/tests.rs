//! The order of a copy, on simulated topics whose true order is known.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroU32;

use itertools::Itertools;
use retopic_model::{Growth, Partitioner};

use super::boundaries::with_growths;
use super::census::{Census, Sighting, order_of};
use super::doubts::{Doubt, Doubts};
use super::order::{Fit, Order};
use super::{growths, nonzero};
use crate::hash::hash;

struct Log {
    /// Each record's key, and its place in time.
    partitions: Vec<Vec<(u32, i64)>>,
    /// Gives the timestamp of a place in time.
    clock: Box<dyn Fn(i64) -> i64>,
    growths: Vec<Growth>,
    is_journalled: bool,
    max_keys: usize,
}

impl Log {
    /// Writes this many records under each partition count in turn.
    fn written(history: &[(usize, usize)], keys: u32, seed: u64) -> Self {
        Self::staggered(history, keys, seed, 0)
    }

    /// Each key has one of five producers, which learn of a new count up to `lag` records late.
    fn staggered(history: &[(usize, usize)], keys: u32, seed: u64, lag: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut partitions = vec![Vec::new(); history.iter().map(|(count, _)| *count).max().unwrap()];
        let counts = history.iter().flat_map(|&(count, records)| std::iter::repeat_n(count, records)).collect_vec();
        let mut growths = Vec::new();
        for time in 0..counts.len() {
            let (from, to) = (counts[time.saturating_sub(1)], counts[time]);
            if from < to {
                growths.push(growth(from, to, partitions[..from].iter().map(|log| log.len() as i64).collect()));
            }
            let key = random.u32(..keys);
            let count = counts[time.saturating_sub(lag * (key as usize % 5) / 4)];
            partitions[hash_of(key) as usize % count].push((key, time as i64));
        }
        Self { partitions, clock: Box::new(|time| time), growths, is_journalled: true, max_keys: usize::MAX }
    }

    fn busy(counts: &[usize], lag: usize) -> Self {
        Self::staggered(&counts.iter().map(|&count| (count, 2000)).collect_vec(), 600, 0, lag)
    }

    fn sightings(&self, partition: usize) -> impl Iterator<Item = ((u32, i64), Sighting)> {
        (0..).zip(&self.partitions[partition]).map(move |(offset, &(key, time))| {
            ((key, time), Sighting { hash: Some(hash_of(key)), partition, offset, timestamp_ms: (self.clock)(time) })
        })
    }

    fn scan(&self, counts: &[NonZeroU32]) -> (Order, Vec<Census>, Census) {
        let (mut partitions, mut whole) = (vec![Census::default(); self.partitions.len()], Census::default());
        for (partition, census) in partitions.iter_mut().enumerate() {
            let mut part = Census::default();
            self.sightings(partition).for_each(|(_, record)| part.add(counts, record));
            census.merge(part, &mut whole);
        }
        let scanned: Vec<_> = self.partitions.iter().map(|records| 0..records.len() as i64).collect();
        (order_of(counts, &scanned, &partitions), partitions, whole)
    }

    fn inferred(&self) -> Option<Vec<u32>> {
        let present = nonzero(self.partitions.len());
        Some(growths::infer(&self.scan(&[present]).2.sample, present)?.into_iter().map(NonZeroU32::get).collect())
    }

    /// The records of each pass as a copy would write them, with the partitions in the least helpful order.
    fn passes(&self, order: &Order) -> Vec<(usize, (u32, i64), Sighting)> {
        let mut records = Vec::new();
        for (pass, (partition, extent)) in
            itertools::iproduct!(0..order.passes(), order.partitions.iter().enumerate().rev())
        {
            let read = self.sightings(partition).filter(|(_, it)| extent.of_pass(pass).contains(&it.offset));
            let due =
                read.filter(|(_, it)| extent.pass_of(Fit::of(&order.counts, it.hash, partition), it.offset) == pass);
            records.extend(due.map(|(record, sighting)| (pass, record, sighting)));
        }
        records
    }

    /// Why the copy is refused, if it is. Otherwise it must be whole and in order.
    #[track_caller]
    fn refusal(&self, counts: &[usize]) -> Option<Doubt> {
        let (mut order, partitions, whole) = self.scan(&counts.iter().map(|&count| nonzero(count)).collect_vec());
        if whole.leaves_doubt() {
            order = with_growths(order, if self.is_journalled { &self.growths } else { &[] });
            let mut doubts = Doubts::new(&order, &partitions);
            doubts.max_keys = self.max_keys;
            for (pass, (key, _), seen) in self.passes(&order) {
                if let Err(doubt) = doubts.check(pass, &key.to_be_bytes(), seen) {
                    return Some(doubt);
                }
            }
        }
        let (copy, mut latest) = (self.passes(&order), HashMap::new());
        assert_eq!(copy.len(), self.partitions.iter().map(Vec::len).sum::<usize>(), "{counts:?}");
        for (_, (key, time), _) in copy {
            assert!(latest.insert(key, time) < Some(time), "key {key} is out of order after {counts:?}: {order:?}");
        }
        None
    }
}

fn growth(from: usize, to: usize, ends: Vec<i64>) -> Growth {
    let (topic_id, at, config, seeded) = Default::default();
    Growth { topic: "orders".into(), topic_id, at, from, to, end_offsets: Some(ends), config, seeded }
}

fn hash_of(key: u32) -> u32 {
    hash(Partitioner::Murmur2, &key.to_be_bytes())
}

#[test]
fn earlier_counts_are_found_and_their_keys_joined_in_order() {
    let others = [vec![6], vec![4, 6], vec![4, 8], vec![1, 5], vec![12, 13], vec![3, 6, 12], vec![2, 4, 6, 8, 12]];
    for counts in (1..=8).combinations(3).chain(others) {
        let log = Log::busy(&counts, 0);
        let earlier = counts[..counts.len() - 1].iter().map(|&count| count as u32).collect();
        assert_eq!((log.inferred(), log.refusal(&counts)), (Some(earlier), None), "{counts:?}");
    }
}

#[test]
fn keys_are_joined_though_their_producers_learnt_of_each_growth_at_different_times() {
    for counts in [&[4, 6][..], &[2, 4, 6], &[4, 6, 8], &[2, 3, 4], &[2, 4, 6, 8]] {
        assert_eq!(Log::busy(counts, 400).refusal(counts), None, "{counts:?}");
    }
}

/// Whatever 4 partitions put in partition 0, 2 would have put there too, so nothing in it marks the middle generation.
#[test]
fn only_the_journal_places_a_key_that_came_back_where_no_other_key_does() {
    for (lag, tick) in itertools::iproduct!([0, 400], [1, i64::MAX]) {
        let log = Log { clock: Box::new(move |time| time / tick), ..Log::busy(&[2, 4, 6], lag) };
        assert_eq!(log.refusal(&[2, 4, 6]), None);
        assert!(Log { is_journalled: false, ..log }.refusal(&[2, 4, 6]).is_some());
    }
    assert_eq!(Log { is_journalled: false, ..Log::busy(&[4, 6, 8], 0) }.refusal(&[4, 6, 8]), None);
}

/// The key with hash 6 is written under 2 partitions and then under 4, with an earlier timestamp.
#[test]
fn timestamps_that_run_backwards_do_not_pass_for_a_return() {
    let key = |rest| (0..).find(|&key| hash_of(key) % 12 == rest).unwrap();
    for (hashes, doubt) in [(&[2, 0, 6, 4][..], Doubt::Backwards), (&[2, 6], Doubt::WhichVisit)] {
        let mut partitions = vec![Vec::new(); 6];
        partitions[0] = hashes.iter().map(|&rest| key(rest)).zip(0..).collect();
        partitions[2] = vec![(key(6), 9)];
        let log = Log { partitions, clock: Box::new(|time| -time), ..Log::written(&[(6, 0)], 1, 0) };
        assert_eq!(log.refusal(&[2, 4, 6]), Some(doubt));
    }
}

/// A value and its tombstone often share a millisecond.
#[test]
fn records_of_one_key_that_share_a_timestamp_across_a_growth_keep_their_order() {
    for counts in [&[4, 6][..], &[2, 4, 6]] {
        let log = Log::written(&counts.iter().map(|&count| (count, 2050)).collect_vec(), 60, 0);
        assert_eq!(Log { clock: Box::new(|time| time / 300), ..log }.refusal(counts), None, "{counts:?}");
    }
}

#[test]
fn more_keys_than_memory_holds_stop_the_copy_only_where_their_timestamps_overlap() {
    let in_little_memory = |counts: &[usize], lag| Log { max_keys: 20, ..Log::busy(counts, lag) }.refusal(counts);
    assert_eq!(in_little_memory(&[2, 4, 6], 0), None);
    assert_eq!(in_little_memory(&[4, 6], 400), Some(Doubt::TooManyKeys));
}

/// Gives the verdicts that came up.
fn copy_at_random(log: impl Fn(&mut fastrand::Rng, Vec<(usize, usize)>) -> Log) -> Vec<String> {
    let verdicts = (0..1500).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let history = (0..random.usize(1..6)).map(|_| (random.usize(1..9), random.usize(1..60))).collect_vec();
        let counts = Vec::from_iter(BTreeSet::from_iter(history.iter().map(|(count, _)| *count)));
        let log = Log { max_keys: random.usize(3..60), ..log(&mut random, history) };
        format!("{:?}", log.refusal(&counts))
    });
    verdicts.sorted().dedup().collect()
}

/// A count that falls again is a producer with stale metadata.
#[test]
fn a_copy_is_in_order_or_refused_whatever_the_producers_did() {
    let verdicts = copy_at_random(|random, history| Log {
        is_journalled: random.bool(),
        ..Log::staggered(&history, random.u32(1..40), random.u64(..), random.usize(..20))
    });
    assert_eq!(verdicts, ["None", "Some(Backwards)", "Some(TooManyKeys)", "Some(WhichVisit)"]);
}

#[test]
fn a_copy_is_in_order_or_refused_however_coarse_or_wrong_the_timestamps() {
    let verdicts = copy_at_random(|random, history| {
        let (tick, wraps_at) = (1 << random.u32(..10), random.i64(1..600));
        Log {
            clock: Box::new(move |time| time % wraps_at / tick),
            is_journalled: random.bool(),
            ..Log::written(&history.into_iter().sorted().collect_vec(), random.u32(1..40), random.u64(..))
        }
    });
    assert_eq!(verdicts, ["None", "Some(Backwards)", "Some(TooManyKeys)", "Some(WhichVisit)"]);
}

#[test]
fn keys_that_no_count_explains_or_too_few_to_prove_one_give_no_history() {
    let mut scattered = Log::written(&[(6, 2000)], 300, 1);
    scattered.partitions.rotate_left(1);
    assert_eq!(scattered.inferred(), None);
    assert_eq!(Log::written(&[(4, 3), (6, 500)], 300, 2).inferred(), None);
}
