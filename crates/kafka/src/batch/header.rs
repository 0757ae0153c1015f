//! Splits fetched bytes into batches.

use bytes::Buf;

use super::{
    BatchError, CHECKED_FROM, CRC_AT, Codec, FORMAT, FORMAT_AT, Flaw, HEADER_BYTES, PREFIX_BYTES, Records, checksum,
    compression,
};

const CODEC_BITS: i16 = 0b111;
const LOG_APPEND_TIME: i16 = 1 << 3;
pub(super) const TRANSACTIONAL: i16 = 1 << 4;
const CONTROL: i16 = 1 << 5;

/// The whole batches of a fetch reply. A cut-off last batch is normal there, and is left out. An error ends it.
pub struct Batches<'a>(&'a [u8]);

/// One batch whose checksum holds.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub base_offset: i64,
    /// -1 unless the producer was idempotent or transactional.
    pub producer_id: i64,
    pub(super) base_timestamp_ms: i64,
    /// Negative counts are refused, so this fits an `i32` too.
    pub(super) count: u32,
    attributes: i16,
    last_offset_delta: i32,
    max_timestamp_ms: i64,
    body: &'a [u8],
}

impl<'a> Batches<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// For whole batches that have been through [`Batches::new`], so that no checksum is computed twice.
    pub(crate) fn already_checked(mut bytes: &'a [u8]) -> impl Iterator<Item = Batch<'a>> {
        std::iter::from_fn(move || {
            let mut prefix = bytes.get(..PREFIX_BYTES)?;
            let (offset, length) = (prefix.get_i64(), prefix.get_u32() as usize);
            Batch::parse(offset, bytes.split_off(..PREFIX_BYTES + length)?).ok()
        })
    }
}

impl<'a> Iterator for Batches<'a> {
    type Item = Result<Batch<'a>, BatchError>;

    fn next(&mut self) -> Option<Self::Item> {
        let bytes = std::mem::take(&mut self.0);
        let format = *bytes.get(FORMAT_AT)?;
        let mut prefix = bytes;
        let (offset, length) = (prefix.get_i64(), prefix.get_i32());
        let flawed = |flaw| Some(Err(BatchError { offset, flaw }));
        if format != FORMAT {
            return flawed(Flaw::Format(format));
        }
        let size = usize::try_from(length).map_or(0, |length| length + PREFIX_BYTES);
        if size < HEADER_BYTES {
            return flawed(Flaw::Layout);
        }
        let (batch, rest) = bytes.split_at_checked(size)?;
        match Batch::read(offset, batch) {
            Ok(batch) => {
                self.0 = rest;
                Some(Ok(batch))
            }
            Err(flaw) => flawed(flaw),
        }
    }
}

impl<'a> Batch<'a> {
    /// `bytes` hold at least a header.
    fn read(base_offset: i64, bytes: &'a [u8]) -> Result<Self, Flaw> {
        if (&bytes[CRC_AT..]).get_u32() != checksum(bytes) {
            return Err(Flaw::Checksum);
        }
        Self::parse(base_offset, bytes)
    }

    fn parse(base_offset: i64, bytes: &'a [u8]) -> Result<Self, Flaw> {
        let mut fields = &bytes[CHECKED_FROM..];
        let (attributes, last_offset_delta) = (fields.get_i16(), fields.get_i32());
        let (base_timestamp_ms, max_timestamp_ms) = (fields.get_i64(), fields.get_i64());
        let (producer_id, _producer_epoch, _base_sequence) = (fields.get_i64(), fields.get_i16(), fields.get_i32());
        let count = fields.get_i32().try_into().map_err(|_| Flaw::Layout)?;
        let body = fields;
        Ok(Self {
            base_offset,
            producer_id,
            base_timestamp_ms,
            count,
            attributes,
            last_offset_delta,
            max_timestamp_ms,
            body,
        })
    }

    /// The bytes as stored, header included.
    pub fn size(&self) -> usize {
        HEADER_BYTES + self.body.len()
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    /// Where to fetch next. Compaction can leave a batch with fewer records than offsets, or with none.
    pub fn next_offset(&self) -> i64 {
        self.base_offset.saturating_add(i64::from(self.last_offset_delta) + 1)
    }

    /// Whether the batch holds a transaction's marker in place of data.
    pub fn is_control(&self) -> bool {
        self.attributes & CONTROL != 0
    }

    /// An unknown codec fails in [`Self::records`].
    pub fn codec(&self) -> Codec {
        let known = [Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];
        known.into_iter().find(|&codec| codec as i16 == self.attributes & CODEC_BITS).unwrap_or_default()
    }

    pub fn is_transactional(&self) -> bool {
        self.attributes & TRANSACTIONAL != 0
    }

    /// The broker's time, where it replaces the producer's for every record.
    pub fn log_append_time_ms(&self) -> Option<i64> {
        (self.attributes & LOG_APPEND_TIME != 0).then_some(self.max_timestamp_ms)
    }

    /// Compressed records are expanded into `scratch`, which can serve batch after batch.
    pub fn records<'b>(&self, scratch: &'b mut Vec<u8>) -> Result<Records<'b>, BatchError>
    where
        'a: 'b,
    {
        let body = compression::expand(self.attributes & CODEC_BITS, self.body, scratch);
        Ok(Records::new(self, body.map_err(|flaw| BatchError { offset: self.base_offset, flaw })?))
    }
}
