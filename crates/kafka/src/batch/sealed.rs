//! A batch that is compressed, and lacks only its producer's stamp.

use std::cell::RefCell;
use std::io::{self, Cursor, Write};

use bytes::{BufMut, Bytes};
use lzzzz::lz4f::{self, BlockMode, PreferencesBuilder};

use super::compression::XERIAL_MAGIC;
use super::header::TRANSACTIONAL;
use super::{BatchBuilder, CHECKED_FROM, HEADER_BYTES, seal};
use crate::transaction::Identity;
use crate::{Error, ErrorKind};

const PRODUCER_AT: usize = 43;
const SNAPPY_BLOCK_BYTES: usize = 32 << 10;
/// Large batches make up for the fastest of the ordinary levels.
const ZSTD_LEVEL: i32 = 1;
/// Twice as fast as level 0, for about 6% more bytes.
const LZ4_LEVEL: i32 = -3;

thread_local! {
    /// Setting one up takes longer than compressing a small batch.
    static ZSTD: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
}

/// The discriminants are the codes in a batch's attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Codec {
    #[default]
    None = 0,
    Gzip = 1,
    Snappy = 2,
    Lz4 = 3,
    Zstd = 4,
}

pub struct SealedBatch {
    bytes: Vec<u8>,
    count: i32,
}

impl SealedBatch {
    /// Records that compression would only enlarge stay as they are.
    pub fn new(records: BatchBuilder, codec: Codec) -> Result<Self, Error> {
        let (count, plain) = (records.count(), records.with_header());
        let compressed = compress(codec, &plain)
            .map_err(|error| Error::new(ErrorKind::Invalid, format!("cannot compress a batch: {error}")))?;
        let (mut bytes, codec) = match compressed {
            Some(compressed) if compressed.len() < plain.len() => (compressed, codec),
            _ => (plain, Codec::None),
        };
        (&mut bytes[CHECKED_FROM..]).put_i16(codec as i16 | TRANSACTIONAL);
        Ok(Self { bytes, count })
    }

    pub fn count(&self) -> i32 {
        self.count
    }

    /// What a topic's `max.message.bytes` is compared with.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn stamp(mut self, identity: Identity, sequence: i32) -> Bytes {
        let mut fields = &mut self.bytes[PRODUCER_AT..];
        fields.put_i64(identity.producer_id);
        fields.put_i16(identity.epoch);
        fields.put_i32(sequence);
        seal(&mut self.bytes);
        self.bytes.into()
    }
}

fn compress(codec: Codec, batch: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let (header, records) = batch.split_at(HEADER_BYTES);
    // Only zstd needs its room beforehand.
    let start = || {
        let mut output = Vec::with_capacity(HEADER_BYTES + zstd::zstd_safe::compress_bound(records.len()));
        output.extend_from_slice(header);
        output
    };
    Ok(Some(match codec {
        Codec::None => return Ok(None),
        Codec::Gzip => {
            let mut encoder = flate2::write::GzEncoder::new(start(), flate2::Compression::default());
            encoder.write_all(records)?;
            encoder.finish()?
        }
        Codec::Snappy => snappy(records, start())?,
        Codec::Lz4 => {
            // Kafka reads only independent blocks.
            let mut settings = PreferencesBuilder::new();
            settings.block_mode(BlockMode::Independent).compression_level(LZ4_LEVEL);
            let mut output = start();
            lz4f::compress_to_vec(records, &mut output, &settings.build())?;
            output
        }
        Codec::Zstd => {
            let mut output = Cursor::new(start());
            output.set_position(HEADER_BYTES as u64);
            ZSTD.with_borrow_mut(|encoder| {
                encoder.set_compression_level(ZSTD_LEVEL)?;
                encoder.compress_to_buffer(records, &mut output)
            })?;
            output.into_inner()
        }
    }))
}

fn snappy(records: &[u8], mut output: Vec<u8>) -> io::Result<Vec<u8>> {
    const VERSION: u32 = 1;
    output.put_slice(XERIAL_MAGIC);
    output.put_u32(VERSION);
    output.put_u32(VERSION); // the oldest version that can read it
    let mut encoder = snap::raw::Encoder::new();
    for block in records.chunks(SNAPPY_BLOCK_BYTES) {
        let block = encoder.compress_vec(block)?;
        output.put_u32(block.len() as u32);
        output.put_slice(&block);
    }
    Ok(output)
}
