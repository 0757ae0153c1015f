//! Workloads with no cluster, which show how time and memory grow with the input.

use anyhow::{Result, ensure};
use retopic_testkit::{BrokerId, NewTopic};

use super::{retained, topics};
use crate::bench::layout::{Layout, Recipe};
use crate::bench::measure::{Invocation, Samples, ratio};
use crate::bench::report::Limit::AtMost;
use crate::bench::report::Section;
use crate::bench::{Bench, files};

const PARTITIONS_PER_TOPIC: usize = 100;
const DRAINED: BrokerId = 1;
/// The most that ten times the input may cost.
const NEARLY_LINEAR: f64 = 12.0;

pub(super) fn plan(bench: &Bench) -> Result<Section> {
    let mut section = Section::new(
        "`plan --snapshot` takes every partition from factor 2 to 3, on 100 brokers in 5 racks.",
        &[&["Partitions"], &Samples::HEADINGS],
    );
    let plan = || bench.retopic(&["plan", "retopic.yaml", "--snapshot", "snapshot.json"]);

    let layout = write_cluster(bench, bench.scaled(1_000))?;
    let small = plan().measure(bench.runs())?;
    section.row(layout.partitions().count(), &[&small.cells()]);
    let copies_to_widen = layout.copies_to_reach(&outcome(plan(), &layout, 3)?).replicas;
    let drain = bench.retopic(&["rebalance", "--drain", &DRAINED.to_string(), "--snapshot", "snapshot.json"]);
    let drained = outcome(drain, &layout, 2)?;
    ensure!(replicas_on(DRAINED, &drained) == 0, "the drain leaves replicas on broker {DRAINED}");
    for (change, copies, fewest) in [
        ("the factor", copies_to_widen, layout.partitions().count()),
        ("a drain", layout.copies_to_reach(&drained).replicas, replicas_on(DRAINED, &layout)),
    ] {
        let measure = format!("Copies for {change} beyond the lower bound of {fewest}");
        section.target(&measure, Some(copies as f64 - fewest as f64), AtMost(0.0));
    }

    let layout = write_cluster(bench, 10 * bench.scaled(1_000))?;
    let large = plan().measure(bench.runs())?;
    section.row(layout.partitions().count(), &[&large.cells()]);
    section.target("Time, large ÷ small", ratio(large.seconds(), small.seconds()), AtMost(NEARLY_LINEAR));
    section.target("Memory, large ÷ small", ratio(large.peak_mib(), small.peak_mib()), AtMost(NEARLY_LINEAR));
    section.target("Peak memory, MiB", large.peak_mib(), AtMost(1024.0));
    Ok(section)
}

fn write_cluster(bench: &Bench, count: usize) -> Result<Layout> {
    let partitions = PARTITIONS_PER_TOPIC..=PARTITIONS_PER_TOPIC;
    let recipe = Recipe { racks: 5, brokers: 100, filled_brokers: 100, topics: count, partitions, factor: 2 };
    let layout = recipe.generate(&mut bench.random());
    let wanted: Vec<_> = layout.topics.keys().map(|name| NewTopic::new(name, PARTITIONS_PER_TOPIC, 3)).collect();
    bench.write("snapshot.json", &layout.snapshot())?;
    bench.write("retopic.yaml", &files::retopic(&wanted))?;
    Ok(layout)
}

/// What `command` would make of `layout`, checked to be at `factor` and in different racks.
pub(super) fn outcome(command: Invocation, layout: &Layout, factor: usize) -> Result<Layout> {
    let after = layout.after(&command.args(&["--format", "reassignment"]).run()?.1)?;
    after.ensure_spread_over_racks(factor)?;
    Ok(after)
}

fn replicas_on(broker: BrokerId, layout: &Layout) -> usize {
    layout.partitions().filter(|partition| partition.replicas.contains(&broker)).count()
}

pub(super) fn lint(bench: &Bench) -> Result<Section> {
    let mut section = Section::new(
        "`lint` under the `production` preset, which every topic breaks, and `import` of kdef's files.",
        &[&["Case"], &Samples::HEADINGS],
    );
    let sizes = [100, 10_000, 100_000].map(|count| retained(1, topics(bench.scaled(count), 6, 3)));
    let mut seconds = Vec::new();
    for topics in &sizes {
        bench.write("retopic.yaml", &format!("policy: {{preset: production}}\n{}", files::retopic(topics)))?;
        let samples = bench.retopic(&["lint", "retopic.yaml"]).may_have_findings().measure(bench.runs())?;
        section.row(format!("`lint`, {} topics", topics.len()), &[&samples.cells()]);
        seconds.push(samples.seconds());
    }
    for topics in &sizes[..2] {
        bench.write("kdef.yaml", &files::kdef(topics))?;
        let samples = bench.retopic(&["import", "kdef.yaml"]).measure(bench.runs())?;
        section.row(format!("`import`, {} topics", topics.len()), &[&samples.cells()]);
    }
    let measure = format!("Time of `lint`, {} ÷ {} topics", sizes[2].len(), sizes[1].len());
    section.target(&measure, ratio(seconds[2], seconds[1]), AtMost(NEARLY_LINEAR));
    Ok(section)
}
