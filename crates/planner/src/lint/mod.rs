//! House rules. `lint` holds every entry of a manifest against them, and a plan the topics that it changes.

mod baseline;
mod client;
mod names;
mod rules;
mod settings;
mod subject;
#[cfg(test)]
mod tests;

use retopic_model::{Finding, Manifest, Policy, Presence, Snapshot, Topic, TopicSpec};

pub use self::baseline::{baseline_of, report};
pub use self::client::{ClientConfig, check_client};
use self::rules::Rules;
use self::subject::{Basis, Subject};

/// Every finding of a manifest, by topic. Without a policy all are warnings, except for entries that contradict.
pub fn lint(manifest: &Manifest) -> Vec<Finding> {
    let topics = match manifest.resolve([]) {
        Ok(topics) => topics,
        Err(conflicts) => return conflicts,
    };
    let rules = Rules::new(manifest.policy.as_ref(), manifest.environment.as_deref());
    let mut findings: Vec<Finding> = topics.iter().flat_map(|spec| judge(&rules, spec, Basis::Entry)).collect();
    for pattern in &manifest.patterns {
        let spec = manifest.taken_by(pattern, pattern.glob.as_str().into(), pattern.settings.clone());
        findings.extend(judge(&rules, &spec, Basis::Pattern));
    }
    findings
}

/// Judges a topic as it would be after a change. What `spec` leaves open comes from the `live` topic, if there is one.
///
/// What no change can mend only warns: the name of an existing topic, and partitions that it already has.
pub fn enforce(
    policy: &Policy,
    environment: Option<&str>,
    spec: &TopicSpec,
    live: Option<(&Snapshot, &Topic)>,
) -> Vec<Finding> {
    let basis = live.map_or(Basis::Entry, |(snapshot, topic)| Basis::Live(snapshot, topic));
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
