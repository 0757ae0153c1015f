//! Tells from where keys sit how their producers place them, and whether the topic once had fewer partitions.

mod census;
mod fit;
#[cfg(test)]
mod tests;

pub(crate) use census::{Census, Placement, by_key};
use itertools::Itertools;
use retopic_kafka::{Client, Error};
use retopic_model::codes::keys::{MIXED_PARTITIONERS, PARTITIONER_DIFFERS};
use retopic_model::{Detection, Finding, Fit, Partitioner, Placing, Size, Topic, count, percent};
use strum::VariantArray;

use crate::extent;
use crate::hash::usable_key;
use crate::sample::Sample;

/// Fewer misplaced keys than this are taken for repairs by hand, not for another producer.
const STRAY_SHARE: f64 = 0.01;
/// With fewer repeated keys than this, fitting no hash may only mean that the topic once grew.
const KEYS_FOR_CUSTOM: usize = 24;
const CONFIDENT_PLACEMENTS: usize = 64;

/// Samples a topic, reading about `budget` bytes at most.
pub async fn detect(client: &Client, topic: &Topic, budget: Size) -> Result<Detection, Error> {
    let sample = Sample::read(client, &extent::read(client, topic).await?, budget).await?;
    Ok(judge(&placements(&sample)?, topic.partitions.len()))
}

pub(crate) fn placements(sample: &Sample) -> Result<Vec<Placement>, Error> {
    let (mut census, mut scratch) = (Census::default(), Vec::new());
    for chunk in sample.chunks() {
        chunk.for_each_record(&mut scratch, |record| {
            if let Some(key) = usable_key(&record) {
                census.add(key, extent::index(chunk.partition.partition), record.timestamp_ms);
            }
            Ok::<_, Error>(())
        })?;
    }
    Ok(census.finish())
}

pub(crate) fn judge(placements: &[Placement], present: usize) -> Detection {
    let guesses = fit::search(placements, present);
    let fits = fit::tally(placements, &guesses);
    let unexplained = placements.len() - fits.iter().map(|fit| fit.placements).sum::<usize>();
    let counts = fits.iter().map(|fit| fit.partitions).chain([present]).unique().collect_vec();
    let misses = |family| placements.iter().filter(|it| !counts.iter().any(|&count| it.fits(family, count))).count();
    let mut candidates = Partitioner::VARIANTS.to_vec();
    // A topic that has only ever been written with one partition fits any hash.
    let is_all_first = placements.iter().all(|placement| placement.partition == 0);
    candidates.retain(|&family| is_all_first || misses(family) <= if fits.is_empty() { 0 } else { unexplained });

    let families = fits.iter().map(|fit| fit.partitioner).unique_by(|family| *family as usize).collect_vec();
    let seen = count(placements.len(), "sampled placement");
    let (partitioner, evidence) = match families.as_slice() {
        [] => without_hash(placements, &candidates),
        [_] if unexplained as f64 > placements.len() as f64 * STRAY_SHARE => {
            mixed(&fits, placements.len(), unexplained)
        }
        [_] if candidates.len() > 1 => {
            (Placing::Unknown, format!("{} agree on all {seen}", candidates.iter().join(" and ")))
        }
        [family] => {
            let caveat =
                if placements.len() < CONFIDENT_PLACEMENTS { ", too few to rule out a second producer" } else { "" };
            (Placing::Hash(*family), format!("it explains {} of {seen}{caveat}", placements.len() - unexplained))
        }
        _ => mixed(&fits, placements.len(), unexplained),
    };
    candidates.retain(|_| partitioner == Placing::Unknown);
    Detection { partitioner, evidence, placements: placements.len(), unexplained, fits, candidates }
}

