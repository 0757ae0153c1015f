//! `cargo +nightly fuzz run parsers`, from the repository's root.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    retopic_kafka::fuzz::parse(input);
});
