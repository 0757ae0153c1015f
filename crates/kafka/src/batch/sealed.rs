//! A batch that is compressed, and lacks only its producer's stamp.

use std::io::{self, Write};

use bytes::{BufMut, Bytes};
use lz4_flex::frame::{BlockSize, FrameEncoder, FrameInfo};

use super::compression::XERIAL_MAGIC;
use super::header::TRANSACTIONAL;
use super::{BatchBuilder, CHECKED_FROM, HEADER_BYTES, seal};
use crate::transaction::Identity;
use crate::{Error, ErrorKind};

const PRODUCER_AT: usize = 43;
const SNAPPY_BLOCK_BYTES: usize = 32 << 10;
/// Large batches make up for the fastest of the ordinary levels.
const ZSTD_LEVEL: i32 = 1;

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
    let start = || {
        let mut output = Vec::with_capacity(batch.len());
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
            // Kafka reads only independent blocks, which are the default.
            let mut encoder = FrameEncoder::with_frame_info(FrameInfo::new().block_size(BlockSize::Max64KB), start());
            encoder.write_all(records)?;
            encoder.finish()?
        }
        Codec::Zstd => {
            let mut output = start();
            output.extend(zstd::bulk::compress(records, ZSTD_LEVEL)?);
            output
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
