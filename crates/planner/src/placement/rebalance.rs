//! Evens out brokers, or empties them.

use std::collections::BTreeSet;

use itertools::Itertools;
use retopic_model::codes::placement;
use retopic_model::{BrokerId, Finding, Move, Size, Snapshot, Topic, TopicName, count, few, named};

use super::band::{Band, Measure};
use super::batch::{self, Job};
use super::brokers::Brokers;
use super::choose::reseat;
use super::layout::{Layout, Row, TopicIndex};
use super::trade::Attempt;
use super::{Bytes, Limits, leaders, level, refusal};

#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// Repair racks, bring every broker within `band_percent` of the mean, and even leaders.
    Even {
        max_bytes: Option<Size>,
        band_percent: u8,
    },
    LeadersOnly,
    Drain(BTreeSet<BrokerId>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rebalanced {
    /// The topics that move or are refused, by name.
    pub topics: Vec<(TopicName, Result<Vec<Move>, Finding>)>,
    /// About the cluster as a whole.
    pub findings: Vec<Finding>,
}

/// Topics that are not `movable` still count as load.
pub fn rebalance(snapshot: &Snapshot, limits: &Limits, goal: &Goal, movable: &dyn Fn(&Topic) -> bool) -> Rebalanced {
    let draining = if let Goal::Drain(ids) = goal { ids.clone() } else { BTreeSet::new() };
    let brokers = Brokers::new(snapshot, limits, &draining);
    if let Some(finding) = refusal::mixed_racks(&brokers).filter(|_| *goal != Goal::LeadersOnly) {
        return Rebalanced { topics: Vec::new(), findings: vec![finding] };
    }
    let mut layout = Layout::new(snapshot, &brokers, limits);
    let topics = snapshot.topics.iter().filter(|topic| movable(topic));
    let topics = topics.map(|topic| layout.open(&topic.name, &topic.partitions, 0)).collect_vec();
    match *goal {
        Goal::Drain(_) => drain(layout, &topics, &draining),
        Goal::LeadersOnly => {
            let rows = steady_rows(&layout);
            Rebalanced { topics: even_leaders(layout, &topics, &rows), findings: Vec::new() }
        }
        Goal::Even { max_bytes, band_percent } => {
            let rows = steady_rows(&layout);
            let (layout, findings) = even_load(layout, &rows, max_bytes, band_percent);
            Rebalanced { topics: even_leaders(layout, &topics, &rows), findings }
        }
    }
}

fn drain(mut layout: Layout, topics: &[TopicIndex], draining: &BTreeSet<BrokerId>) -> Rebalanced {
    let factor_if_leaving = |row: usize| {
        let target = layout.rows[row].partition?.target();
        target.iter().any(|broker| draining.contains(broker)).then_some((row, target.len()))
    };
    let jobs = topics
        .iter()
        .map(|&topic| Job { topic, factors: layout.rows_of(topic).filter_map(factor_if_leaving).collect() });
    let jobs = jobs.filter(|job| !job.factors.is_empty()).collect_vec();
    let outcomes = batch::run(&mut layout, &jobs);
    let topics =
        jobs.iter().zip(outcomes).map(|(job, it)| (layout.name(job.topic).clone(), it.map(|()| job.moves(&layout))));
    Rebalanced { topics: topics.collect(), findings: Vec::new() }
}

/// Evenness is no reason to touch a partition that is unhealthy, already moving or tied to a cordoned broker.
fn steady_rows(layout: &Layout) -> Vec<usize> {
    let is_steady = |row: &Row| {
        let mut members = row.home.iter().map(|&broker| &layout.brokers[broker]);
        row.partition
            .is_some_and(|it| it.is_healthy() && it.reassignment.is_none() && it.replicas.len() == row.home.len())
            && !row.home.is_empty()
            && members.all(|member| member.broker.live && !member.standing.evicts())
    };
    layout.rows.iter().positions(is_steady).collect()
}

fn even_load<'a>(
    mut layout: Layout<'a>,
    steady: &[usize],
    max_bytes: Option<Size>,
    band_percent: u8,
) -> (Layout<'a>, Vec<Finding>) {
    let budget = max_bytes.map_or(Bytes::MAX, |size| Bytes::from(size.0));
    let is_priced = |row: &Row| row.size > 0 || row.partition.is_some_and(|partition| partition.size_bytes.is_some());
    let (mut rows, unpriced): (Vec<usize>, Vec<usize>) =
        steady.iter().partition(|&&row| max_bytes.is_none() || is_priced(&layout.rows[row]));
    let mut findings = Vec::new();
    if !unpriced.is_empty() {
        let message = format!("`--max-bytes` leaves {} of unknown size in place", count(unpriced.len(), "partition"));
        findings.push(Finding::warning(placement::UNKNOWN_SIZES, message).next("Run without `--max-bytes`."));
    }
    findings.extend(repair_racks(&mut layout, &rows, budget));

    let band = Band::around_mean(&layout, band_percent);
    if band.measure == Measure::Replicas {
        let message = "sizes are unknown or negligible, so brokers are evened by their number of replicas";
        findings.push(Finding::info(placement::EVENED_BY_COUNT, message));
    }
    rows.retain(|&row| layout.light_size.is_none_or(|light| layout.rows[row].size > light));
    let Attempt { layout, short_of_budget } = level::run(layout, &rows, band, budget);
    findings.extend(outside_band(&layout, band, band_percent).map(|outside| {
        match max_bytes {
            Some(max_bytes) if short_of_budget => {
                Finding::warning(placement::BUDGET_SPENT, format!("the budget of {max_bytes} is too small: {outside}"))
                    .next("Run again afterwards, or raise `--max-bytes`.")
            }
            _ => Finding::warning(
                placement::STILL_UNEVEN,
                format!("no further move is possible and worth its bytes: {outside}"),
            )
            .next("Look for racks of unequal size, very large partitions, full disks and topics that may not move."),
        }
    }));
    (layout, findings)
}

