use Partitioner::{Crc32, Fnv1aAbs, Fnv1aMask, Murmur2};

use super::*;
use crate::hash::hash;

/// From a key's number and bytes to its partition.
type Place<'a> = &'a dyn Fn(usize, &[u8]) -> usize;

/// Each writer sends the keys of its range once, later than the writer before it.
fn written(present: usize, writers: &[(std::ops::Range<usize>, Place<'_>)]) -> Detection {
    let mut census = Census::default();
    let records = writers.iter().flat_map(|(keys, place)| keys.clone().map(move |key| (key, place)));
    for (time, (number, place)) in (0..).zip(records) {
        let key = format!("order-{number}");
        census.add(key.as_bytes(), place(number, key.as_bytes()), time);
    }
    judge(&census.finish(), present)
}

fn by(family: Partitioner, count: usize) -> impl Fn(usize, &[u8]) -> usize {
    move |_, key| hash(family, key) as usize % count
}

#[test]
fn names_each_family_at_any_count() {
    for (&family, count) in Partitioner::VARIANTS.iter().cartesian_product([3, 4, 7, 12, 64]) {
        let found = written(count, &[(0..200, &by(family, count))]);
        assert_eq!((found.partitioner, found.earlier_counts(count)), (Placing::Hash(family), vec![]), "{count}");
    }
}

#[test]
fn finds_earlier_counts() {
    for history in [&[6, 12][..], &[4, 6], &[12, 13], &[12, 36], &[3, 12], &[3, 6, 12], &[4, 6, 8], &[1, 8]] {
        for family in [Murmur2, Crc32, Fnv1aAbs] {
            let places = history.iter().map(|&count| by(family, count)).collect_vec();
            let writers = places.iter().map(|place| (0..600, place as Place<'_>)).collect_vec();
            let (&present, earlier) = history.split_last().unwrap();
            let found = written(present, &writers);
            assert_eq!(found.partitioner, Placing::Hash(family), "{history:?}");
            assert_eq!(found.earlier_counts(present), earlier.iter().rev().copied().collect_vec(), "{family}");
        }
    }
}

#[test]
fn sees_a_growth_before_and_just_after_the_first_new_records() {
    for new_keys in [0, 4] {
        let found = written(12, &[(0..300, &by(Murmur2, 6)), (0..new_keys, &by(Murmur2, 12))]);
        assert_eq!(
            (found.partitioner, found.earlier_counts(12), found.unexplained),
            (Placing::Hash(Murmur2), vec![6], 0)
        );
    }
}

#[test]
fn a_small_second_producer_makes_it_mixed() {
    let found = written(12, &[(0..3000, &by(Murmur2, 12)), (3000..3020, &by(Crc32, 12))]);
    assert_eq!(families(found.partitioner, &found), [Murmur2, Crc32]);
    let found = written(12, &[(0..1000, &by(Murmur2, 12)), (1000..1300, &|number, _| number % 12)]);
    assert_eq!(found.partitioner, Placing::Mixed);
}

#[test]
fn tells_a_custom_rule_from_ignored_keys_only_by_repeats() {
    for count in [2, 4, 12] {
        let custom = |number: usize, _: &[u8]| number % count;
        assert_eq!(written(count, &[(0..5000, &custom)]).partitioner, Placing::Unknown);
        assert_eq!(written(count, &[(0..5000, &custom), (0..5000, &custom)]).partitioner, Placing::Custom);
        let turn = std::cell::Cell::new(0);
        let in_turn = |_: usize, _: &[u8]| turn.replace(turn.get() + 1) % count;
        let writers = vec![(0..101, &in_turn as Place<'_>); 5];
        assert_eq!(written(count, &writers).partitioner, Placing::RoundRobin);
    }
}

#[test]
fn does_not_guess() {
    let unknown = |found: Detection| (found.partitioner == Placing::Unknown).then_some(found.candidates);
    assert_eq!(unknown(written(12, &[])).unwrap(), Partitioner::VARIANTS);
    assert_eq!(unknown(written(1, &[(0..500, &by(Crc32, 1))])).unwrap(), Partitioner::VARIANTS);
    assert_eq!(unknown(written(12, &[(0..4, &by(Crc32, 12))])).unwrap(), [Crc32]);
    assert_eq!(unknown(written(2, &[(0..500, &by(Fnv1aAbs, 2))])).unwrap(), [Fnv1aAbs, Fnv1aMask]);
}

#[test]
fn a_declaration_only_fills_in() {
    let few = written(12, &[(0..4, &by(Crc32, 12))]);
    assert_eq!(settle(&few, Some(Crc32)), (Placing::Hash(Crc32), vec![]));
    for before_a_growth in [written(12, &[(0..6, &by(Crc32, 5))]), written(12, &[(0..500, &by(Crc32, 1))])] {
        assert_eq!(settle(&before_a_growth, Some(Crc32)), (Placing::Hash(Crc32), vec![]));
    }
    let (placing, findings) = settle(&written(12, &[(0..200, &by(Crc32, 12))]), Some(Murmur2));
    assert_eq!((placing, &findings[0].code), (Placing::Hash(Crc32), &PARTITIONER_DIFFERS));
}
