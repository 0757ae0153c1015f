//! Runs `retopic apply` through one fault at a time, under a Java producer and consumer, and judges the aftermath.
//!
//! CI goes through each kind of fault once. `cargo xtask soak` goes through hundreds.

mod copy;
mod faults;
mod round;
mod watcher;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

pub use self::copy::CopyFault;
pub use self::faults::{Kind, Mishap, Moment};
use self::round::Round;
use crate::{Cluster, KafkaVersion, Oracle};

pub struct Soak {
    pub cluster: Cluster,
    binary: PathBuf,
}

/// How a round went, where every check passed.
#[derive(Debug)]
pub struct Survived {
    /// False where the run never made the request that the fault was aimed at.
    pub struck: bool,
    /// Of the run that met the fault. `None` if it was killed.
    pub exit_code: Option<i32>,
    pub records_acknowledged: u64,
}

impl Soak {
    pub fn start(binary: impl Into<PathBuf>, version: KafkaVersion) -> Result<Self> {
        // Deleted logs would otherwise pile up for a minute.
        let builder = Cluster::builder().version(version).racks(&["a", "b", "c", "a"]).authorizer();
        Ok(Self { cluster: builder.setting("log.segment.delete.delay.ms", 1000).start()?, binary: binary.into() })
    }

    /// `number` names the round's topics, and must be new to this cluster.
    pub fn round(&self, number: u64, mishap: &Mishap) -> Result<Survived> {
        Round::new(self, number).play(mishap).with_context(|| format!("round {number}, {mishap:?}"))
    }
}

/// Fails if any live broker has a throttle rate, or one of `topics` a throttled-replica list.
pub fn require_no_throttle(oracle: &Oracle, topics: &[impl AsRef<str>]) -> Result<()> {
    oracle.wait_for_metadata()?;
    let mut overrides: Vec<_> = oracle.overrides_by_topic(topics)?.into_iter().collect();
    for broker in oracle.brokers()? {
        overrides.push((format!("broker {}", broker.id), oracle.broker_overrides(broker.id)?));
    }
    for (owner, configs) in overrides {
        ensure!(configs.keys().all(|key| !key.contains(".throttled.")), "a throttle is left on {owner}: {configs:?}");
    }
    Ok(())
}
