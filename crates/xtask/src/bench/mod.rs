//! The benchmark. `docs/performance.md` describes its workloads and method.

mod contender;
mod files;
mod layout;
mod measure;
mod race;
mod report;
mod workloads;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use retopic_testkit::{Cluster, ClusterBuilder, Jit, KafkaVersion, Scratch};

use self::measure::Invocation;
use self::workloads::Workload;
use crate::cargo::{Binary, Profile};
use crate::prerequisites;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The default is all of them
    #[arg(value_name = "WORKLOAD")]
    workloads: Vec<Workload>,
    /// Timed runs of each contender. A slow peer and the bulk move run once
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Leave out kdef, topicctl and kafkactl even if they are on PATH
    #[arg(long)]
    no_peers: bool,
    /// Divide every workload's size by N, to try the benchmark itself. Its figures then mean nothing
    #[arg(long, value_name = "N", default_value = "1")]
    scale_down: NonZeroUsize,
    /// Makes the generated clusters of an earlier run again. The default is a new seed
    #[arg(long, default_value_t = fastrand::u32(..), hide_default_value = true)]
    seed: u32,
    #[command(flatten)]
    binary: Binary,
}

struct Bench<'o> {
    options: &'o Options,
    binary: PathBuf,
    scratch: Scratch,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    prerequisites::install(prerequisites::GNU_TIME)?;
    let bench = Bench { options, binary: options.binary.find_or_build(Profile::Release)?, scratch: Scratch::new()? };
    let cores = thread::available_parallelism()?;
    println!("Kafka {} on loopback, {cores} cores, seed {}.", KafkaVersion::default(), options.seed);
    if options.scale_down.get() > 1 {
        println!("\n**Scaled down {} times: the targets do not apply.**", options.scale_down);
    }

    let mut failures = 0;
    for workload in if options.workloads.is_empty() { Workload::value_variants() } else { &options.workloads } {
        eprintln!("{workload}…");
        let started = Instant::now();
        println!("\n### {workload}\n");
        match workload.run(&bench) {
            Ok(section) => print!("{section}"),
            Err(error) => {
                failures += 1;
                println!("Not measured: the workload failed.");
                eprintln!("{error:#}");
            }
        }
        eprintln!("{workload} took {:.0?}", started.elapsed());
    }
    ensure!(failures == 0, "{failures} of the workloads failed");
    Ok(())
}

impl Bench<'_> {
    fn runs(&self) -> usize {
        self.options.runs.get()
    }

    fn scaled(&self, full_size: usize) -> usize {
        full_size.div_ceil(self.options.scale_down.get())
    }

    fn random(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.options.seed.into())
    }

    /// Where every command runs.
    fn folder(&self) -> &Path {
        self.scratch.path()
    }

    fn write(&self, file: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.folder().join(file), text)?)
    }

    fn retopic(&self, arguments: &[&str]) -> Invocation {
        Invocation::new(&self.binary, self.folder(), arguments)
    }

    /// Kafka's defaults, but deleted logs go at once, and not in the middle of a later trial.
    fn cluster(&self, racks: &[&str]) -> ClusterBuilder {
        Cluster::builder()
            .racks(racks)
            .jit(Jit::Full)
            .setting("log.segment.delete.delay.ms", 500)
            .setting("log.initial.task.delay.ms", 500)
    }
}
