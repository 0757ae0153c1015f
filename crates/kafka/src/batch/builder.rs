//! Writes one uncompressed batch.

use bytes::{BufMut, Bytes};

use super::{FORMAT, HEADER_BYTES, seal, varint};

pub struct BatchBuilder {
    /// Starts with room for the header.
    bytes: Vec<u8>,
    count: i32,
    base_timestamp_ms: i64,
    max_timestamp_ms: i64,
}

impl Default for BatchBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl BatchBuilder {
    pub fn new() -> Self {
        Self { bytes: vec![0; HEADER_BYTES], count: 0, base_timestamp_ms: -1, max_timestamp_ms: -1 }
    }

    #[inline]
    pub fn count(&self) -> i32 {
        self.count
    }

    /// The bytes so far, header included.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn push(&mut self, timestamp_ms: i64, key: Option<&[u8]>, value: Option<&[u8]>) {
        const HEADER_COUNT: u8 = 0;
        self.start_record(timestamp_ms, varint::size_of_bytes(key) + varint::size_of_bytes(value) + 1);
        varint::put_bytes(&mut self.bytes, key);
        varint::put_bytes(&mut self.bytes, value);
        self.bytes.push(HEADER_COUNT);
    }

    /// Adds a copy of a record, given its [`payload`](super::Record::payload).
    #[inline]
    pub fn splice(&mut self, timestamp_ms: i64, payload: &[u8]) {
        self.start_record(timestamp_ms, payload.len());
        self.bytes.extend_from_slice(payload);
    }

    /// Makes room for a batch of this size at once.
    pub fn reserve(&mut self, size: usize) {
        self.bytes.reserve_exact(size.saturating_sub(self.bytes.len()));
    }

    #[inline]
    fn start_record(&mut self, timestamp_ms: i64, payload_bytes: usize) {
        const ATTRIBUTES: u8 = 0;
        if self.count == 0 {
            self.base_timestamp_ms = timestamp_ms;
        }
        self.max_timestamp_ms = self.max_timestamp_ms.max(timestamp_ms);
        let (time_delta, offset_delta) = (timestamp_ms.wrapping_sub(self.base_timestamp_ms), i64::from(self.count));
        let deltas = varint::size(time_delta) + varint::size(offset_delta);
        varint::put(&mut self.bytes, (1 + deltas + payload_bytes) as i64);
        self.bytes.push(ATTRIBUTES);
        varint::put(&mut self.bytes, time_delta);
        varint::put(&mut self.bytes, offset_delta);
        self.count += 1;
    }

    pub fn finish(self) -> Bytes {
        let mut bytes = self.with_header();
        seal(&mut bytes);
        bytes.into()
    }

    pub(super) fn with_header(mut self) -> Vec<u8> {
        let mut header = &mut self.bytes[..HEADER_BYTES];
        header.put_i64(0); // the broker assigns the base offset
        header.put_i32(0); // the length, filled in by `seal`
        header.put_i32(-1); // the broker assigns the leader epoch
        header.put_u8(FORMAT);
        header.put_u32(0); // and so is the checksum
        header.put_i16(0); // attributes
        header.put_i32(self.count - 1);
        header.put_i64(self.base_timestamp_ms);
        header.put_i64(self.max_timestamp_ms);
        header.put_i64(-1); // no producer id,
        header.put_i16(-1); // epoch
        header.put_i32(-1); // or sequence
        header.put_i32(self.count);
        self.bytes
    }
}