fn mixed(fits: &[Fit], placements: usize, unexplained: usize) -> (Placing, String) {
    let share = |part: usize| percent(part as f64 / placements as f64);
    let by_family = Partitioner::VARIANTS.iter().map(|family| {
        let explained = fits.iter().filter(|fit| fit.partitioner == *family).map(|fit| fit.placements).sum();
        (family.to_string(), explained)
    });
    let parts = by_family.chain([("no known hash".into(), unexplained)]).filter(|(_, part)| *part > 0);
    let parts = parts.map(|(name, part)| format!("{} fit {name}", share(part))).join(", ");
    (Placing::Mixed, format!("of {}, {parts}", count(placements, "sampled placement")))
}

fn without_hash(placements: &[Placement], candidates: &[Partitioner]) -> (Placing, String) {
    let unknown = |why: String| (Placing::Unknown, why);
    let seen_at_least =
        |records| by_key(placements).filter(move |key| key.iter().map(|it| it.records).sum::<u64>() >= records);
    let (frequent, wandering) = (seen_at_least(4).count(), seen_at_least(4).filter(|key| wanders(key)).count());
    let (repeated, staying) = (seen_at_least(2).count(), seen_at_least(2).filter(|key| key.len() == 1).count());
    let keys = count(by_key(placements).count(), "key");
    if placements.is_empty() {
        unknown("no record that was read has a key".into())
    } else if placements.iter().all(|placement| placement.partition == 0) {
        unknown("every key is in partition 0, where any hash puts it when there is only one".into())
    } else if !candidates.is_empty() {
        unknown(format!("{keys} cannot prove a hash; not ruled out: {}", candidates.iter().join(", ")))
    } else if wandering * 2 > frequent {
        (Placing::RoundRobin, format!("{wandering} of {} wander between partitions", count(frequent, "frequent key")))
    } else if repeated >= KEYS_FOR_CUSTOM && staying * 20 >= repeated * 19 {
        (Placing::Custom, format!("{staying} of {repeated} repeated keys stay in one partition, by no known hash"))
    } else {
        unknown(format!(
            "no known hash fits the {keys} seen, and too few of them recur in one partition to show a rule"
        ))
    }
}

/// A growth moves a key once. One that is ignored goes to a third partition, or back to the first.
fn wanders(key: &[Placement]) -> bool {
    match key {
        [] | [_] => false,
        [a, b] => a.seen_ms.start() < b.seen_ms.end() && b.seen_ms.start() < a.seen_ms.end(),
        _ => true,
    }
}

/// The records outrank a declaration, which only fills in for what they cannot show.
pub(crate) fn settle(detection: &Detection, declared: Option<Partitioner>) -> (Placing, Vec<Finding>) {
    let Detection { partitioner: detected, evidence, .. } = detection;
    let mut findings = Vec::new();
    if *detected == Placing::Mixed {
        let finding = Finding::warning(MIXED_PARTITIONERS, format!("producers do not place keys alike: {evidence}"));
        findings.push(finding.next("Give every producer the same partitioner: Java and librdkafka differ by default."));
    }
    // A few keys that fit no hash at the present count may be from before a growth.
    let is_open = detection.candidates.is_empty() && detection.placements < KEYS_FOR_CUSTOM;
    match (*detected, declared) {
        (Placing::Unknown, Some(declared)) if is_open || detection.candidates.contains(&declared) => {
            return (Placing::Hash(declared), findings);
        }
        (_, Some(declared)) if *detected != Placing::Hash(declared) => {
            let message = format!("{declared} is declared, but the records show {detected}: {evidence}");
            findings.push(Finding::warning(PARTITIONER_DIFFERS, message));
        }
        _ => {}
    }
    (*detected, findings)
}

/// The hashes that producers are known to use.
pub(crate) fn families(placing: Placing, detection: &Detection) -> Vec<Partitioner> {
    match placing {
        Placing::Hash(family) => vec![family],
        Placing::Mixed => detection.fits.iter().map(|fit| fit.partitioner).unique_by(|it| *it as usize).collect(),
        Placing::RoundRobin | Placing::Custom | Placing::Unknown => Vec::new(),
    }
}
