//! retopic's main job from start to end, on a throwaway cluster.

use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use anyhow::{Result, ensure};
use retopic_testkit::{Cluster, NewTopic, Records, Run};

use crate::cargo::{self, Binary, Profile};

const MANIFEST: &str = include_str!("demo.yaml");
const MANIFEST_FILE: &str = "topics.yaml";
const RACKS: &[&str] = &["a", "b", "c", "a", "b", "c"];
const BYTES_PER_TOPIC: u64 = 20_000_000;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Keep the cluster running afterwards, until Ctrl-C
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    binary: Binary,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let binary = options.binary.find_or_build(Profile::Debug)?;
    println!("Starting Kafka: {} brokers in 3 racks. The first run also fetches its jars.", RACKS.len());
    let cluster = Cluster::builder().racks(RACKS).start()?;
    let topics = seed(&cluster)?;
    fs::write(cluster.folder().join(MANIFEST_FILE), MANIFEST)?;
    println!("\n$ cat {MANIFEST_FILE}\n{MANIFEST}");

    let writer = cluster.oracle().start_writer(&topics)?;
    println!("A Java producer now writes to every topic with acks=all.");
    retopic(&binary, &cluster, &["plan", MANIFEST_FILE])?;
    retopic(&binary, &cluster, &["apply", MANIFEST_FILE, "--yes"])?;
    cluster.oracle().wait_for_metadata()?;
    retopic(&binary, &cluster, &["plan", MANIFEST_FILE, "--check"])?;

    println!("\nKafka's own Java client sees:");
    for (name, topic) in cluster.oracle().describe_topics(&topics)? {
        ensure!(topic.is_in_sync(), "{name} is not in sync: {topic:?}");
        let factor = topic.factor().map_or("mixed".into(), |factor| factor.to_string());
        println!("  {name}: {} partitions at factor {factor}, all in sync", topic.partitions.len());
    }
    let audit = writer.audit()?;
    println!("  {} records acknowledged meanwhile, {} of them lost", audit.acknowledged, audit.lost);
    ensure!(audit.lost == 0, "acknowledged records were lost");

    if options.keep {
        println!("\nThe cluster runs until Ctrl-C, which also removes its folder. In another terminal:\n");
        println!("  cd {}", cluster.folder().display());
        println!("  {} plan {MANIFEST_FILE} -b {}", binary.display(), cluster.address(1)?);
        loop {
            thread::park();
        }
    }
    Ok(())
}

fn seed(cluster: &Cluster) -> Result<Vec<String>> {
    let topics = [
        NewTopic::new("order-events", 6, 2),
        NewTopic::new("payments", 6, 1),
        NewTopic::new("page-views", 4, 3),
        NewTopic::new("user-profile", 6, 3),
    ];
    cluster.oracle().create_topics(&topics)?;
    for topic in &topics {
        cluster.oracle().produce(&topic.name, Records::bytes(BYTES_PER_TOPIC))?;
    }
    Ok(topics.map(|topic| topic.name).into())
}

/// On the user's own terminal, so that colours and progress bars show.
fn retopic(binary: &Path, cluster: &Cluster, arguments: &[&str]) -> Result<()> {
    let address = cluster.address(1)?;
    println!("\n$ retopic {} -b {address}", arguments.join(" "));
    let mut retopic = Command::new(binary);
    Run::isolate(&mut retopic);
    cargo::run(retopic.current_dir(cluster.folder()).args(arguments).args(["-b", &address]))
}
