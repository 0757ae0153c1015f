//! What one partition of the target holds, in a few bytes.
//!
//! The digest is the sum of each record's hash times its offset plus one. So it shows a record that is lost, doubled,
//! changed or out of place, and yet the parts of several writers can simply be added up.

use retopic_kafka::batch::Record;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// Of the key, the value, the headers and the timestamp.
#[inline]
pub(super) fn fingerprint(record: &Record<'_>) -> u128 {
    xxh3_128(record.payload) ^ u128::from(record.timestamp_ms.cast_unsigned())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The offset after the last record.
    pub end: i64,
    pub records: u64,
    digest: u128,
}

impl Ledger {
    #[inline]
    pub(super) fn enter(&mut self, offset: i64, fingerprint: u128) {
        (self.end, self.records) = (offset + 1, self.records + 1);
        self.digest = self.digest.wrapping_add(fingerprint.wrapping_mul(self.end as u128));
    }

    pub(super) fn add(&mut self, other: Self) {
        (self.end, self.records) = (self.end.max(other.end), self.records + other.records);
        self.digest = self.digest.wrapping_add(other.digest);
    }
}

/// The ledger of a batch whose offset the broker has yet to give.
#[derive(Clone, Copy, Default)]
pub(super) struct Unplaced {
    from_zero: Ledger,
    fingerprints: u128,
}

impl Unplaced {
    #[inline]
    pub(super) fn enter(&mut self, fingerprint: u128) {
        self.from_zero.enter(self.from_zero.end, fingerprint);
        self.fingerprints = self.fingerprints.wrapping_add(fingerprint);
    }

    pub(super) fn at(self, offset: i64) -> Ledger {
        let Ledger { end, records, digest } = self.from_zero;
        Ledger {
            end: offset + end,
            records,
            digest: digest.wrapping_add(self.fingerprints.wrapping_mul(offset as u128)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_back(records: &[(i64, u128)]) -> Ledger {
        let mut ledger = Ledger::default();
        records.iter().for_each(|&(offset, fingerprint)| ledger.enter(offset, fingerprint));
        ledger
    }

    /// A copy that one release began is read back by the next, against the digests in its checkpoints.
    #[test]
    fn the_digest_is_that_of_version_1() {
        let (key, value, raw_headers, payload) = (Some(&b"k"[..]), Some(&b"v"[..]), b"\0", b"\x02k\x02v\0");
        let record = Record { offset: 7, timestamp_ms: 1_800_000_000_000, key, value, raw_headers, payload };
        assert_eq!(
            read_back(&[(record.offset, fingerprint(&record))]).digest,
            8_766_251_323_752_602_122_023_247_022_259_709_336
        );
    }

    #[test]
    fn batches_add_up_to_what_a_reader_finds_and_to_nothing_else() {
        let [a, b, c] = [u128::MAX - 7, 1 << 100, 12_345];
        let mut written = Ledger::default();
        for (offset, fingerprints) in [(7, &[c][..]), (2, &[a, b])] {
            let mut batch = Unplaced::default();
            fingerprints.iter().for_each(|&fingerprint| batch.enter(fingerprint));
            written.add(batch.at(offset));
        }
        assert_eq!(written, read_back(&[(2, a), (3, b), (7, c)]));
        assert_ne!(written, read_back(&[(2, b), (3, a), (7, c)]));
        assert_ne!(written, read_back(&[(2, a), (3, a), (7, c)]));
        assert_ne!(written, read_back(&[(2, a), (7, c)]));
    }
}
