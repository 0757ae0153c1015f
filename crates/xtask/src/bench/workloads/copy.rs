//! `repartition` against a tuned Java copier, its memory at scale, and the pause of a cutover.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use retopic_testkit::{Cluster, NewTopic, Orders, Run};
use serde_json::Value;

use super::verify::{KEYS, TOPICS, fill};
use crate::bench::Bench;
use crate::bench::measure::{Sample, Samples, median, ratio};
use crate::bench::report::Limit::{AtLeast, AtMost};
use crate::bench::report::Section;

const PARTITIONS: usize = 8;
/// For each of [`TOPICS`]: Java's time over ours, and our CPU time over Java's.
const TARGETS: [(f64, Option<f64>); 3] = [(3.0, Some(0.25)), (2.0, Some(0.5)), (2.0, None)];
const MAX_MIB: f64 = 256.0;

pub(super) fn run(bench: &Bench) -> Result<Section> {
    let cluster = bench.cluster(&["a"]).start()?;
    let (oracle, keys) = (cluster.oracle(), bench.scaled(KEYS));
    let description = format!(
        "From 6 to {PARTITIONS} partitions, with {keys} keys. retopic also scans and verifies, and the warm Java \
         copier does not. 1 broker."
    );
    let mut section = Section::new(description, &[&["Case"], &Samples::HEADINGS, &["CPU"]]);
    for ((versions, value_bytes, codec), (speed, cpu_share)) in TOPICS.into_iter().zip(TARGETS) {
        let records = keys * versions;
        fill(&cluster, codec, Orders { value_bytes, ..Orders::new(keys, 1..=versions) }, codec)?;
        let (mut ours, mut java) = (Samples::default(), Samples::default());
        for _ in 0..=bench.runs() {
            ours.0.push(copy(bench, &cluster, codec, PARTITIONS, records)?);
            java.0.push(copy_in_java(&cluster, codec, records)?);
        }
        // The first turn only warms the JVMs.
        let [ours, java] = [ours, java].map(|samples| Samples(samples.0[1..].to_vec()));
        let case = format!("{records} × {value_bytes} B, {codec}");
        row(&mut section, &format!("retopic: {case}"), &ours);
        row(&mut section, &format!("Java: {case}"), &java);
        section.target(&format!("Time, Java ÷ retopic: {case}"), ratio(java.seconds(), ours.seconds()), AtLeast(speed));
        if let Some(share) = cpu_share {
            section.target(&format!("CPU, retopic ÷ Java: {case}"), ratio(cpu(&ours), cpu(&java)), AtMost(share));
        }
        if codec == "none" {
            let wide = Samples(vec![copy(bench, &cluster, codec, bench.scaled(1000), records)?]);
            row(&mut section, &format!("retopic: {case}, to 1,000 partitions"), &wide);
            section.target("Peak memory at 1,000 partitions, MiB", wide.peak_mib(), AtMost(MAX_MIB));
        }
        oracle.delete_topics(&[codec])?;
    }

    let (versions, value_bytes, codec) = TOPICS[1];
    let records = keys * versions * 10;
    fill(&cluster, "large", Orders { value_bytes, ..Orders::new(keys, 1..=versions * 10) }, codec)?;
    let large = Samples(vec![start(bench, &cluster, "large", PARTITIONS, records)?]);
    row(&mut section, &format!("retopic: {records} × {value_bytes} B, {codec}"), &large);
    section.target("Peak memory at 10× the records, MiB", large.peak_mib(), AtMost(MAX_MIB));
    let pause = cutover(bench, &cluster, "large", Orders::new(keys, versions * 10 + 1..=versions * 10 + 1))?;
    section.target("From the last write to the end of its cutover, s", Some(pause.as_secs_f64()), AtMost(5.0));
    Ok(section)
}

fn cpu(samples: &Samples) -> Option<f64> {
    median(samples.0.iter().map(|sample| sample.cpu.as_secs_f64()))
}

fn row(section: &mut Section, case: &str, samples: &Samples) {
    section.row(case, &[&samples.cells(), &[cpu(samples).map(|cpu| format!("{cpu:.2} s")).unwrap_or_default()]]);
}

fn arguments(cluster: &Cluster, command: &str) -> Result<Vec<String>> {
    let command = format!("repartition {command} --yes --throttle off --format json -b {}", cluster.address(1)?);
    Ok(command.split(' ').map(Into::into).collect())
}

fn repartition(bench: &Bench, cluster: &Cluster, command: &str) -> Result<(Sample, Value)> {
    let arguments = arguments(cluster, command)?;
    let (sample, printed) = bench.retopic(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).run()?;
    Ok((sample, printed.parse()?))
}

/// The machine that runs the benchmark may well have a fuller disk than a broker should.
fn start_command(source: &str, partitions: usize) -> String {
    format!("start {source} --to copy --partitions {partitions} --max-disk-percent 100")
}

fn start(bench: &Bench, cluster: &Cluster, source: &str, partitions: usize, records: usize) -> Result<Sample> {
    let (sample, report) = repartition(bench, cluster, &start_command(source, partitions))?;
    let copy = &report["copy"];
    ensure!(copy["recordsCopied"] == records && copy["verified"] == true, "not all {records} records: {report:#}");
    Ok(sample)
}

fn copy(bench: &Bench, cluster: &Cluster, source: &str, partitions: usize, records: usize) -> Result<Sample> {
    let sample = start(bench, cluster, source, partitions, records)?;
    repartition(bench, cluster, &format!("abort {source}"))?;
    cluster.oracle().delete_topics(&["copy"]).map(|()| sample)
}

fn copy_in_java(cluster: &Cluster, source: &str, records: usize) -> Result<Sample> {
    let oracle = cluster.oracle();
    oracle.create_topics(&[NewTopic::new("copy", PARTITIONS, 1)])?;
    let started = Instant::now();
    let copied = oracle.copy_in_java(source, "copy", source)?;
    let sample = Sample { time: started.elapsed(), cpu: copied.cpu(), peak_memory: None };
    ensure!(copied.records == records as u64, "Java copied {} of {records} records", copied.records);
    oracle.delete_topics(&["copy"]).map(|()| sample)
}

/// With a follower, a last burst of writes, and a group to move.
fn cutover(bench: &Bench, cluster: &Cluster, source: &str, last: Orders) -> Result<Duration> {
    let oracle = cluster.oracle();
    let follow = arguments(cluster, &format!("{} --follow", start_command(source, PARTITIONS)))?;
    let follower = Run::new(&bench.binary).args(follow).spawn()?;
    follower.wait_for_stderr("following until")?;
    oracle.commit_offsets("reader", source, &oracle.end_offsets(source)?)?;
    oracle.produce_orders(source, &last)?;
    let (sample, _) = repartition(bench, cluster, &format!("cutover {source}"))?;
    follower.wait()?.exited(0).map(|_| sample.time)
}
