//! The plan that undoes earlier runs. It passes every rule, and never deletes or shrinks a topic.

use std::collections::{BTreeMap, HashSet};

use retopic_model::codes::plan::CANNOT_UNDO;
use retopic_model::{
    Acl, ConfigChange, Finding, Move, Operation, Partition, PartitionId, Plan, ResourceType, Snapshot, Standing, Step,
    Topic, TopicId, TopicName, TopicPlan, named,
};
use serde::{Deserialize, Serialize};

use super::moves::take_moves;
use crate::draft::Draft;
use crate::placement::{self, Demand};
use crate::rules::acls::{self, AclIndex};
use crate::rules::configs;
use crate::{Planner, replay};

/// What a run set out to do to one topic. The cluster shows how far it got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TopicHistory {
    pub name: TopicName,
    pub topic_id: Option<TopicId>,
    pub steps: Vec<Step>,
}

impl Planner<'_> {
    /// `history` runs from the oldest to the newest.
    pub fn rollback(self, history: &[TopicHistory]) -> Plan {
        let mut by_topic = BTreeMap::<&TopicName, Vec<&TopicHistory>>::new();
        for entry in history.iter().filter(|entry| self.options.selection.includes(&entry.name)) {
            by_topic.entry(&entry.name).or_default().push(entry);
        }
        let acls = AclIndex::new(&self.snapshot, &[]);
        let mut drafts: Vec<_> = by_topic.iter().map(|(name, entries)| self.undo(name, entries, &acls)).collect();
        self.give_added_partitions_the_old_factor(&mut drafts, &by_topic);
        for draft in &mut drafts {
            if let Some(topic) = draft.topic {
                let moves = std::mem::take(&mut draft.moves);
                configs::judge(draft, topic);
                take_moves(draft, topic, moves);
            }
        }
        keep_group_rights_in_use(&mut drafts, &self.snapshot);
        let mut topics: Vec<TopicPlan> = drafts.into_iter().map(Draft::into_plan).collect();
        self.vet(&mut topics);
        self.finish(topics, Vec::new())
    }

    fn undo<'a>(&'a self, name: &TopicName, entries: &[&TopicHistory], acls: &AclIndex) -> Draft<'a> {
        let mut draft = Draft::new(self, name, &[]);
        let steps: Vec<&Step> = entries.iter().flat_map(|entry| &entry.steps).collect();
        undo_acls(&mut draft, &steps, acls);
        let is_same =
            |topic: &&Topic| entries.iter().all(|entry| entry.topic_id.is_none() || entry.topic_id == topic.id);
        let created = steps.iter().any(|step| matches!(step, Step::Create { .. }));
        match draft.topic.filter(is_same) {
            None if created && draft.topic.is_none() => {}
            None => leave(&mut draft, "the topic was deleted, and its records cannot be brought back".into()),
            Some(_) if created => leave(&mut draft, "the topic was created, and a rollback never deletes one".into()),
            Some(topic) => {
                undo_configs(&mut draft, topic, &steps);
                undo_moves(&mut draft, topic, &steps);
                if let Some(from) = grown_from(&steps).filter(|&from| topic.partitions.len() > from) {
                    let now = topic.partitions.len();
                    leave(&mut draft, format!("the topic keeps {now} partitions: Kafka cannot go back to {from}"));
                }
            }
        }
        draft
    }

    /// Only the placer knows which replica of a partition that had no earlier layout is best dropped or added.
    fn give_added_partitions_the_old_factor(
        &self,
        drafts: &mut [Draft],
        history: &BTreeMap<&TopicName, Vec<&TopicHistory>>,
    ) {
        let mut demands = Vec::new();
        let mut undone = None;
        for (index, (draft, entries)) in drafts.iter().zip(history.values()).enumerate() {
            let steps: Vec<&Step> = entries.iter().flat_map(|entry| &entry.steps).collect();
            let (Some(topic), Some(from)) = (draft.topic, grown_from(&steps)) else { continue };
            let first_move = steps.iter().flat_map(|step| step.moves()).next();
            let Some(factor) = first_move.map(|each| each.from.len()).filter(|_| topic.partitions.len() > from) else {
                continue;
            };
            let Some(moved_back) = undone.get_or_insert_with(|| (*self.snapshot).clone()).topic_mut(&topic.name) else {
                continue;
            };
            replay::finish_moves(moved_back, draft.moves.iter().cloned());
            demands.push((
                index,
                from,
                Demand { topic: topic.name.clone(), partitions: topic.partitions.len(), factor },
            ));
        }
        let Some(undone) = undone else { return };
        let (places, demands): (Vec<_>, Vec<_>) =
            demands.into_iter().map(|(index, from, demand)| ((index, from), demand)).unzip();
        for ((index, from), placed) in places.into_iter().zip(placement::place(&undone, &self.options.limits, &demands))
        {
            match placed {
                Ok(placed) => drafts[index]
                    .moves
                    .extend(placed.moves.into_iter().filter(|each| each.partition.0 as usize >= from)),
                Err(finding) => drafts[index].note(finding),
            }
        }
    }
}

