//! Whether a group has come through a growth.

use std::collections::HashSet;

use retopic_model::codes::keys::{MAY_SKIP, OLD_BACKLOG, PARTITIONS_NOT_TAKEN};
use retopic_model::{Finding, Group, GroupKind, GroupUptake, Skipped, named};

use super::boundary::Boundary;
use super::scan::Tally;
use crate::extent::{Extent, partition_at, span};
use crate::subject::Subject;

pub(super) fn of(subject: &Subject, group: &Group, boundary: &Boundary, read: (&[Extent], &[Tally])) -> GroupUptake {
    let (extents, tallies) = read;
    let commits = subject.commits(group);
    let new = boundary.growth.from..boundary.growth.to;
    let assigned =
        group.members.iter().flat_map(|member| &member.assignment).filter(|at| at.topic == subject.topic.name);
    let assigned: HashSet<_> = assigned.map(|at| at.partition).collect();
    let unassigned = new.clone().map(partition_at).filter(|partition| group.is_live() && !assigned.contains(partition));

    // Kafka keeps a share group's offsets elsewhere.
    let has_commits = group.kind != GroupKind::Share;
    let written = new.filter(|&index| !extents[index].committed.is_empty());
    let uncommitted: Vec<_> =
        written.clone().filter(|&index| has_commits && commits[index].is_none()).map(partition_at).collect();
    let skipped = if !uncommitted.is_empty() {
        Skipped::AtRisk
    } else if boundary.seeded.contains(&group.id) || written.clone().all(|index| commits[index] == Some(0)) {
        Skipped::Nothing
    } else {
        Skipped::Unknown
    };
    let backlogs = (0..boundary.growth.from).map(|index| match tallies[index].last_old_offset {
        // A partition without a commit must not hide the backlog of the others.
        Some(last) => commits[index]
            .or(has_commits.then_some(0))
            .map(|commit| span(&(commit.max(extents[index].committed.start)..last + 1))),
        None => Some(0),
    });
    GroupUptake {
        id: group.id.clone(),
        members: group.members.len(),
        unassigned: unassigned.collect(),
        uncommitted,
        skipped,
        old_backlog: backlogs.sum(),
    }
}

pub(super) fn findings(uptake: &GroupUptake) -> impl Iterator<Item = Finding> {
    let not_taken = (!uptake.unassigned.is_empty()).then(|| {
        Finding::warning(
            PARTITIONS_NOT_TAKEN,
            format!("no member is assigned {}", named("partition", &uptake.unassigned)),
        )
        .next("Members notice new partitions within `metadata.max.age.ms`, 5 min by default, or on a restart.")
    });
    let skip = match uptake.skipped {
        Skipped::Nothing => None,
        Skipped::AtRisk => Some(
            Finding::error(MAY_SKIP, format!("it has no commit on {}", named("partition", &uptake.uncommitted))).next(
                "With `auto.offset.reset=latest` it skips the records there. Stop it, and set those offsets to 0.",
            ),
        ),
        Skipped::Unknown => Some(
            Finding::info(MAY_SKIP, "where it began on the new partitions is not recorded")
                .next("With `auto.offset.reset=latest` it skipped what was written before it took them."),
        ),
    };
    let backlog = uptake.old_backlog.filter(|&offsets| offsets > 0).map(|offsets| {
        let message = format!("{offsets} offsets from before the growth are unread, and moved keys can overtake them");
        Finding::warning(OLD_BACKLOG, message)
    });
    [not_taken, skip, backlog].into_iter().flatten().map(|finding| finding.about(uptake.id.as_str()))
}
