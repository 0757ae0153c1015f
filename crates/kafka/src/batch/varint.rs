//! The zigzag integers inside records, and the byte strings that they prefix.

use bytes::BufMut;

/// Nearly every number takes one byte or two, and a record has five of them.
#[inline(always)]
pub(super) fn take(input: &mut &[u8]) -> Option<i64> {
    let zigzag;
    (zigzag, *input) = match **input {
        [only @ ..0x80, ref rest @ ..] => (u64::from(only), rest),
        [low, high @ ..0x80, ref rest @ ..] => (u64::from(low & 0x7f) | u64::from(high) << 7, rest),
        _ => split_long(input)?,
    };
    Some((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
}

#[inline]
fn split_long(mut input: &[u8]) -> Option<(u64, &[u8])> {
    let mut zigzag = 0;
    for shift in (0..64).step_by(7) {
        let byte = *input.split_off_first()?;
        zigzag |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some((zigzag, input));
        }
    }
    None
}

/// The outer `None` is a malformed input; the inner one is Kafka's null.
#[inline(always)]
pub(super) fn take_bytes<'a>(input: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    match take(input)? {
        -1 => Some(None),
        length => input.split_off(..usize::try_from(length).ok()?).map(Some),
    }
}

#[inline]
pub(super) fn put(output: &mut Vec<u8>, number: i64) {
    let mut rest = zigzag(number);
    while rest >= 0x80 {
        output.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    output.push(rest as u8);
}

pub(super) fn put_bytes(output: &mut Vec<u8>, bytes: Option<&[u8]>) {
    put(output, length(bytes));
    output.put_slice(bytes.unwrap_or_default());
}

#[inline]
pub(super) fn size(number: i64) -> usize {
    (zigzag(number) | 1).ilog2() as usize / 7 + 1
}

pub(super) fn size_of_bytes(bytes: Option<&[u8]>) -> usize {
    size(length(bytes)) + bytes.map_or(0, <[u8]>::len)
}

fn length(bytes: Option<&[u8]>) -> i64 {
    bytes.map_or(-1, |bytes| bytes.len() as i64)
}

#[inline]
fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)).cast_unsigned()
}
