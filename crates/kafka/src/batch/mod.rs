//! Kafka's record batches (message format 2), read without copying and written from scratch.
//!
//! A batch is a header of 61 bytes and then its records, which may be compressed as one:
//!
//! ```text
//! base offset (8) | length (4) | leader epoch (4) | format (1) | CRC-32C of the rest (4) | attributes (2) |
//! last offset delta (4) | base timestamp (8) | max timestamp (8) | producer id (8) | producer epoch (2) |
//! base sequence (4) | record count (4)
//! ```

mod builder;
mod compression;
mod header;
mod record;
mod record_headers;
mod sealed;
#[cfg(test)]
mod tests;
mod varint;

use std::fmt;

pub use builder::BatchBuilder;
pub use header::{Batch, Batches};
pub use record::{Record, Records};
pub use sealed::{Codec, SealedBatch};

pub(crate) const HEADER_BYTES: usize = 61;
const LENGTH_AT: usize = 8;
/// The base offset and the length, which the length does not count.
const PREFIX_BYTES: usize = 12;
const FORMAT_AT: usize = 16;
const FORMAT: u8 = 2;
const CRC_AT: usize = 17;
const CHECKED_FROM: usize = 21;

/// The most that one batch may expand to. Brokers take batches of 1 MiB unless told otherwise.
pub const MAX_EXPANDED_BYTES: usize = 128 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BatchError {
    /// Where the batch starts.
    pub offset: i64,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// Formats 0 and 1 are from before Kafka 0.11.
    Format(u8),
    Checksum,
    /// Lengths or counts that do not fit the bytes.
    Layout,
    Compression,
    TooLarge,
}

impl fmt::Display for BatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the batch at offset {} ", self.offset)?;
        match self.flaw {
            Flaw::Format(format) => write!(f, "has message format v{format}; only v2, from Kafka 0.11 on, can be read"),
            Flaw::Checksum => f.write_str("fails its checksum"),
            Flaw::Layout => f.write_str("is malformed"),
            Flaw::Compression => f.write_str("cannot be decompressed"),
            Flaw::TooLarge => write!(f, "expands beyond the limit of {} MiB", MAX_EXPANDED_BYTES >> 20),
        }
    }
}

impl std::error::Error for BatchError {}

/// Fills in the length and the checksum.
pub(crate) fn seal(batch: &mut [u8]) {
    let (length, crc) = ((batch.len() - PREFIX_BYTES) as i32, checksum(batch));
    batch[LENGTH_AT..PREFIX_BYTES].copy_from_slice(&length.to_be_bytes());
    batch[CRC_AT..CHECKED_FROM].copy_from_slice(&crc.to_be_bytes());
}

fn checksum(batch: &[u8]) -> u32 {
    crc_fast::checksum(crc_fast::CrcAlgorithm::Crc32Iscsi, &batch[CHECKED_FROM..]) as u32
}
