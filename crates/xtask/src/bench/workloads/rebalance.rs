//! How many bytes each tool copies to spread a cluster over three new brokers.
//!
//! retopic plans from a snapshot with generated sizes. Kafka's tool and topicctl never look at sizes, so they get a real
//! cluster with the same replicas and no records, and their moves are priced at the generated sizes.

use anyhow::{Context, Result};
use bytesize::ByteSize;
use retopic_testkit::{Cluster, Tool};
use serde_json::json;

use super::offline::outcome;
use crate::bench::Bench;
use crate::bench::contender::{Contender, topicctl_apply};
use crate::bench::layout::{Layout, Recipe};
use crate::bench::measure::ratio;
use crate::bench::report::Limit::AtMost;
use crate::bench::report::{Section, figure};

const BAND: f64 = 0.1;

pub(super) fn run(bench: &Bench) -> Result<Section> {
    let topics = bench.scaled(40);
    let recipe = Recipe { racks: 3, brokers: 12, filled_brokers: 9, topics, partitions: 6..=24, factor: 3 };
    let before = recipe.generate(&mut bench.random());
    let fewest_bytes = before.fewest_bytes_to_balance(BAND);
    bench.write("snapshot.json", &before.snapshot())?;
    let by_retopic = outcome(bench.retopic(&["rebalance", "--snapshot", "snapshot.json"]), &before, recipe.factor)?;

    let cluster = Cluster::builder().racks(&Vec::from_iter(before.racks.iter().map(String::as_str))).start()?;
    cluster.oracle().create_topics(&before.new_topics())?;
    let by_kafka = generate(bench, &cluster, &before)?;

    let mut section = Section::new(
        format!(
            "From 9 brokers to 12 in 3 racks: {topics} topics, {} partitions at factor 3, heavy-tailed sizes. Bringing \
             every broker within 10% of the mean takes at least {}.",
            before.partitions().count(),
            ByteSize(fewest_bytes as u64).display().si()
        ),
        &[&["Tool", "Replicas copied", "Bytes copied", "÷ lower bound", "Farthest from the mean"]],
    );
    let cells = |after: &Layout| {
        let copies = before.copies_to_reach(after);
        [
            copies.replicas.to_string(),
            ByteSize(copies.bytes).display().si().to_string(),
            figure(Some(copies.bytes as f64 / fewest_bytes)),
            format!("{:.1}%", after.imbalance() * 100.0),
        ]
    };
    section.row("retopic", &[&cells(&by_retopic)]);
    section.row("`kafka-reassign-partitions --generate`", &[&cells(&by_kafka)]);
    let by_topicctl = match Contender::Topicctl.absence(bench) {
        None => {
            run_topicctl(bench, &cluster, &before).inspect_err(|error| eprintln!("{error:#}")).map_err(|_| "failed")
        }
        Some(reason) => Err(reason),
    };
    match by_topicctl {
        Ok(after) => section.row("`topicctl apply --rebalance`", &[&cells(&after)]),
        Err(reason) => section.row(format!("topicctl ({reason})"), &[]),
    }

    let bytes = |after| before.copies_to_reach(after).bytes as f64;
    // Copying little is no merit in a plan that leaves the cluster uneven.
    let copied = (by_retopic.imbalance() <= BAND).then(|| bytes(&by_retopic));
    section.target("Bytes ÷ lower bound", ratio(copied, Some(fewest_bytes)), AtMost(1.1));
    section.target("Bytes ÷ those of `--generate`", ratio(copied, Some(bytes(&by_kafka))), AtMost(0.5));
    section.target("Farthest broker from the mean, %", Some(by_retopic.imbalance() * 100.0), AtMost(BAND * 100.0));
    Ok(section)
}

fn generate(bench: &Bench, cluster: &Cluster, before: &Layout) -> Result<Layout> {
    let topics: Vec<_> = before.topics.keys().map(|name| json!({"topic": name})).collect();
    bench.write("topics.json", &json!({"version": 1, "topics": topics}).to_string())?;
    let file = bench.folder().join("topics.json").display().to_string();
    let brokers = Vec::from_iter((1..=before.racks.len()).map(|id| id.to_string())).join(",");
    let arguments = ["--generate", "--topics-to-move-json-file", &file, "--broker-list", &brokers];
    let printed = cluster.run_tool(Tool::ReassignPartitions, &arguments)?;
    // It prints the present assignment first.
    before.after(printed.lines().rfind(|line| line.starts_with('{')).context("--generate proposed nothing")?)
}

/// topicctl has no plan to read, so it makes its moves.
fn run_topicctl(bench: &Bench, cluster: &Cluster, before: &Layout) -> Result<Layout> {
    topicctl_apply(bench, &cluster.address(1)?, &before.new_topics(), "cross-rack")?
        .args(&["--rebalance", "--auto-continue-rebalance", "--partition-batch-size=100"])
        .run()?;
    let found = cluster.oracle().wait_until_in_sync(&Vec::from_iter(before.topics.keys()))?;
    let mut after = before.clone();
    for (partition, found) in
        after.topics.values_mut().flatten().zip(found.into_values().flat_map(|topic| topic.partitions))
    {
        partition.replicas = found.replicas;
    }
    Ok(after)
}
