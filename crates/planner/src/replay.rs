//! What a step does to a snapshot.

use retopic_model::{
    Move, Partition, PartitionId, Plan, Replicas, Size, Snapshot, Step, Topic, TopicName, TopicPlan, without,
};

/// The cluster after every step of the plan.
pub fn replay(snapshot: &Snapshot, plan: &Plan) -> Snapshot {
    let mut after = snapshot.clone();
    after.topics.retain(|topic| plan.topics.binary_search_by(|planned| planned.name.cmp(&topic.name)).is_err());
    for planned in &plan.topics {
        after.topics.extend(topic_after(snapshot, planned));
        let Some(access) = &mut after.access else { continue };
        for step in &planned.steps {
            match step {
                Step::Grant { acls } => access.acls.extend_from_slice(acls),
                Step::Revoke { acls } => access.acls.retain(|acl| !acls.contains(acl)),
                _ => {}
            }
        }
    }
    after.sort();
    after
}

pub(crate) fn topic_after(snapshot: &Snapshot, plan: &TopicPlan) -> Option<Topic> {
    let mut topic = snapshot.topic(&plan.name).cloned();
    for each in &plan.steps {
        step(&mut topic, &plan.name, each);
    }
    topic
}

pub(crate) fn step(topic: &mut Option<Topic>, name: &TopicName, step: &Step) {
    match (step, topic.as_mut()) {
        (Step::Create { assignment, config }, _) => {
            let mut created = Topic::new(name.clone(), Vec::new());
            add_partitions(&mut created, assignment);
            created.config = config.iter().map(|(key, value)| (key.clone(), Some(value.clone()))).collect();
            *topic = Some(created);
        }
        (Step::Delete, _) => *topic = None,
        (Step::SetConfig { changes }, Some(topic)) => {
            for change in changes {
                set_override(topic, &change.key, change.to.as_deref());
            }
        }
        (Step::Reassign { moves, .. }, Some(topic)) => finish_moves(topic, moves.iter().cloned()),
        (Step::Cancel { moves }, Some(topic)) => finish_moves(topic, moves.iter().map(Move::reversed)),
        (Step::AddPartitions { assignment, .. }, Some(topic)) => add_partitions(topic, assignment),
        (Step::SeedOffsets(_) | Step::Grant { .. } | Step::Revoke { .. }, _) | (_, None) => {}
    }
}

pub(crate) fn set_override(topic: &mut Topic, key: &str, value: Option<&str>) {
    match value {
        Some(value) => topic.config.insert(key.into(), Some(value.into())),
        None => topic.config.remove(key),
    };
}

pub(crate) fn finish_moves(topic: &mut Topic, moves: impl Iterator<Item = Move>) {
    for each in moves {
        if let Some(partition) = topic.partition_mut(each.partition) {
            finish_move(partition, &each);
        }
    }
}

pub(crate) fn finish_move(partition: &mut Partition, done: &Move) {
    partition.isr = without(&done.to, &partition.out_of_sync());
    partition.offline.retain(|broker| done.to.contains(broker));
    partition.replicas = done.to.clone();
    partition.reassignment = None;
    if done.elect || partition.leader.is_some_and(|leader| !done.to.contains(&leader)) {
        partition.leader = partition.isr.first().copied();
    }
}

fn add_partitions(topic: &mut Topic, assignment: &[Replicas]) {
    let ids = (topic.partitions.len() as i32..).map(PartitionId);
    topic.partitions.extend(
        ids.zip(assignment)
            .map(|(id, replicas)| Partition { size_bytes: Some(Size(0)), ..Partition::in_sync(id, replicas.clone()) }),
    );
}
