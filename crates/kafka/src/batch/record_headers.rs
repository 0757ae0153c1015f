//! The headers of one record.

use super::{Record, varint};

impl<'a> Record<'a> {
    /// The value of the last header of this name, as Kafka's Java client picks it. A null value counts as none.
    pub fn last_header(&self, name: &[u8]) -> Option<&'a [u8]> {
        let mut rest = self.raw_headers;
        let mut found = None;
        for _ in 0..varint::take(&mut rest)? {
            let (key, value) = (varint::take_bytes(&mut rest)?, varint::take_bytes(&mut rest)?);
            if key == Some(name) {
                found = value;
            }
        }
        found
    }
}
