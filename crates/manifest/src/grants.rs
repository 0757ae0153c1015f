//! Turns ACLs into `producers` and `consumers`, and names those that they cannot express.
//!
//! A manifest grants Write on one topic, or Read on one topic and one group, always from any host.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use retopic_model::codes::input;
use retopic_model::{Acl, Finding, Group, Operation, PatternType, Permission, Presence, ResourceType, TopicName};

use crate::fields::client;
use crate::reader::shortened;
use crate::shape::Scalar;
use crate::write::{Client, Drafts};

/// ACLs do not say which of a principal's groups reads which of its topics. Unless `groups` does, every pair is listed,
/// so that revoking one entry never takes a group from another topic. Past this many of both, that is too long a list.
const MAX_UNPAIRED: usize = 10;

#[derive(Default)]
struct Rights<'a> {
    writes: BTreeSet<&'a str>,
    reads: BTreeSet<&'a str>,
    groups: BTreeSet<&'a str>,
}

/// Adds the clients to `topics`, and returns the ACLs that those entries do not stand for.
pub(crate) fn add_clients<'a>(topics: &mut Drafts, acls: &'a [Acl], groups: &[Group]) -> Vec<&'a Acl> {
    let mut by_principal: BTreeMap<&str, Rights> = BTreeMap::new();
    for acl in acls.iter().filter(|acl| is_plain_grant(acl)) {
        let rights = by_principal.entry(&acl.principal).or_default();
        let is_listed = topics.get(acl.resource.as_str()).is_some_and(|topic| topic.state == Presence::Present);
        let is_group = || client::Group::parse(&acl.resource).is_ok_and(|group| *group == *acl.resource);
        match (acl.resource_type, acl.operation) {
            (ResourceType::Topic, Operation::Write) if is_listed => rights.writes.insert(&acl.resource),
            (ResourceType::Topic, Operation::Read) if is_listed => rights.reads.insert(&acl.resource),
            (ResourceType::Group, Operation::Read) if is_group() => rights.groups.insert(&acl.resource),
            _ => false,
        };
    }

    let read_by: HashMap<&str, _> = groups.iter().map(|group| (group.id.as_str(), group.topics())).collect();
    let mut expressed = HashSet::new();
    for (principal, rights) in by_principal {
        let client =
            |group: Option<&str>| Client::Granted { principal: principal.into(), group: group.map(Into::into) };
        for &name in &rights.writes {
            topics.entry(name.into()).or_default().producers.push(client(None));
            expressed.insert((principal, ResourceType::Topic, name, Operation::Write));
        }
        for (name, groups) in groups_by_topic(&rights, &read_by) {
            let consumers = &mut topics.entry(name.into()).or_default().consumers;
            consumers.extend(groups.iter().map(|group| client(Some(group))));
            consumers.extend(groups.is_empty().then(|| client(None)));
            expressed.insert((principal, ResourceType::Topic, name, Operation::Read));
            expressed.extend(groups.iter().map(|group| (principal, ResourceType::Group, *group, Operation::Read)));
        }
    }

    let is_expressed = |acl: &Acl| {
        let has = |operation| expressed.contains(&(&*acl.principal, acl.resource_type, &*acl.resource, operation));
        // Kafka grants Describe with either.
        let is_implied = || acl.operation == Operation::Describe && (has(Operation::Read) || has(Operation::Write));
        is_plain_grant(acl) && (has(acl.operation) || is_implied())
    };
    acls.iter().filter(|acl| !is_expressed(acl)).collect()
}

fn is_plain_grant(acl: &Acl) -> bool {
    (acl.permission, acl.pattern, acl.host.as_str()) == (Permission::Allow, PatternType::Literal, "*")
        && client::Principal::parse(&acl.principal).is_ok_and(|principal| principal == acl.principal)
}

fn groups_by_topic<'a>(
    rights: &Rights<'a>,
    read_by: &HashMap<&str, BTreeSet<&TopicName>>,
) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut pairs: BTreeMap<&str, Vec<&str>> = rights.reads.iter().map(|&topic| (topic, Vec::new())).collect();
    let mut unpaired = Vec::new();
    for &group in &rights.groups {
        let mut is_paired = false;
        for topic in read_by.get(group).into_iter().flatten() {
            if let Some(groups) = pairs.get_mut(topic.as_str()) {
                groups.push(group);
                is_paired = true;
            }
        }
        unpaired.extend((!is_paired).then_some(group));
    }
    if unpaired.len().min(pairs.len()) <= MAX_UNPAIRED {
        pairs.values_mut().for_each(|groups| groups.extend(&unpaired));
    }
    pairs
}

/// One warning for the ACLs that differ only in their operation.
pub(crate) fn left_out(acls: Vec<&Acl>) -> Vec<Finding> {
    let key = |acl: &Acl| Acl { operation: Operation::All, ..acl.clone() };
    let grouped =
        acls.into_iter().sorted_by_cached_key(|acl| (key(acl), acl.operation)).dedup().chunk_by(|acl| key(acl));
    let finding = |(acl, alike): (Acl, _)| {
        let operations = itertools::join(Iterator::map(alike, |acl: &Acl| acl.operation), ", ");
        let verb = if acl.permission == Permission::Allow { "Allow" } else { "Deny" };
        let prefixed = if acl.pattern == PatternType::Prefixed { "with prefix " } else { "" };
        let host = if acl.host == "*" { String::new() } else { format!(" from {}", acl.host) };
        let message =
            format!("ACL left out: {verb} {operations} on {} {prefixed}`{}`{host}", acl.resource_type, acl.resource);
        Finding::warning(input::LEFT_OUT, shortened(message)).about(acl.principal)
    };
    grouped.into_iter().map(finding).collect()
}
