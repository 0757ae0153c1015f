//! `verify` against a Java consumer that makes the same check, and its memory with very many keys.

use std::time::Instant;

use anyhow::{Result, ensure};
use retopic_testkit::{Cluster, NewTopic, Orders};
use serde_json::Value;

use crate::bench::Bench;
use crate::bench::measure::{Sample, Samples, ratio};
use crate::bench::report::Limit::{AtLeast, AtMost};
use crate::bench::report::Section;

pub(super) const KEYS: usize = 100_000;
/// Versions of each key, bytes of a value, and the codec.
pub(super) const TOPICS: [(usize, usize, &str); 3] = [(80, 100, "none"), (80, 100, "lz4"), (10, 1000, "zstd")];
const MANY_KEYS: usize = 50_000_000;

pub(super) fn run(bench: &Bench) -> Result<Section> {
    let cluster = bench.cluster(&["a"]).start()?;
    let (oracle, keys) = (cluster.oracle(), bench.scaled(KEYS));
    let description = format!("A full `verify` of 6 partitions with {keys} keys, and a warm Java consumer. 1 broker.");
    let mut section = Section::new(description, &[&["Case"], &Samples::HEADINGS]);
    for (versions, value_bytes, codec) in TOPICS {
        fill(&cluster, codec, Orders { value_bytes, ..Orders::new(keys, 1..=versions) }, codec)?;
        for field in [None, Some("/version")] {
            let flags = field.map_or(vec![], |field| vec!["--version-field", field]);
            let verify = bench.retopic(&["verify", codec, "--format=json", "-b", &cluster.address(1)?]).args(&flags);
            let (report, by_java): (Value, _) = (verify.run()?.1.parse()?, oracle.scan_keys(codec, field, None)?);
            let counts = [&report["read"]["records"], &report["keys"], &report["splitKeys"]];
            ensure!(
                counts == [by_java.records, by_java.keys, by_java.split_keys],
                "Java found {by_java:?}, not {counts:?}"
            );

            let (mut ours, mut java) = (Samples::default(), Samples::default());
            for _ in 0..bench.runs() {
                ours.0.push(verify.run()?.0);
                let started = Instant::now();
                oracle.scan_keys(codec, field, None)?;
                java.0.push(Sample { time: started.elapsed(), ..Sample::default() });
            }
            let case =
                format!("{} × {value_bytes} B, {codec}{}", by_java.records, field.map_or("", |_| ", with versions"));
            section.row(format!("retopic: {case}"), &[&ours.cells()]);
            section.row(format!("Java: {case}"), &[&java.cells()]);
            section.target(&format!("Java ÷ retopic: {case}"), ratio(java.seconds(), ours.seconds()), AtLeast(3.0));
        }
        oracle.delete_topics(&[codec])?;
    }

    let keys = bench.scaled(MANY_KEYS);
    fill(&cluster, "many", Orders::new(keys, 1..=1), "lz4")?;
    let (sample, printed) = bench.retopic(&["verify", "many", "--format=json", "-b", &cluster.address(1)?]).run()?;
    ensure!(printed.parse::<Value>()?["read"]["records"] == keys, "`verify` did not read all {keys} keys");
    let samples = Samples(vec![sample]);
    section.row(format!("retopic: {keys} distinct keys"), &[&samples.cells()]);
    section.target(&format!("Peak memory at {keys} keys, MiB"), samples.peak_mib(), AtMost(256.0));
    Ok(section)
}

pub(super) fn fill(cluster: &Cluster, topic: &str, orders: Orders, codec: &str) -> Result<()> {
    cluster.oracle().create_topics(&[NewTopic::new(topic, 6, 1)])?;
    let orders = orders.setting("compression.type", codec).setting("batch.size", 512 << 10).setting("linger.ms", 20);
    cluster.oracle().produce_orders(topic, &orders)
}
