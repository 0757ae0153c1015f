//! What another partition count would do to a topic's keys, its consumers and what is behind them.

mod advice;
mod groups;
mod heat;
mod key_file;
mod moves;
mod risks;
mod traffic;

use std::time::Duration;

pub use key_file::impact_of_keys;
use retopic_engine::Result;
use retopic_kafka::{Client, ErrorKind};
use retopic_model::{Coverage, Detection, ImpactReport, KeyImpact, Partitioner, Placing, Size};

use self::moves::Change;
use self::traffic::SampledTraffic;
use crate::detect::{self, Placement};
use crate::extent::{self, Extent};
use crate::label::KeyText;
use crate::sample::Sample;
use crate::subject::{Subject, not_checked};

pub struct ImpactOptions {
    pub partitions: usize,
    pub partitioner: Option<Partitioner>,
    pub sample: Size,
    /// The time between the two readings that give a lag's trend.
    pub watch: Duration,
    pub key_text: KeyText,
}

/// Joins no group and commits nothing.
pub async fn impact(client: &Client, subject: &Subject, options: &ImpactOptions) -> Result<ImpactReport> {
    let (from, to) = (subject.topic.partitions.len(), options.partitions);
    let declared = options.partitioner.or(subject.settings.partitioner);
    let extents = extent::read(client, &subject.topic).await?;
    let (sample, groups) =
        futures::join!(Sample::read(client, &extents, options.sample), groups::watch(client, subject, options));
    let mut report = ImpactReport {
        topic: subject.topic.name.clone(),
        from,
        to,
        partitioner: declared.map_or(Placing::Unknown, Placing::Hash),
        detection: None,
        sample: None,
        keys: moves::without_records(from, to),
        groups: None,
        findings: Vec::new(),
        verdict: Vec::new(),
    };
    match sample {
        Ok(sample) => {
            let placements = detect::placements(&sample)?;
            let detection = detect::judge(&placements, from);
            (report.partitioner, report.findings) = detect::settle(&detection, declared);
            let sampled = (&sample, extents.as_slice());
            let (keys, coverage) = measure(subject, sampled, (&placements, &detection), report.partitioner, options)?;
            (report.keys, report.sample, report.detection) = (keys, Some(coverage), Some(detection));
        }
        Err(error) if error.kind == ErrorKind::Denied => report.findings.push(not_checked("records", error)),
        Err(error) => return Err(error.into()),
    }
    match groups {
        Ok(groups) => report.groups = Some(groups),
        Err(finding) => report.findings.push(finding),
    }
    report.findings.extend(extent::open_transactions(&extents));
    let holds_records = extents.iter().any(|extent| !extent.committed.is_empty());
    let risks = [risks::of_keys(&report), risks::of_topic(&report, subject, holds_records), risks::of_groups(&report)];
    report.findings.extend(risks.into_iter().flatten());
    report.verdict = advice::verdict(&report, subject.settings.key_order);
    Ok(report)
}

fn measure(
    subject: &Subject,
    (sample, extents): (&Sample, &[Extent]),
    (placements, detection): (&[Placement], &Detection),
    placing: Placing,
    options: &ImpactOptions,
) -> Result<(KeyImpact, Coverage)> {
    let families = detect::families(placing, detection);
    let change = Change { from: extents.len(), to: options.partitions, placing, families };
    let traffic = SampledTraffic { sample, extents, is_compacted: subject.is_compacted().unwrap_or(false) };
    let (keys, counted) = change.measure(&traffic, placements, &detection.candidates, options.key_text)?;
    Ok((keys, Coverage { records: counted.records, keyless_records: counted.keyless, ..sample.coverage(extents) }))
}
