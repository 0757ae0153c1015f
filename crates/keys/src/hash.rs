//! The five functions that Kafka's clients use to turn a key into a partition.

use std::num::NonZeroU32;

use retopic_kafka::batch::Record;
use retopic_model::{PartitionId, Partitioner};

const SIGN_BIT: u32 = 1 << 31;
const MURMUR_SEED: u32 = 0x9747_b28c;
const MURMUR_MULTIPLIER: u32 = 0x5bd1_e995;

/// The number whose remainder is the key's partition.
#[inline]
pub fn hash(partitioner: Partitioner, key: &[u8]) -> u32 {
    match partitioner {
        Partitioner::Murmur2 => murmur2(key) & !SIGN_BIT,
        Partitioner::Crc32 => crc32fast::hash(key),
        Partitioner::Fnv1aAbs => fnv1a(key).cast_signed().unsigned_abs(),
        Partitioner::Fnv1aMask => fnv1a(key) & !SIGN_BIT,
        Partitioner::KafkajsLegacy => kafkajs_legacy(key) & !SIGN_BIT,
    }
}

/// Where a producer that sees `count` partitions sends the key. Clients disagree about empty keys.
#[inline]
pub fn partition(partitioner: Partitioner, key: &[u8], count: NonZeroU32) -> PartitionId {
    PartitionId((hash(partitioner, key) % count).cast_signed())
}

/// The key, unless it is null or empty. Only then do all clients of a family place it alike.
#[inline]
pub(crate) fn usable_key<'a>(record: &Record<'a>) -> Option<&'a [u8]> {
    record.key.filter(|key| !key.is_empty())
}

/// Stands in for a key. Among 50 million keys, two share one with a chance of 1 in 15,000.
#[inline]
pub(crate) fn fingerprint(key: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(key)
}

#[inline]
fn murmur2(key: &[u8]) -> u32 {
    let (words, tail) = key.as_chunks();
    murmur(key.len(), words.iter().copied(), tail, |number| number.wrapping_mul(MURMUR_MULTIPLIER))
}

/// KafkaJS before 2.0 multiplied in doubles, which drop low bits, and mixed a partial last word in twice.
fn kafkajs_legacy(key: &[u8]) -> u32 {
    let multiply = |number: u32| (f64::from(number.cast_signed()) * f64::from(MURMUR_MULTIPLIER)) as i64 as u32;
    murmur(key.len(), key.chunks(4).map(padded), key.as_chunks::<4>().1, multiply)
}

#[inline]
fn murmur(length: usize, words: impl Iterator<Item = [u8; 4]>, tail: &[u8], multiply: impl Fn(u32) -> u32) -> u32 {
    let mut state = MURMUR_SEED ^ length as u32;
    for word in words {
        let mixed = multiply(u32::from_le_bytes(word));
        state = multiply(state) ^ multiply(mixed ^ (mixed >> 24));
    }
    if !tail.is_empty() {
        state = multiply(state ^ u32::from_le_bytes(padded(tail)));
    }
    state = multiply(state ^ (state >> 13));
    state ^ (state >> 15)
}

#[inline]
fn padded(bytes: &[u8]) -> [u8; 4] {
    std::array::from_fn(|place| bytes.get(place).copied().unwrap_or(0))
}

#[inline]
fn fnv1a(key: &[u8]) -> u32 {
    key.iter().fold(0x811c_9dc5, |state: u32, byte| (state ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn agrees_with_kafkajs_and_sarama() {
        use Partitioner::{Crc32, Fnv1aAbs, Fnv1aMask, KafkajsLegacy, Murmur2};
        for line in include_str!("hash_vectors.txt").lines().filter(|line| !line.starts_with('#')) {
            let (hex, expected) = line.split_once(' ').unwrap();
            let key: Vec<_> =
                (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
            let placed = [Murmur2, KafkajsLegacy, Fnv1aAbs, Fnv1aMask, Crc32]
                .map(|family| partition(family, &key, NonZeroU32::new(1009).unwrap()).to_string());
            assert_eq!(placed.join(" "), expected, "{hex}");
        }
    }

    #[test]
    fn each_family_places_known_keys() {
        let twelve = NonZeroU32::new(12).unwrap();
        let known: [(&[u8], _); 5] = [
            (b"", [9, 0, 3, 5, 0]),
            (b"a", [4, 3, 0, 8, 7]),
            (b"kafka", [4, 11, 5, 5, 7]),
            (b"user-1", [8, 8, 0, 8, 7]),
            (b"\xff\x00\x80", [10, 11, 10, 10, 6]),
        ];
        for (key, expected) in known {
            let placed: Vec<_> = Partitioner::VARIANTS.iter().map(|family| partition(*family, key, twelve).0).collect();
            assert_eq!(placed, expected, "{key:?}");
        }
    }
}
