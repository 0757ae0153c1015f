//! Deleting a topic.

use retopic_model::codes::plan::{DELETE_NOT_ALLOWED, DELETES_RECORDS, INTERNAL_TOPIC};
use retopic_model::{Finding, Topic, TopicSpec, named};

use crate::draft::Draft;

pub(crate) fn judge(draft: &mut Draft, topic: &Topic, spec: &TopicSpec) {
    draft.delete = true;
    draft.plan.after = None;
    if topic.name.is_internal() {
        return draft.note(Finding::error(INTERNAL_TOPIC, "Kafka's internal topics are never deleted").at(&spec.span));
    }
    if spec.settings.deletable == Some(false) {
        return draft.note(Finding::error(DELETE_NOT_ALLOWED, "the topic has `deletable: false`").at(&spec.span));
    }
    if !draft.planner.options.allow_delete {
        let finding = Finding::error(DELETE_NOT_ALLOWED, "`state: absent` deletes a topic only with `--allow-delete`");
        draft.note(finding.at(&spec.span));
    }
    judge_losses(draft, topic);
}

pub(crate) fn judge_losses(draft: &mut Draft, topic: &Topic) {
    let mut losses = Vec::new();
    if topic.may_hold_records() {
        let size = topic.size().filter(|size| size.0 > 0);
        losses.push(size.map_or("may hold records".into(), |size| format!("holds {size} of records")));
    }
    match draft.planner.groups_of(&topic.name) {
        None => losses.push("may have consumers".into()),
        Some(groups) if groups.iter().any(|group| group.is_live()) || (!losses.is_empty() && !groups.is_empty()) => {
            let labelled =
                groups.iter().map(|group| format!("{}{}", group.id, if group.is_live() { " (live)" } else { "" }));
            losses.push(format!("is read by {}", named("group", labelled)));
        }
        Some(_) => {}
    }
    if losses.is_empty() {
        draft.plan.assumes_empty = true;
    } else {
        // Brokers before 2.8 give topics no id.
        let id = topic.id.as_deref().unwrap_or("no-id");
        let finding = Finding::error(DELETES_RECORDS, format!("the topic {}", losses.join(" and ")));
        draft.note_unless_accepted(finding, Some(id));
    }
}
