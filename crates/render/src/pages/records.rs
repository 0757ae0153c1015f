//! What the pages about a topic's records have in common.

use itertools::Itertools;
use retopic_model::{Coverage, Detection, Finding, Placing, Severity, count, named};

use crate::{Block, Detail, Tone};

const PARTITIONS_SHOWN: usize = 48;

pub(super) fn line(name: &str, text: impl std::fmt::Display) -> Block {
    Block::Paragraph(Tone::Plain.on(format!("{name}: {text}")))
}

pub(super) fn coverage(read: &Coverage) -> String {
    let mut text = format!(
        "{}, {} in {}",
        if read.complete { "everything" } else { "a sample" },
        count(read.records as usize, "record"),
        read.fetched_bytes
    );
    if read.keyless_records > 0 {
        text += &format!("; {} with a null or empty key", read.keyless_records);
    }
    if !read.unread_partitions.is_empty() {
        text +=
            &format!("; none of {}, for which `--sample` is too small", named("partition", &read.unread_partitions));
    }
    text
}

pub(super) fn partitioner(placing: Placing, detection: Option<&Detection>) -> String {
    match detection {
        Some(detection) if detection.partitioner == placing => format!("{placing} ({})", detection.evidence),
        Some(detection) => format!("{placing}, as declared ({})", detection.evidence),
        None => placing.to_string(),
    }
}

pub(super) fn tone_of(findings: &[Finding]) -> Tone {
    match findings.iter().map(|finding| finding.severity).max() {
        None | Some(Severity::Info) => Tone::Good,
        Some(severity) => Tone::of(severity),
    }
}

/// All partitions in their order, or in a brief page of many the busiest, and a line for the rest.
pub(super) fn busiest<T>(partitions: &[T], detail: Detail, load: impl Fn(&T) -> f64) -> (Vec<&T>, Option<Block>) {
    if detail == Detail::Full || partitions.len() <= PARTITIONS_SHOWN {
        return (partitions.iter().collect(), None);
    }
    let shown =
        partitions.iter().sorted_by(|a, b| load(b).total_cmp(&load(a))).take(PARTITIONS_SHOWN / 4).collect_vec();
    let more = more(partitions.len() - shown.len());
    (shown, more)
}

pub(super) fn more(partitions: usize) -> Option<Block> {
    let text = format!("… and {} with no more than these; `--verbose` lists them", count(partitions, "partition"));
    (partitions > 0).then(|| Block::Paragraph(Tone::Quiet.on(text)))
}
