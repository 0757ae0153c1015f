//! The ACLs of a cutover.

use itertools::Itertools;
use retopic_model::codes::repartition::NOT_FENCED;
use retopic_model::{Acl, Finding, Missing, Operation, PatternType, Permission, ResourceType, Snapshot, TopicName};

/// The ACL that keeps producers off the source, unless it is there already, or why there can be none.
pub(super) fn fence(snapshot: &Snapshot, source: &TopicName) -> Result<Option<Acl>, Finding> {
    let Some(access) = &snapshot.access else {
        return Err(unfenced(source, snapshot.gap(&Missing::Acls).map_or("ACLs cannot be read", |gap| &gap.reason)));
    };
    if access.open_without_acls && !access.acls.iter().any(|acl| acl.covers(ResourceType::Topic, source)) {
        return Err(unfenced(source, "it has no ACL, and its first one may lock out its consumers too"));
    }
    Ok(Some(deny_writes(source)).filter(|fence| !access.acls.contains(fence)))
}

pub(super) fn unfenced(topic: &TopicName, why: &str) -> Finding {
    Finding::warning(NOT_FENCED, format!("no ACL was set to keep producers off `{topic}`: {why}")).on(topic)
}

pub(super) fn deny_writes(topic: &TopicName) -> Acl {
    Acl { permission: Permission::Deny, ..Acl::allow("User:*", Operation::Write, ResourceType::Topic, topic) }
}

/// What gives everybody the same rights on the target as on the source. A fence stays behind, whoever set it.
pub(super) fn for_target(acls: &[Acl], source: &TopicName, target: &TopicName) -> Vec<Acl> {
    let fence = deny_writes(source);
    let only_on_source = acls.iter().filter(|&acl| {
        acl.covers(ResourceType::Topic, source) && !acl.covers(ResourceType::Topic, target) && *acl != fence
    });
    let moved =
        only_on_source.map(|acl| Acl { resource: target.to_string(), pattern: PatternType::Literal, ..acl.clone() });
    moved.filter(|acl| !acls.contains(acl)).sorted().dedup().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_that_somebody_else_set_does_not_close_the_target() {
        let writes = |topic| Acl::allow("User:app", Operation::Write, ResourceType::Topic, topic);
        let (source, target) = ("old".into(), "new".into());
        assert_eq!(for_target(&[writes("old"), deny_writes(&source)], &source, &target), [writes("new")]);
    }
}
