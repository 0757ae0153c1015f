//! The key arithmetic on a file of keys, with no cluster.

use retopic_engine::{Error, Result};
use retopic_model::codes::input::BAD_VALUE;
use retopic_model::codes::keys::PADDED_KEYS;
use retopic_model::{Finding, ImpactReport, Partitioner, Placing, SourceFile, TopicName, named};
use strum::VariantArray;

use super::moves::Change;
use super::traffic::{Age, Origin, Seen, Traffic};
use super::{ImpactOptions, risks};
use crate::detect::Census;

/// One key per line, and a repeated key is so many records.
struct KeyFile<'a>(&'a str);

impl KeyFile<'_> {
    fn keys(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = self.0.lines().flat_map(|line| line.split('\r'));
        (1..).zip(lines).filter(|(_, key)| !key.trim().is_empty())
    }
}

impl Traffic for KeyFile<'_> {
    fn visit(&self, visit: impl FnMut(Seen<'_>)) -> std::result::Result<(), retopic_kafka::Error> {
        let seen = self.keys().map(|(line, key)| Seen {
            key: Some(key.as_bytes()),
            origin: Origin::Line(line),
            weight: 1.0,
            bytes: 0,
            age: Age::Older,
        });
        seen.for_each(visit);
        Ok(())
    }
}

/// `from` is the present partition count.
pub fn impact_of_keys(
    topic: &TopicName,
    from: usize,
    file: &SourceFile,
    options: &ImpactOptions,
) -> Result<ImpactReport> {
    let keys = KeyFile(&file.text);
    let mut census = Census::default();
    keys.keys().for_each(|(_, key)| census.add(key.as_bytes(), 0, 0));
    let placements = census.finish();
    if placements.is_empty() {
        let finding = Finding::error(BAD_VALUE, format!("{} holds no key", file.name));
        return Err(Error::Input(vec![finding.next("Write one key per line.")]));
    }
    let (to, partitioner) = (options.partitions, options.partitioner.map_or(Placing::Unknown, Placing::Hash));
    let change = Change { from, to, placing: partitioner, families: Vec::from_iter(options.partitioner) };
    let mut report = ImpactReport {
        topic: topic.clone(),
        from,
        to,
        partitioner,
        detection: None,
        sample: None,
        keys: change.measure(&keys, &placements, Partitioner::VARIANTS, options.key_text)?.0,
        groups: None,
        findings: Vec::new(),
        verdict: Vec::new(),
    };
    report.findings = risks::of_keys(&report);
    let mut padded = keys.keys().filter(|(_, key)| key.trim() != *key).map(|(line, _)| line).peekable();
    if padded.peek().is_some() {
        let message = format!("white space at either end is hashed with the key on {}", named("line", padded));
        let finding = Finding::warning(PADDED_KEYS, message).about(&file.name);
        report.findings.push(finding.next("Remove it, unless the real keys have it."));
    }
    Ok(report)
}