fn leave(draft: &mut Draft, message: String) {
    draft.note(Finding::warning(CANNOT_UNDO, message));
}

fn grown_from(steps: &[&Step]) -> Option<usize> {
    steps.iter().find_map(|step| if let Step::AddPartitions { from, .. } = step { Some(*from) } else { None })
}

fn undo_configs(draft: &mut Draft, topic: &Topic, steps: &[&Step]) {
    let mut by_key = BTreeMap::<&str, Vec<&ConfigChange>>::new();
    for step in steps {
        if let Step::SetConfig { changes } = step {
            changes.iter().for_each(|change| by_key.entry(&change.key).or_default().push(change));
        }
    }
    for (key, changes) in by_key {
        let back =
            |made: &&ConfigChange| ConfigChange { key: key.into(), from: made.to.clone(), to: changes[0].from.clone() };
        match changes
            .iter()
            .map(back)
            .map(|change| (change.standing(&topic.config), change))
            .find(|(standing, _)| *standing != Standing::Changed)
        {
            Some((Standing::Due, change)) => draft.config.push(change),
            Some(_) => {}
            None => leave(draft, format!("`{key}` has been changed since, and is left as it is")),
        }
    }
}

fn undo_moves(draft: &mut Draft, topic: &Topic, steps: &[&Step]) {
    let mut by_partition = BTreeMap::<PartitionId, Vec<&Move>>::new();
    for each in steps.iter().flat_map(|step| step.moves()) {
        by_partition.entry(each.partition).or_default().push(each);
    }
    let mut changed_since = Vec::new();
    for (id, made) in by_partition {
        let (original, now) = (&made[0].from, topic.partition(id).map(Partition::target));
        match topic.partition(id) {
            _ if now.as_ref() == Some(original) => {}
            Some(partition) if made.iter().any(|each| Some(&each.to) == now.as_ref()) => {
                draft.moves.push(Move::of(partition, original.clone()));
            }
            _ => changed_since.push(id),
        }
    }
    if !changed_since.is_empty() {
        leave(draft, format!("moved by somebody since, and left there: {}", named("partition", changed_since)));
    }
}

fn undo_acls(draft: &mut Draft, steps: &[&Step], index: &AclIndex) {
    let mut existed = BTreeMap::<&Acl, bool>::new();
    for step in steps {
        if let Step::Grant { acls } | Step::Revoke { acls } = step {
            for acl in acls {
                existed.entry(acl).or_insert(matches!(step, Step::Revoke { .. }));
            }
        }
    }
    if existed.is_empty() || !acls::require_readable(draft) {
        return;
    }
    for (acl, existed) in existed.into_iter().filter(|(acl, existed)| index.exists(acl) != *existed) {
        if existed { &mut draft.grant } else { &mut draft.revoke }.push(acl.clone());
    }
    // Revocations are not judged: undoing a first ACL is meant to open its resource again.
    index.judge_grants(draft);
}

/// A group's ACL serves every topic that its principal reads, and nothing says which those are. So it goes only with
/// the principal's last topic.
fn keep_group_rights_in_use(drafts: &mut [Draft], snapshot: &Snapshot) {
    let revoked: HashSet<&Acl> =
        drafts.iter().filter(|draft| !draft.is_blocked()).flat_map(|draft| &draft.revoke).collect();
    let reads_a_topic = |acl: &&Acl| {
        (acl.resource_type, acl.operation) == (ResourceType::Topic, Operation::Read) && !revoked.contains(acl)
    };
    let readers: HashSet<&String> = snapshot
        .access
        .iter()
        .flat_map(|access| &access.acls)
        .filter(reads_a_topic)
        .map(|acl| &acl.principal)
        .collect();
    for draft in drafts {
        let in_use = draft
            .revoke
            .extract_if(.., |acl| acl.resource_type == ResourceType::Group && readers.contains(&acl.principal));
        for acl in in_use.collect::<Vec<_>>() {
            leave(draft, format!("\"{acl}\" stays, since that principal still reads other topics"));
        }
    }
}
