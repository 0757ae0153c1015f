//! The records of one batch.

use super::{Batch, BatchError, Flaw, varint};

/// Borrows from the fetched or the expanded bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Record<'a> {
    pub offset: i64,
    pub timestamp_ms: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    /// As stored, count first, so that order and repeated names survive a copy.
    pub raw_headers: &'a [u8],
    /// Key, value and headers as stored, with their lengths.
    pub payload: &'a [u8],
}

/// An error ends it.
pub struct Records<'a> {
    rest: &'a [u8],
    left: u32,
    base_offset: i64,
    base_timestamp_ms: i64,
    log_append_time_ms: Option<i64>,
}

impl<'a> Records<'a> {
    pub(super) fn new(batch: &Batch<'_>, body: &'a [u8]) -> Self {
        Self {
            rest: body,
            left: batch.count,
            base_offset: batch.base_offset,
            base_timestamp_ms: batch.base_timestamp_ms,
            log_append_time_ms: batch.log_append_time_ms(),
        }
    }

    #[inline(always)]
    fn read(&mut self) -> Option<Record<'a>> {
        self.left = self.left.checked_sub(1)?;
        let (_attributes, mut fields) = varint::take_bytes(&mut self.rest)??.split_first()?;
        let created_ms = self.base_timestamp_ms.wrapping_add(varint::take(&mut fields)?);
        Some(Record {
            timestamp_ms: self.log_append_time_ms.unwrap_or(created_ms),
            offset: self.base_offset.checked_add(varint::take(&mut fields)?)?,
            payload: fields,
            key: varint::take_bytes(&mut fields)?,
            value: varint::take_bytes(&mut fields)?,
            raw_headers: Some(fields).filter(|headers| !headers.is_empty())?,
        })
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, BatchError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.left == 0 && self.rest.is_empty() {
            return None;
        }
        Some(self.read().ok_or_else(|| {
            (self.left, self.rest) = (0, &[]);
            BatchError { offset: self.base_offset, flaw: Flaw::Layout }
        }))
    }
}
