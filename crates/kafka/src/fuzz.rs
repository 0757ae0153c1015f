//! Feeds arbitrary bytes to each parser that was written here. None may panic, hang or fill the memory.
//!
//! `fuzz/` drives this under libFuzzer. The test below is the quick, seeded form of the same.

use bytes::Bytes;
use futures::FutureExt;
use kafka_protocol::messages::{ApiVersionsRequest, DescribeConfigsRequest, FetchRequest, MetadataRequest};

use crate::batch::{self, Batches};
use crate::config::{jaas, properties};
use crate::net::frame;
use crate::tls::encrypted_key;
use crate::tls::store::{Store, StoredKey};

/// The first byte picks the parser. Returns whether it took the rest.
pub fn parse(input: &[u8]) -> bool {
    let Some((parser, bytes)) = input.split_first() else { return false };
    let text = String::from_utf8_lossy(bytes);
    match parser % 6 {
        0 => properties::parse(&text).is_ok(),
        1 => jaas::parse_module(&text).is_ok() | jaas::parse_file(&text).is_ok(),
        2 => store(bytes),
        3 => reply(bytes),
        4 => batches(bytes),
        // Random bytes would never get past the checksum.
        _ => batches(&sealed(bytes)),
    }
}

fn store(bytes: &[u8]) -> bool {
    let Ok(store) = Store::parse(bytes, None) else { return false };
    for key in &store.keys {
        if let StoredKey::Encrypted(der) = key {
            let _ = encrypted_key::open(der, "password");
        }
    }
    true
}

fn reply(mut bytes: &[u8]) -> bool {
    let Some(Ok(frame)) = frame::read(&mut bytes, 0, frame::MAX_REPLY_BYTES).now_or_never() else { return false };
    let frame = || Bytes::clone(&frame);
    frame::decode::<ApiVersionsRequest>(frame(), 3).is_ok()
        | frame::decode::<MetadataRequest>(frame(), 12).is_ok()
        | frame::decode::<DescribeConfigsRequest>(frame(), 2).is_ok()
        | frame::decode::<FetchRequest>(frame(), 12).is_ok()
}

fn batches(bytes: &[u8]) -> bool {
    let mut scratch = Vec::new();
    Batches::new(bytes).all(|batch| {
        batch
            .and_then(|batch| batch.records(&mut scratch))
            .is_ok_and(|mut records| records.all(|record| record.is_ok()))
    })
}

fn sealed(bytes: &[u8]) -> Vec<u8> {
    let mut batch = bytes.to_vec();
    batch.resize(bytes.len().max(batch::HEADER_BYTES), 0);
    batch::seal(&mut batch);
    batch
}

#[cfg(test)]
mod tests {
    use retopic_testkit::secure::Pki;

    use crate::batch::BatchBuilder;

    #[test]
    fn no_mutation_of_a_good_input_panics() {
        let pki = Pki::new().unwrap();
        let file = |name| std::fs::read(pki.file(name)).unwrap();
        let mut batch = BatchBuilder::new();
        (0..5).for_each(|time| batch.push(time, Some(b"key"), Some(b"value")));
        let batch = batch.finish().to_vec();
        let seeds = [
            (0, "# é\na\\ b = c\\\n  \\u00e9\\t\r\nd:e".into()),
            (1, br#"KafkaClient { /* c */ a.B required x="\101\"" y='z' w=v; }; // d"#.to_vec()),
            (2, file("client.jks")),
            (2, file("client.pem")),
            (2, file("ca.der")),
            (3, b"\0\0\0\x13\0\0\0\0\0\0\x02\0\x03\0\x04\0\x04\0\0\0\0\0\0".to_vec()),
            (4, batch.clone()),
            (5, batch),
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for (parser, seed) in seeds {
            assert!(super::parse(&[&[parser], &seed[..]].concat()), "parser {parser} refuses its seed");
            for _ in 0..2000 {
                let mut input = seed.clone();
                for _ in 0..random.usize(1..4) {
                    let at = random.usize(..input.len());
                    match random.u8(..4) {
                        0 => input.truncate(at + 1),
                        1 => input.insert(at, random.u8(..)),
                        2 => input[at] = [0, 0x7f, 0x80, 0xff, b'\\'][random.usize(..5)],
                        _ => input[at] ^= 1 << random.u8(..8),
                    }
                }
                input.insert(0, parser);
                super::parse(&input);
            }
        }
    }
}
