//! House rules. `lint` holds every entry of a manifest against them, and a plan the topics that it changes.

mod baseline;
mod client;
mod names;
mod rules;
mod settings;
mod subject;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use retopic_model::{
    Finding, LintReport, Manifest, Missing, Policy, Presence, Selection, Snapshot, TopicName, TopicSpec,
};

pub use self::baseline::{baseline_of, less_baseline};
pub use self::client::ClientConfig;
use self::rules::Rules;
use self::subject::{Basis, Subject};
use crate::sources::selection::unmatched_patterns;

/// Judges the selected entries of a manifest, and `clients` against them. The error is a mistake in the input.
pub fn lint(manifest: &Manifest, selection: &Selection, clients: &[ClientConfig]) -> Result<LintReport, Vec<Finding>> {
    let topics = selected(manifest, selection)?;
    let rules = Rules::new(manifest.policy.as_ref(), manifest.environment.as_deref());
    let mut findings: Vec<Finding> = topics.iter().flat_map(|spec| judge(&rules, spec, Basis::Entry)).collect();
    let patterns = if selection.0.is_empty() { &manifest.patterns[..] } else { &[] };
    for pattern in patterns {
        let spec = manifest.taken_by(pattern, pattern.glob.as_str().into(), pattern.settings.clone());
        findings.extend(judge(&rules, &spec, Basis::Pattern));
    }
    findings.extend(clients.iter().flat_map(|client| client::check(&rules, client, &topics)));
    Ok(LintReport { checked: topics.len() + patterns.len(), findings, baselined: 0, fixed: 0 })
}

/// The selected topics, with no cluster to ask. A `--topic` that is a plain name is taken to exist, for `match` to take.
pub(crate) fn selected(manifest: &Manifest, selection: &Selection) -> Result<Vec<TopicSpec>, Vec<Finding>> {
    let names = selection.0.iter().map(|glob| TopicName::from(glob.as_str())).filter(|name| name.flaw().is_none());
    let mut topics = manifest.resolve(&names.collect::<BTreeSet<_>>())?;
    topics.retain(|spec| selection.includes(&spec.name));
    let unmatched = unmatched_patterns(selection, topics.iter().map(|spec| &spec.name));
    if unmatched.is_empty() { Ok(topics) } else { Err(unmatched) }
}

/// Judges a topic as it would be after a change. What `spec` leaves open comes from the cluster.
///
/// What no change can mend only warns: the name of an existing topic, and partitions that it already has.
pub(crate) fn enforce(
    policy: &Policy,
    environment: Option<&str>,
    spec: &TopicSpec,
    snapshot: &Snapshot,
) -> Vec<Finding> {
    let basis = match snapshot.topic(&spec.name) {
        Some(topic) => Basis::Live(snapshot, topic),
        None if snapshot.gap(&Missing::TopicDefaults).is_some() => Basis::Entry,
        None => Basis::New(snapshot),
    };
    judge(&Rules::new(Some(policy), environment), spec, basis)
}

fn judge(rules: &Rules, spec: &TopicSpec, basis: Basis) -> Vec<Finding> {
    if spec.state == Presence::Absent {
        return Vec::new();
    }
    let subject = Subject { spec, basis };
    let mut findings = settings::durability(rules, &subject);
    // Kafka chooses the names, counts and retention of its own topics.
    if !spec.name.is_internal() {
        findings.extend(names::check(rules, &subject));
        findings.extend(settings::design(rules, &subject));
    }
    let placed = |finding: Finding| if finding.location.is_some() { finding } else { finding.at(&spec.span) };
    findings
        .into_iter()
        .filter_map(|finding| rules.weigh(finding))
        .map(|finding| placed(finding).on(&spec.name))
        .collect()
}
