//! The ACLs that a topic's producers and consumers need.

use std::collections::{BTreeSet, HashSet};

use retopic_model::codes::plan::{FIRST_ACL, LAST_ACL, UNAVAILABLE};
use retopic_model::{
    Access, Acl, Finding, Missing, Operation, PatternType, Presence, ResourceType, Snapshot, TopicSpec, few,
};

use crate::draft::Draft;

const MAY_BE_OPEN: &str = "the cluster may allow everyone where there is no ACL";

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

/// The resources that have an ACL. An open cluster lets everyone use all others.
struct Guarded<'a>(HashSet<(ResourceType, PatternType, &'a str)>);

impl<'a> Guarded<'a> {
    fn by(acls: impl Iterator<Item = &'a Acl>) -> Self {
        Self(acls.map(|acl| (acl.resource_type, acl.pattern, acl.resource.as_str())).collect())
    }

    fn covers(&self, acl: &Acl) -> bool {
        let has = |pattern, name| self.0.contains(&(acl.resource_type, pattern, name));
        let mut prefixes = (1..=acl.resource.len()).filter_map(|end| acl.resource.get(..end));
        has(PatternType::Literal, &acl.resource)
            || has(PatternType::Literal, "*")
            || prefixes.any(|prefix| has(PatternType::Prefixed, prefix))
    }
}

/// The cluster's ACLs, indexed so that a manifest of any size is judged in one pass.
pub(crate) struct AclIndex<'a> {
    existing: HashSet<&'a Acl>,
    /// What entries revoke and none wants, selected or not. Two topics often share a group.
    unwanted: HashSet<Acl>,
    /// Now, and once the unwanted ACLs are gone. `None` unless the cluster may be open.
    guarded: Option<(Guarded<'a>, Guarded<'a>)>,
}

impl<'a> AclIndex<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, specs: &[TopicSpec]) -> Self {
        let stated = |spec, wanted| declared(spec).filter(move |(_, state)| *state == wanted).map(|(acl, _)| acl);
        let mut unwanted: HashSet<_> = specs.iter().flat_map(|spec| stated(spec, Presence::Absent)).collect();
        let present = specs.iter().filter(|spec| spec.state == Presence::Present);
        for needed in present.flat_map(|spec| stated(spec, Presence::Present)) {
            unwanted.remove(&needed);
        }
        let guarded =
            snapshot.access.as_ref().filter(|access| access.open_without_acls).map(|Access { acls, .. }| {
                (Guarded::by(acls.iter()), Guarded::by(acls.iter().filter(|acl| !unwanted.contains(acl))))
            });
        Self { existing: snapshot.access.iter().flat_map(|access| &access.acls).collect(), unwanted, guarded }
    }

    pub(crate) fn exists(&self, acl: &Acl) -> bool {
        self.existing.contains(acl)
    }

    pub(crate) fn converge(&self, draft: &mut Draft, spec: &TopicSpec) {
        let (mut grant, mut revoke) = (BTreeSet::new(), BTreeSet::new());
        for (acl, state) in declared(spec) {
            if !require_readable(draft) {
                return;
            }
            match (state, self.exists(&acl)) {
                (Presence::Present, false) if spec.state == Presence::Present => grant.insert(acl),
                (Presence::Absent, true) if self.unwanted.contains(&acl) => revoke.insert(acl),
                _ => false,
            };
        }
        draft.grant = grant.into_iter().collect();
        draft.revoke = revoke.into_iter().collect();
        self.judge_grants(draft);
        self.judge_revocations(draft);
    }

    pub(crate) fn judge_grants(&self, draft: &mut Draft) {
        let Some((now, _)) = &self.guarded else { return };
        let unguarded = draft.grant.iter().filter(|acl| !now.covers(acl));
        let resources: BTreeSet<_> =
            unguarded.map(|acl| format!("{} {}", acl.resource_type.to_string().to_lowercase(), acl.resource)).collect();
        if !resources.is_empty() {
            let resources = few(resources);
            let message = format!(
                "{MAY_BE_OPEN}, so the first one on {resources} locks out all other clients, and retopic too unless it \
                 is a super user"
            );
            let finding =
                Finding::error(FIRST_ACL, message).next("List every client that needs access, then accept this.");
            draft.note_unless_accepted(finding, None);
        }
    }

    /// A group that loses its last ACL is only as open as any unused name.
    fn judge_revocations(&self, draft: &mut Draft) {
        let Some((_, afterwards)) = &self.guarded else { return };
        let on_topic = |acl: &&Acl| acl.resource_type == ResourceType::Topic;
        let opens = draft.revoke.iter().filter(on_topic).any(|acl| !afterwards.covers(acl));
        if opens && draft.topic.is_some() && !draft.delete && !draft.grant.iter().any(|acl| on_topic(&acl)) {
            let message = format!("{MAY_BE_OPEN}, so revoking the topic's last one lets every client in");
            let next = "Grant the topic to another client first, or accept this.";
            draft.note_unless_accepted(Finding::error(LAST_ACL, message).next(next), None);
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
