//! No skipped records on new partitions.

use retopic_model::codes::plan::UNSEEDED_GROUPS;
use retopic_model::{Finding, Group, GroupId, GroupKind, Seeding, TopicName, named};

use crate::Planner;
use crate::draft::Draft;

pub(crate) fn judge(draft: &mut Draft, from: usize, to: usize) {
    let (planner, name, value) = (draft.planner, draft.plan.name.clone(), to.to_string());
    let groups = planner.groups_of(&name).unwrap_or_default();
    let (live, idle): (Vec<&Group>, Vec<&Group>) =
        groups.into_iter().filter(|group| group.kind == GroupKind::Share).partition(|group| group.is_live());
    let message = |groups: &[&Group]| {
        let groups = named("share group", groups.iter().map(|group| &group.id));
        format!("{groups} may skip the first records of the new partitions, and cannot be given offsets for them")
    };
    if !live.is_empty() {
        let finding = Finding::error(UNSEEDED_GROUPS, message(&live))
            .next("Set its `share.auto.offset.reset` to `earliest`, then accept this.");
        draft.note_unless_accepted(finding, Some(&value));
    }
    if !idle.is_empty() {
        draft.note(Finding::warning(UNSEEDED_GROUPS, message(&idle)));
    }
    draft.seeding = of(planner, &name, from, to, draft.is_accepted(&UNSEEDED_GROUPS, |typed| typed == value));
}

/// `None` where there is no group to seed. Consent is kept even so: a group may still show before the growth.
fn of(planner: &Planner, topic: &TopicName, from: usize, to: usize, best_effort: bool) -> Option<Seeding> {
    let groups = planner.groups_of(topic).unwrap_or_default();
    let ids = |is_live: bool| -> Vec<_> {
        let picked = groups.iter().filter(|group| group.kind != GroupKind::Share && group.is_live() == is_live);
        picked.map(|group| group.id.clone()).collect()
    };
    let (live, idle) = (ids(true), ids(false));
    (best_effort || !live.is_empty() || !idle.is_empty()).then_some(Seeding { from, to, live, idle, best_effort })
}

/// Blocks a growth whose live `groups` cannot be seeded.
pub fn unseeded(seeding: &Seeding, groups: &[GroupId], reason: &str) -> Finding {
    let message =
        format!("live {} could skip the first records of the new partitions: {reason}", named("group", groups));
    Finding { accept: Some(format!("{UNSEEDED_GROUPS}={}", seeding.to)), ..Finding::error(UNSEEDED_GROUPS, message) }
}
