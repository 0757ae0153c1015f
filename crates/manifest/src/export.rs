//! A manifest from a live cluster. Planning it against that cluster changes nothing.

use retopic_model::codes::input;
use retopic_model::{
    Finding, Missing, PatternType, ResourceType, Selection, Snapshot, Topic, TopicName, WriteKind, config,
};

use crate::fields::config::is_key;
use crate::grants;
use crate::write::{self, Draft, Drafts, Written};

/// Writes each selected topic's shape, overrides and ACLs. Kafka's internal topics and those in `skip` are passed over.
pub fn export(snapshot: &Snapshot, selection: &Selection, skip: &[TopicName]) -> Written {
    let is_wanted = |name: &TopicName| selection.includes(name) && !name.is_internal() && !skip.contains(name);
    let mut findings = Vec::new();
    let mut topics = Drafts::new();
    for topic in snapshot.topics.iter().filter(|topic| is_wanted(&topic.name)) {
        let mut leave_out = |message: String| findings.push(Finding::warning(input::LEFT_OUT, message).on(&topic.name));
        if let Some(flaw) = topic.name.flaw() {
            leave_out(format!("topic left out: {flaw}"));
            continue;
        }
        if let Some(gap) = snapshot.gap(&Missing::TopicConfig(topic.name.clone())) {
            leave_out(format!("`config` left out: {}", gap.reason));
        }
        topics.insert(topic.name.clone(), draft(topic, leave_out));
    }

    if let Some(access) = &snapshot.access {
        let mut rest = grants::add_clients(&mut topics, &access.acls, snapshot.groups.as_deref().unwrap_or_default());
        // Who exports some topics is not told about the rest of the cluster.
        rest.retain(|acl| match (acl.resource_type, acl.pattern) {
            (ResourceType::Topic, PatternType::Literal) if acl.resource != "*" => {
                is_wanted(&acl.resource.as_str().into())
            }
            (ResourceType::Topic, _) => true,
            _ => selection.0.is_empty(),
        });
        findings.extend(grants::left_out(rest));
    } else if let Some(gap) = snapshot.gap(&Missing::Acls)
        && snapshot.gap(&Missing::Write(WriteKind::AlterAcls)).is_none()
    {
        findings.push(Finding::warning(input::LEFT_OUT, format!("ACLs left out: {}", gap.reason)));
    }
    Written { text: write::manifest(Some(&snapshot.cluster_id), topics), findings }
}

fn draft(topic: &Topic, mut leave_out: impl FnMut(String)) -> Draft {
    let mut draft = Draft { partitions: Some(topic.partitions.len()).filter(|count| *count > 0), ..Draft::default() };
    match topic.factors() {
        (low, high) if low == high => draft.factor = Some(low).filter(|factor| *factor > 0),
        (low, high) => {
            leave_out(format!("`replicationFactor` left out: partitions have from {low} to {high} replicas"))
        }
    }
    for (key, value) in topic.config.iter().filter(|(key, _)| !config::is_throttle(key)) {
        let Some(value) = value else {
            leave_out(format!("`{key}` left out: the broker hides its value"));
            continue;
        };
        let is_plain_key =
            is_key(key) && (config::known(key).is_some() || config::known(&key.to_lowercase()).is_none());
        match config::parse(key, value) {
            Ok(parsed) if is_plain_key && config::same(key, &parsed, value) => {
                draft.config.insert(key.clone(), Some(parsed));
            }
            _ => leave_out(format!("`{key}` left out: a manifest cannot state its value")),
        }
    }
    draft
}
