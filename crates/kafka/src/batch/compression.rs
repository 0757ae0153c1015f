//! Expands a batch's records, up to a limit.

use std::cell::RefCell;
use std::io::Read;

use bytes::Buf;
use lzzzz::lz4f;

use super::{Flaw, MAX_EXPANDED_BYTES};

/// Starts the framing of Java's snappy library. Other clients send one bare block.
pub(super) const XERIAL_MAGIC: &[u8] = b"\x82SNAPPY\0";
const XERIAL_VERSION_BYTES: usize = 8;
/// Snappy's longest copy turns 3 bytes into 64.
const MAX_SNAPPY_RATIO: usize = 22;
/// Each further byte makes a copy 255 bytes longer.
const MAX_LZ4_RATIO: usize = 255;
/// A batch that expands more takes the slow way once, and leaves room for those after it.
const USUAL_ZSTD_RATIO: usize = 6;

thread_local! {
    /// Setting one up takes longer than expanding a small batch.
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

pub(super) fn expand<'a>(codec: i16, body: &'a [u8], scratch: &'a mut Vec<u8>) -> Result<&'a [u8], Flaw> {
    scratch.clear();
    match codec {
        0 => return Ok(body),
        1 => drain(flate2::bufread::MultiGzDecoder::new(body), scratch),
        2 => snappy(body, scratch),
        3 => lz4(body, scratch),
        4 => zstd(body, scratch),
        _ => Err(Flaw::Compression),
    }?;
    Ok(scratch)
}

fn drain(decoder: impl Read, output: &mut Vec<u8>) -> Result<(), Flaw> {
    let mut decoder = decoder.take(MAX_EXPANDED_BYTES as u64);
    decoder.read_to_end(output).map_err(|_| Flaw::Compression)?;
    if decoder.limit() == 0 { Err(Flaw::TooLarge) } else { Ok(()) }
}

/// Expanding in one go is faster but knows no limit, so it is for batches that cannot reach ours.
fn lz4(body: &[u8], output: &mut Vec<u8>) -> Result<(), Flaw> {
    if body.len() < MAX_EXPANDED_BYTES / MAX_LZ4_RATIO {
        return lz4f::decompress_to_vec(body, output).map(drop).map_err(|_| Flaw::Compression);
    }
    drain(lz4f::BufReadDecompressor::new(body).map_err(|_| Flaw::Compression)?, output)
}

/// Expanding in one go saves a copy through the decoder's window, but needs room for a size that Java does not state.
fn zstd(body: &[u8], output: &mut Vec<u8>) -> Result<(), Flaw> {
    output.reserve(body.len().saturating_mul(USUAL_ZSTD_RATIO).min(MAX_EXPANDED_BYTES / 8));
    let at_once = ZSTD.with_borrow_mut(|decoder| decoder.decompress_to_buffer(body, output));
    if at_once.is_ok_and(|size| (1..MAX_EXPANDED_BYTES).contains(&size)) {
        return Ok(());
    }
    output.clear();
    drain(zstd::Decoder::with_buffer(body).map_err(|_| Flaw::Compression)?, output)
}

fn snappy(body: &[u8], output: &mut Vec<u8>) -> Result<(), Flaw> {
    let Some(framed) = body.strip_prefix(XERIAL_MAGIC) else { return snappy_block(body, output) };
    let mut blocks = framed.get(XERIAL_VERSION_BYTES..).ok_or(Flaw::Compression)?;
    while !blocks.is_empty() {
        let length = blocks.try_get_u32().map_err(|_| Flaw::Compression)?;
        snappy_block(blocks.split_off(..length as usize).ok_or(Flaw::Compression)?, output)?;
    }
    Ok(())
}

fn snappy_block(block: &[u8], output: &mut Vec<u8>) -> Result<(), Flaw> {
    let (start, claimed) = (output.len(), snap::raw::decompress_len(block).map_err(|_| Flaw::Compression)?);
    if claimed > block.len().saturating_mul(MAX_SNAPPY_RATIO) {
        return Err(Flaw::Compression);
    }
    if claimed >= MAX_EXPANDED_BYTES - start {
        return Err(Flaw::TooLarge);
    }
    output.resize(start + claimed, 0);
    snap::raw::Decoder::new().decompress(block, &mut output[start..]).map(drop).map_err(|_| Flaw::Compression)
}
