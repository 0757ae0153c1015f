//! Batches against another encoder and decoder, that of the `kafka-protocol` crate.

use std::io::Write;

use bytes::Bytes;
use kafka_protocol::records::{
    self as other, Compression, RecordBatchDecoder, RecordBatchEncoder, RecordEncodeOptions, TimestampType,
};

use super::*;
use crate::transaction::Identity;

const ATTRIBUTES_AT: usize = CHECKED_FROM + 1;
const LAST_OFFSET_DELTA_AT: usize = CHECKED_FROM + 5;

/// Two records of a transaction, at offsets 7 and 9 and times 1000 and 2000, each with one header.
fn sample() -> Vec<u8> {
    let record = |offset: i32, timestamp| other::Record {
        transactional: true,
        control: false,
        delete_horizon: false,
        partition_leader_epoch: 0,
        producer_id: 42,
        producer_epoch: 0,
        timestamp_type: TimestampType::Creation,
        offset: offset.into(),
        sequence: offset,
        timestamp,
        key: Some(Bytes::from_static(b"key")),
        value: None,
        headers: [("h".into(), Some(Bytes::from_static(b"1")))].into_iter().collect(),
    };
    let mut bytes = Vec::new();
    let options = RecordEncodeOptions { version: 2, compression: Compression::None };
    RecordBatchEncoder::encode(&mut bytes, &[record(7, 1000), record(9, 2000)], &options).unwrap();
    bytes
}

fn edited(edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = sample();
    edit(&mut bytes);
    seal(&mut bytes);
    bytes
}

fn with_body(codec: u8, body: &[u8]) -> Vec<u8> {
    edited(|bytes| {
        bytes[ATTRIBUTES_AT] |= codec;
        bytes.splice(HEADER_BYTES.., body.iter().copied());
    })
}

/// Each record's offset and time.
fn read(bytes: &[u8]) -> Result<Vec<(i64, i64)>, Flaw> {
    let mut found = Vec::new();
    for batch in Batches::new(bytes) {
        for record in batch.map_err(|e| e.flaw)?.records(&mut Vec::new()).map_err(|e| e.flaw)? {
            found.push(record.map(|record| (record.offset, record.timestamp_ms)).map_err(|e| e.flaw)?);
        }
    }
    Ok(found)
}

#[test]
fn reads_what_another_encoder_wrote() {
    let (bytes, mut scratch) = (sample(), Vec::new());
    let batch = Batches::new(&bytes).next().unwrap().unwrap();
    assert_eq!((batch.base_offset, batch.next_offset(), batch.producer_id), (7, 10, 42));
    assert!(batch.is_transactional() && !batch.is_control());
    let record = batch.records(&mut scratch).unwrap().next().unwrap().unwrap();
    assert_eq!((record.key, record.value, record.raw_headers), (Some(&b"key"[..]), None, &b"\x02\x02h\x021"[..]));
    assert_eq!(read(&bytes), Ok(vec![(7, 1000), (9, 2000)]));
}

#[test]
fn another_decoder_reads_what_was_built() {
    let mut random = fastrand::Rng::with_seed(1);
    let bytes = |random: &mut fastrand::Rng| random.bool().then(|| Bytes::from(vec![7; random.usize(..20_000)]));
    let written: Vec<_> = (0..200).map(|_| (random.i64(0..1 << 42), bytes(&mut random), bytes(&mut random))).collect();
    let mut builder = BatchBuilder::new();
    written.iter().for_each(|(time, key, value)| builder.push(*time, key.as_deref(), value.as_deref()));
    let decoded = RecordBatchDecoder::decode(&mut builder.finish()).unwrap().records;
    assert!(decoded.into_iter().map(|record| (record.timestamp, record.key, record.value)).eq(written));
}

#[test]
fn the_brokers_time_replaces_the_producers() {
    assert_eq!(read(&edited(|bytes| bytes[ATTRIBUTES_AT] |= 1 << 3)), Ok(vec![(7, 2000), (9, 2000)]));
}

#[test]
fn a_batch_that_compaction_emptied_still_moves_the_position() {
    let bytes = edited(|bytes| {
        bytes.truncate(HEADER_BYTES);
        (bytes[HEADER_BYTES - 1], bytes[LAST_OFFSET_DELTA_AT]) = (0, 50);
    });
    assert_eq!((read(&bytes), Batches::new(&bytes).next().unwrap().unwrap().next_offset()), (Ok(vec![]), 58));
}

#[test]
fn a_cut_off_last_batch_is_left_out() {
    let whole = sample();
    for kept in 0..whole.len() {
        assert_eq!(read(&[&whole[..], &whole[..kept]].concat()).unwrap().len(), 2);
    }
}

#[test]
fn damage_is_named() {
    let mut flipped = sample();
    flipped[HEADER_BYTES + 5] ^= 1;
    assert_eq!(read(&flipped), Err(Flaw::Checksum));
    assert_eq!(read(&edited(|bytes| bytes[HEADER_BYTES - 1] = 3)), Err(Flaw::Layout));
    assert_eq!(read(&edited(|bytes| bytes[HEADER_BYTES - 1] = 1)), Err(Flaw::Layout));
    let old = Batches::new(&edited(|bytes| bytes[FORMAT_AT] = 1)).next().unwrap().err().unwrap();
    assert!(old.to_string().starts_with("the batch at offset 7 has message format v1"));
    for codec in 1..=5 {
        assert_eq!(read(&with_body(codec, b"\x20 not compressed at all")), Err(Flaw::Compression), "{codec}");
    }
}

#[test]
fn snappy_is_read_without_javas_framing_too() {
    let block = snap::raw::Encoder::new().compress_vec(&sample()[HEADER_BYTES..]).unwrap();
    assert_eq!(read(&with_body(2, &block)), read(&sample()));
}

#[test]
fn a_bomb_stops_at_the_limit() {
    assert_eq!(read(&with_body(2, b"\xff\xff\xff\xff\x0f")), Err(Flaw::Compression), "claims 4 GiB");
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.write_all(&vec![0; 1 << 20]).unwrap();
    assert_eq!(read(&with_body(4, &encoder.finish().unwrap().repeat(4096))), Err(Flaw::TooLarge));
    let mut frame = Vec::new();
    lzzzz::lz4f::compress_to_vec(&vec![0; MAX_EXPANDED_BYTES], &mut frame, &Default::default()).unwrap();
    assert_eq!(read(&with_body(3, &frame)), Err(Flaw::TooLarge));
}

#[test]
fn what_is_sealed_expands_again_at_any_size() {
    let mut random = fastrand::Rng::with_seed(2);
    for (codec, records) in itertools::iproduct!([Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd], [1, 40, 1500]) {
        let mut builder = BatchBuilder::new();
        for time in 0..records {
            let noise: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(500).collect();
            builder.push(time, None, Some(&noise.repeat(2)));
        }
        let bytes = SealedBatch::new(builder, codec).unwrap().stamp(Identity { producer_id: 1, epoch: 0 }, 0);
        assert_eq!(Batches::new(&bytes).next().unwrap().unwrap().codec(), codec);
        assert_eq!(read(&bytes), Ok((0..records).map(|time| (time, time)).collect()), "{codec:?}");
    }
}
