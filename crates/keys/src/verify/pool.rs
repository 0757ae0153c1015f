//! Feeds chunks to scanners on several cores.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use retopic_engine::{Events, Result};
use retopic_kafka::{Chunk, Client, ReadLimits, ReadRange, Until};
use retopic_model::{CopyProgress, Event, Rate, Size};
use tokio::task::JoinSet;

use super::scan::{Checks, Scanner, Tally, in_temp_dir};
use super::spill::Spill;
use crate::extent::{Extent, span};

/// Each holds a fetched reply and an expanded batch.
const MAX_SCANNERS: usize = 4;
const PROGRESS_PACE: Duration = Duration::from_secs(1);

pub(super) struct Pool {
    idle: Vec<Scanner>,
    busy: JoinSet<Result<Scanner>>,
}

impl Pool {
    pub(super) fn new(checks: &Arc<Checks>) -> Self {
        let size = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_SCANNERS);
        Self { idle: (0..size).map(|_| Scanner::one_of(size, checks.clone())).collect(), busy: JoinSet::new() }
    }

    pub(super) async fn feed(&mut self, chunk: Chunk) -> Result<()> {
        if self.idle.is_empty() {
            self.collect_one().await?;
        }
        if let Some(mut scanner) = self.idle.pop() {
            self.busy.spawn_blocking(move || scanner.scan(&chunk).map(|()| scanner));
        }
        Ok(())
    }

    /// Returns the bytes fetched.
    pub(super) async fn feed_all(&mut self, client: &Client, extents: &[Extent], events: &Events) -> Result<Size> {
        let ranges = extents.iter().map(|extent| ReadRange {
            partition: extent.at.clone(),
            from: extent.committed.start,
            until: Until::Offset(extent.committed.end),
        });
        let mut reader = client.read_retained(&ranges.collect::<Vec<_>>(), ReadLimits::default()).await?;
        let total: u64 = extents.iter().map(|extent| span(&extent.committed)).sum();
        let (started, mut told, mut done) = (Instant::now(), Instant::now(), 0);
        while let Some(chunk) = reader.next().await? {
            done += span(&chunk.offsets);
            self.feed(chunk).await?;
            if told.elapsed() >= PROGRESS_PACE {
                told = Instant::now();
                events(Event::Reading(
                    "reading",
                    progress(reader.fetched_bytes(), done as f64 / total as f64, told - started),
                ));
            }
        }
        Ok(Size(reader.fetched_bytes()))
    }

    /// The tallies by partition, and every scanner's sightings.
    pub(super) async fn finish(mut self) -> Result<(Vec<Tally>, Vec<Spill>)> {
        while !self.busy.is_empty() {
            self.collect_one().await?;
        }
        let (tallies, spills): (Vec<_>, Vec<_>) =
            self.idle.into_iter().map(|it| (it.tallies, it.notebook.finish())).unzip();
        let spills = spills.into_iter().try_collect().map_err(in_temp_dir)?;
        let sum = |a: Vec<Tally>, b: Vec<Tally>| a.into_iter().zip(b).map(|(a, b)| a.plus(b)).collect();
        Ok((tallies.into_iter().reduce(sum).unwrap_or_default(), spills))
    }

    async fn collect_one(&mut self) -> Result<()> {
        if let Some(ended) = self.busy.join_next().await {
            self.idle.push(ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))?);
        }
        Ok(())
    }
}

/// The total is an estimate from the share of offsets read.
fn progress(bytes: u64, share: f64, elapsed: Duration) -> CopyProgress {
    CopyProgress {
        copied: Size(bytes),
        total: Size((bytes as f64 / share) as u64),
        rate: Some(Rate((bytes as f64 / elapsed.as_secs_f64()) as u64)),
        remaining: Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - share) / share).ok(),
    }
}