/// Smallest first, so that a budget repairs as many partitions as it can.
fn repair_racks(layout: &mut Layout, rows: &[usize], budget: Bytes) -> Option<Finding> {
    let broken = rows.iter().copied().filter(|&row| !layout.brokers.is_spread(&layout.rows[row].seats));
    let mut left = Vec::new();
    for row in broken.sorted_by_key(|&row| layout.rows[row].size) {
        let home = layout.rows[row].home.clone();
        if reseat(layout, row, home.len()).is_err() || layout.copied > budget {
            layout.assign(row, home);
            left.push(row);
        }
    }
    let names = left.iter().sorted().map(|&row| {
        let topic = layout.rows[row].topic;
        format!("{}-{}", layout.name(topic), row - layout.rows_of(topic).start)
    });
    let message = format!("disk space or the budget leaves {} badly spread over racks", few(names));
    (!left.is_empty()).then(|| {
        Finding::warning(placement::RACKS_UNREPAIRED, message).next("Raise `--max-bytes` or `--max-disk-percent`.")
    })
}

fn outside_band(layout: &Layout, band: Band, percent: u8) -> Option<String> {
    let amount = |load: Bytes| match band.measure {
        Measure::Bytes => refusal::size(load).to_string(),
        Measure::Replicas => count(load as usize, "replica"),
    };
    let loads = layout.brokers.usable().map(|broker| (layout.brokers.id(broker), band.load(layout, broker)));
    let outside = loads.filter(|&(_, load)| band.miss(load) > 0).sorted_by_key(|&(id, load)| (-band.miss(load), id));
    let outside = outside.map(|(id, load)| format!("{id} ({})", amount(load))).collect_vec();
    (!outside.is_empty()).then(|| {
        format!("{} would stay more than {percent}% from the mean of {}", named("broker", outside), amount(band.mean))
    })
}

/// The last step of a rebalance: reorders, then lists every move and election.
fn even_leaders(
    mut layout: Layout,
    topics: &[TopicIndex],
    rows: &[usize],
) -> Vec<(TopicName, Result<Vec<Move>, Finding>)> {
    leaders::appoint(&mut layout, topics.iter().copied());
    leaders::even(&mut layout, rows);
    let change = |&index: &usize| {
        let row = &layout.rows[index];
        let preferred = row.seats[0];
        let is_misled =
            row.partition?.leader != Some(layout.brokers.id(preferred)) && layout.brokers.is_usable(preferred);
        let change = (row.seats != row.home || is_misled).then(|| layout.to_move(index))??;
        Some((row.topic, Move { elect: change.elect || is_misled, ..change }))
    };
    let by_topic = rows.iter().filter_map(change).chunk_by(|&(topic, _)| topic);
    let by_topic = by_topic.into_iter();
    by_topic.map(|(topic, moves)| (layout.name(topic).clone(), Ok(moves.map(|(_, it)| it).collect()))).collect()
}
