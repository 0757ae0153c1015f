//! Co-partitioned topics grow together or not at all.

use std::collections::{BTreeSet, HashMap};

use retopic_model::codes::plan::BREAKS_CO_PARTITIONING;
use retopic_model::{Finding, PlanStatus, Step, TopicName, TopicPlan, TopicSpec};

use crate::draft::Draft;

/// Blocks growth that leaves a declared set unequal, and notes the partners of the rest.
pub(crate) fn judge(drafts: &mut [Draft], specs: &[TopicSpec]) {
    let mut partners = HashMap::<&TopicName, BTreeSet<&TopicName>>::new();
    for spec in specs {
        for other in &spec.settings.co_partitioned_with {
            partners.entry(&spec.name).or_default().insert(&other.value);
            partners.entry(&other.value).or_default().insert(&spec.name);
        }
    }
    let position = |drafts: &[Draft], name: &TopicName| drafts.binary_search_by(|draft| draft.plan.name.cmp(name)).ok();
    for (name, partners) in partners {
        let Some(index) =
            position(drafts, name).filter(|&index| drafts[index].topic.is_some() && !drafts[index].added.is_empty())
        else {
            continue;
        };
        let added = |name: &TopicName| position(drafts, name).map_or(0, |index| drafts[index].added.len());
        let count_after = |name: &TopicName| {
            drafts[index].planner.snapshot.topic(name).map_or(0, |topic| topic.partitions.len()) + added(name)
        };
        let wanted = count_after(name);
        let unequal = partners.iter().map(|other| (other, count_after(other))).find(|(_, count)| *count != wanted);
        let growing = partners.iter().filter(|other| added(other) > 0).map(|&other| other.clone()).collect();
        let (draft, value) = (&mut drafts[index], wanted.to_string());
        if let Some((other, count)) = unequal {
            let message = format!("it would have {wanted} partitions, and co-partitioned {other} {count}");
            draft.note_unless_accepted(
                Finding::error(BREAKS_CO_PARTITIONING, message).next("Grow them together, to the same count."),
                Some(&value),
            );
        } else if !draft.is_accepted(&BREAKS_CO_PARTITIONING, |typed| typed == value) {
            draft.plan.grows_with = growing;
        }
    }
}

/// Blocks each growth whose partner is blocked or left out. Whatever blocks topics must call this afterwards.
pub fn keep_partners_together(topics: &mut [TopicPlan]) {
    let position = |topics: &[TopicPlan], name: &TopicName| topics.binary_search_by(|topic| topic.name.cmp(name)).ok();
    let mut doubtful: Vec<usize> = (0..topics.len()).filter(|&index| !topics[index].grows_with.is_empty()).collect();
    while let Some(index) = doubtful.pop() {
        let topic = &topics[index];
        let is_out =
            |name: &&TopicName| position(topics, name).is_none_or(|other| topics[other].status == PlanStatus::Blocked);
        let count = topic.steps.iter().find_map(|step| {
            if let Step::AddPartitions { from, assignment } = step { Some(from + assignment.len()) } else { None }
        });
        let Some((count, partner)) = count.zip(topic.grows_with.iter().find(is_out)) else { continue };
        let finding = Finding::error(BREAKS_CO_PARTITIONING, format!("co-partitioned {partner} does not grow with it"))
            .on(&topic.name);
        doubtful.extend(topic.grows_with.iter().filter_map(|name| position(topics, name)));
        topics[index].block(Finding { accept: Some(format!("{BREAKS_CO_PARTITIONING}={count}")), ..finding });
    }
}
