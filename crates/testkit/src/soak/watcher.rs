//! Watches, from outside, that no step weakens a partition.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::Oracle;

/// Until `done`, fails if a partition of `topics` has fewer than `least` replicas in sync, or racks.
pub(super) fn watch(oracle: &Oracle, topics: &[&str], least: usize, done: &AtomicBool) -> Result<()> {
    while !done.load(Ordering::SeqCst) {
        for (name, topic) in oracle.describe_topics(topics)? {
            let weak =
                topic.partitions.iter().find(|partition| partition.isr.len() < least || partition.racks.len() < least);
            ensure!(weak.is_none(), "a partition of {name} was weakened: {weak:?}");
        }
        thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
