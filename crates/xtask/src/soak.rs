//! Hundreds of seeded faults, each on a real cluster, with a table of the counts.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use anyhow::{Result, anyhow, ensure};
use retopic_testkit::KafkaVersion;
use retopic_testkit::soak::{Mishap, Soak, Survived};

use crate::cargo::{Binary, Profile};

/// One round in this many is a repartition.
const COPY_EVERY: u64 = 7;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many faults must strike
    #[arg(long, default_value_t = 200)]
    faults: usize,
    /// The seed of the first round. A round that failed is repeated with its number and `--faults 1`
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Make every round a repartition
    #[arg(long)]
    copies: bool,
    /// Clusters to run side by side. A round mostly waits
    #[arg(long, default_value_t = 2)]
    clusters: usize,
    #[arg(long, default_value_t)]
    kafka: KafkaVersion,
    #[command(flatten)]
    binary: Binary,
}

#[derive(Default)]
struct Tally {
    survived: BTreeMap<String, Vec<Survived>>,
    failed: usize,
}

impl Tally {
    fn faults(&self) -> usize {
        self.survived.values().map(Vec::len).sum::<usize>() + self.failed
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let binary = options.binary.find_or_build(Profile::Debug)?;
    let (next_seed, tally) = (AtomicU64::new(options.seed), Mutex::new(Tally::default()));
    let lock = || tally.lock().map_err(|_| anyhow!("a round panicked"));
    let play = || -> Result<()> {
        let mut soak = Soak::start(&binary, options.kafka)?;
        while lock()?.faults() < options.faults {
            let seed = next_seed.fetch_add(1, Ordering::Relaxed);
            let (kind, details, survived) = if options.copies || seed % COPY_EVERY == COPY_EVERY - 1 {
                let (fault, survived) = soak.copy_round(seed);
                (fault.to_string(), fault.to_string(), survived)
            } else {
                let mishap = Mishap::draw(seed);
                (mishap.kind.to_string(), format!("{mishap:?}"), soak.round(seed, &mishap))
            };
            match survived {
                Ok(survived) if survived.struck => {
                    eprintln!("round {seed} passed: {details}");
                    lock()?.survived.entry(kind).or_default().push(survived);
                }
                Ok(_) => eprintln!("round {seed} does not count, since its request was never made: {details}"),
                Err(error) => {
                    eprintln!("FAILED: {error:#}");
                    lock()?.failed += 1;
                    soak = Soak::start(&binary, options.kafka)?;
                }
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let players: Vec<_> = (0..options.clusters.min(options.faults)).map(|_| scope.spawn(play)).collect();
        players.into_iter().try_for_each(|player| player.join().map_err(|_| anyhow!("a round panicked"))?)
    })?;

    let tally = lock()?;
    println!("| Fault | Survived | The run that met it still finished | Records acknowledged |\n|---|--:|--:|--:|");
    for (kind, rounds) in &tally.survived {
        let finished = rounds.iter().filter(|round| round.exit_code == Some(0)).count();
        let records: u64 = rounds.iter().map(|round| round.records_acknowledged).sum();
        println!("| {kind} | {} | {finished} | {records} |", rounds.len());
    }
    println!("\n{} faults, {} failed.", tally.faults(), tally.failed);
    ensure!(tally.failed == 0, "the soak failed");
    Ok(())
}
