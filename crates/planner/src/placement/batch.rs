//! Places many topics at once, each either whole or not at all.

use std::cmp::Reverse;

use itertools::Itertools;
use retopic_model::{Finding, Move, Replicas};

use super::choose::reseat;
use super::layout::{Layout, TopicIndex};
use super::{leaders, refusal};

/// Early choices are made blind to later ones, so each is made again. Further rounds gain next to nothing.
const REVIEWS: usize = 2;

pub(super) struct Job {
    pub topic: TopicIndex,
    /// The rows that change, in order, each with the factor that it should have.
    pub factors: Vec<(usize, usize)>,
}

impl Job {
    fn rows(&self) -> impl Iterator<Item = usize> {
        self.factors.iter().map(|&(row, _)| row)
    }

    pub(super) fn moves(&self, layout: &Layout) -> Vec<Move> {
        self.rows().filter_map(|row| layout.to_move(row)).collect()
    }

    pub(super) fn new_partitions(&self, layout: &Layout) -> Vec<Replicas> {
        let new = self.rows().map(|row| &layout.rows[row]).filter(|row| row.partition.is_none());
        new.map(|row| layout.brokers.replicas(&row.seats)).collect()
    }

    fn take_back(&self, layout: &mut Layout) {
        for row in self.rows() {
            layout.assign(row, layout.rows[row].home.clone());
        }
    }
}

/// One outcome per job, in order.
pub(super) fn run(layout: &mut Layout, jobs: &[Job]) -> Vec<Result<(), Finding>> {
    let mut queue = Vec::new();
    for (job, Job { factors, .. }) in jobs.iter().enumerate() {
        queue.extend(factors.iter().map(|&(row, factor)| (Reverse(layout.rows[row].size), row, factor, job)));
    }
    queue.sort_unstable();

    let mut failed = vec![false; jobs.len()];
    for (_, row, factor, job) in queue {
        if !failed[job] && reseat(layout, row, factor).is_err() {
            failed[job] = true;
            jobs[job].take_back(layout);
        }
    }
    // A topic may have failed for room that another, which failed later, has since given back.
    let outcomes: Vec<_> =
        jobs.iter().zip(failed).map(|(job, failed)| if failed { run_alone(layout, job) } else { Ok(()) }).collect();

    // A review never makes things worse, so it can take the rows in the order in which they lie in memory.
    for _ in 0..REVIEWS {
        let placed = jobs.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok());
        for &(row, factor) in placed.flat_map(|(job, _)| &job.factors) {
            let before = layout.rows[row].seats.clone();
            if reseat(layout, row, factor).is_err() {
                layout.assign(row, before);
            }
        }
    }
    leaders::appoint(layout, jobs.iter().map(|job| job.topic));
    outcomes
}

fn run_alone(layout: &mut Layout, job: &Job) -> Result<(), Finding> {
    let largest_first = job.factors.iter().sorted_by_key(|&&(row, _)| Reverse(layout.rows[row].size));
    let obstacles: Vec<_> =
        largest_first.filter_map(|&(row, factor)| Some((reseat(layout, row, factor).err()?, row))).collect();
    let Some(&(first, _)) = obstacles.iter().min() else { return Ok(()) };
    let rows: Vec<_> = obstacles.iter().filter(|(it, _)| *it == first).map(|&(_, row)| row).sorted().collect();
    let finding = refusal::explain(layout, job.topic, first, &rows);
    job.take_back(layout);
    Err(finding)
}
