//! After a growth or a cutover: is key order kept, and do the new partitions carry load?
//!
//! A sample finds the partitioner and the growth. Scanners then count every record and note where each key was seen,
//! and a sort by key brings each key's history together.

mod boundary;
mod examples;
mod findings;
mod notebook;
mod order;
mod pool;
mod scan;
mod spill;
mod uptake;
mod version;

use std::sync::Arc;

use retopic_engine::{Error, Events, Result, StateLocation};
use retopic_kafka::Client;
use retopic_model::{Coverage, PartitionTraffic, Partitioner, Size, VerifyReport, VersionCheck};
pub use version::VersionField;

use self::boundary::Boundary;
use self::pool::Pool;
use self::scan::{Checks, Tally};
use crate::label::KeyText;
use crate::sample::Sample;
use crate::subject::{Subject, not_checked};
use crate::{detect, extent};

/// For the partitioner and the old count, where every record is read afterwards.
const FIRST_LOOK: Size = Size(8 << 20);

pub struct VerifyOptions {
    pub partitioner: Option<Partitioner>,
    /// The partition count before the growth.
    pub from: Option<usize>,
    pub version_field: Option<VersionField>,
    /// `None` reads everything.
    pub sample: Option<Size>,
    pub key_text: KeyText,
    pub journal: StateLocation,
}

/// Joins no group and commits nothing.
pub async fn verify(
    client: &Client,
    subject: &Subject,
    options: &VerifyOptions,
    events: &Events,
) -> Result<VerifyReport> {
    let (topic, present) = (&subject.topic, subject.topic.partitions.len());
    if options.from.is_some_and(|from| from >= present) {
        return Err(Error::Usage(format!("`--from` must be below the {present} partitions that the topic has now")));
    }
    let (extents, recorded) =
        futures::join!(extent::read(client, topic), retopic_engine::growths(client, &options.journal, topic));
    let extents = extents?;
    let sample = Sample::read(client, &extents, options.sample.unwrap_or(FIRST_LOOK)).await?;
    let detection = detect::judge(&detect::placements(&sample)?, present);
    let (partitioner, mut findings) = detect::settle(&detection, options.partitioner.or(subject.settings.partitioner));
    let recorded = recorded.map_err(|error| findings.push(not_checked("the journal", error))).unwrap_or_default();
    let checks = Arc::new(Checks {
        partitions: present,
        families: detect::families(partitioner, &detection),
        boundary: Boundary::find(&recorded, options.from, (&sample, &detection), present),
        version_field: options.version_field.clone(),
    });

    let (mut pool, mut read) = (Pool::new(&checks), sample.coverage(&extents));
    if read.complete || options.sample.is_some() {
        for chunk in sample.chunks() {
            pool.feed(chunk.clone()).await?;
        }
    } else {
        drop(sample);
        read = Coverage {
            complete: true,
            fetched_bytes: pool.feed_all(client, &extents, events).await?,
            ..Coverage::default()
        };
    }
    let (tallies, spills) = pool.finish().await?;
    let total = tallies.iter().copied().fold(Tally::default(), Tally::plus);
    let order = order::judge(spills).map_err(scan::in_temp_dir)?;
    let (split_examples, examples) = examples::of(client, &topic.name, &order, options.key_text).await?;

    let boundary = checks.boundary.as_ref();
    let groups = boundary.and_then(|boundary| {
        let groups = subject.groups().map_err(|finding| findings.push(finding)).ok()?;
        Some(groups.iter().map(|group| uptake::of(subject, group, boundary, (&extents, &tallies))).collect::<Vec<_>>())
    });
    let traffic = extents.iter().zip(&tallies).map(|(extent, tally)| PartitionTraffic {
        partition: extent.at.partition,
        records: tally.records,
        records_since_growth: boundary.map(|_| tally.since_growth),
    });
    let mut report = VerifyReport {
        topic: topic.name.clone(),
        partitioner,
        detection,
        read: Coverage { records: total.records, keyless_records: total.keyless, ..read },
        growth: boundary.map(|boundary| boundary.growth.clone()),
        partitions: traffic.collect(),
        stale_records: (boundary.is_some() && !checks.families.is_empty()).then_some(total.stale),
        keys: order.keys,
        split_keys: order.split_keys,
        split_examples,
        versions: options.version_field.as_ref().map(|field| VersionCheck {
            field: field.to_string(),
            checked_records: total.versioned,
            unreadable_records: total.unversioned,
            regressed_keys: order.regressed_keys,
            regressed_across_partitions: order.regressed_across,
            examples,
        }),
        groups,
        findings,
    };
    report.findings.extend(findings::of(&report, &total));
    report.findings.extend(report.groups.iter().flatten().flat_map(uptake::findings));
    report.findings.extend(extent::open_transactions(&extents));
    Ok(report)
}
