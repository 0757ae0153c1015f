//! The ACLs that a topic's producers and consumers need.

use std::collections::{BTreeSet, HashSet};

use retopic_model::codes::plan::{FIRST_ACL, UNAVAILABLE};
use retopic_model::{Acl, Finding, Missing, Operation, PatternType, Presence, ResourceType, Snapshot, TopicSpec, few};

use crate::draft::Draft;

/// Every ACL that the spec speaks of, and whether it should exist.
pub(crate) fn declared(spec: &TopicSpec) -> impl Iterator<Item = (Acl, Presence)> {
    let producers = spec.settings.producers.iter().map(|client| (client, Operation::Write));
    let consumers = spec.settings.consumers.iter().map(|client| (client, Operation::Read));
    producers.chain(consumers).flat_map(move |(client, operation)| {
        let resources =
            [(ResourceType::Topic, Some(spec.name.as_str())), (ResourceType::Group, client.group.as_deref())];
        resources.into_iter().filter_map(move |(kind, name)| {
            Some((Acl::allow(client.principal.as_deref()?, operation, kind, name?), client.state))
        })
    })
}

/// The cluster's ACLs, indexed so that a manifest of any size is judged in one pass.
pub(crate) struct AclIndex<'a> {
    existing: HashSet<&'a Acl>,
    literal: HashSet<(ResourceType, &'a str)>,
    prefixed: HashSet<(ResourceType, &'a str)>,
    /// What any entry of the manifest wants, selected or not. Two topics often share a group.
    needed: HashSet<Acl>,
}

impl<'a> AclIndex<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, specs: &[TopicSpec]) -> Self {
        let acls = || snapshot.access.iter().flat_map(|access| &access.acls);
        let resources = |pattern| {
            acls().filter(|acl| acl.pattern == pattern).map(|acl| (acl.resource_type, acl.resource.as_str())).collect()
        };
        let present = specs.iter().filter(|spec| spec.state == Presence::Present).flat_map(declared);
        Self {
            existing: acls().collect(),
            literal: resources(PatternType::Literal),
            prefixed: resources(PatternType::Prefixed),
            needed: present.filter(|(_, state)| *state == Presence::Present).map(|(acl, _)| acl).collect(),
        }
    }

    pub(crate) fn exists(&self, acl: &Acl) -> bool {
        self.existing.contains(acl)
    }

    fn guards(&self, kind: ResourceType, name: &str) -> bool {
        self.literal.contains(&(kind, name))
            || self.literal.contains(&(kind, "*"))
            || (1..=name.len()).filter_map(|end| name.get(..end)).any(|prefix| self.prefixed.contains(&(kind, prefix)))
    }

    pub(crate) fn converge(&self, draft: &mut Draft, spec: &TopicSpec) {
        let (mut grant, mut revoke) = (BTreeSet::new(), BTreeSet::new());
        for (acl, state) in declared(spec) {
            if !require_readable(draft) {
                return;
            }
            match (state, self.exists(&acl)) {
                (Presence::Present, false) if spec.state == Presence::Present => grant.insert(acl),
                (Presence::Absent, true) if !self.needed.contains(&acl) => revoke.insert(acl),
                _ => false,
            };
        }
        draft.grant = grant.into_iter().collect();
        draft.revoke = revoke.into_iter().collect();
        self.judge(draft);
    }

    pub(crate) fn judge(&self, draft: &mut Draft) {
        if !draft.planner.snapshot.access.as_ref().is_some_and(|access| access.open_without_acls) {
            return;
        }
        let unguarded = draft.grant.iter().filter(|acl| !self.guards(acl.resource_type, &acl.resource));
        let resources: BTreeSet<_> =
            unguarded.map(|acl| format!("{} {}", acl.resource_type.to_string().to_lowercase(), acl.resource)).collect();
        if !resources.is_empty() {
            let message = format!(
                "the cluster may allow everyone where there is no ACL, so the first one on {} locks out all other \
                 clients, and retopic too unless it is a super user",
                few(resources)
            );
            let finding =
                Finding::error(FIRST_ACL, message).next("List every client that needs access, then accept this.");
            draft.note_unless_accepted(finding, None);
        }
    }
}

/// Blocks the draft where the cluster's ACLs are unknown.
pub(crate) fn require_readable(draft: &mut Draft) -> bool {
    let readable = draft.planner.snapshot.access.is_some();
    if !readable {
        let reason = draft.planner.gap(&Missing::Acls).unwrap_or("the snapshot has none");
        draft.note(Finding::error(UNAVAILABLE, format!("ACLs cannot be read: {reason}")));
    }
    readable
}
