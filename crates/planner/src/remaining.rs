//! How much of a step is left to do. Saved plans and the executor both ask this.

use retopic_model::{Acl, ConfigChange, Move, Replicas, Standing, Step, Topic, config};

/// The part of a step whose result does not hold yet, or how the topic differs from what the step expects.
pub fn remaining(step: &Step, topic: Option<&Topic>, exists: &dyn Fn(&Acl) -> bool) -> Result<Option<Step>, String> {
    let rest = match (step, topic) {
        (Step::Grant { acls }, _) => Step::Grant { acls: acls.iter().filter(|acl| !exists(acl)).cloned().collect() },
        (Step::Revoke { acls }, _) => Step::Revoke { acls: acls.iter().filter(|acl| exists(acl)).cloned().collect() },
        (Step::Create { .. }, None) | (Step::Delete, Some(_)) => step.clone(),
        // Only the journal knows what there is to cancel or to seed.
        (Step::Delete, None) | (Step::Cancel { .. } | Step::SeedOffsets(_), _) => return Ok(None),
        (_, None) => return Err("the topic was deleted".into()),
        (Step::Create { assignment, .. }, Some(topic)) => {
            let is_ours = topic.partitions.iter().map(|each| &each.replicas).eq(assignment);
            return if is_ours { Ok(None) } else { Err("somebody else created the topic".into()) };
        }
        (Step::AddPartitions { from, assignment }, Some(topic)) => match topic.partitions.len() {
            count if count == *from => step.clone(),
            count if count.checked_sub(assignment.len()) == Some(*from) => return Ok(None),
            count => return Err(format!("it has {count} partitions, where the plan expects {from}")),
        },
        (Step::SetConfig { changes }, Some(topic)) => {
            let rest = changes.iter().filter_map(|change| config_left(change, topic).transpose());
            Step::SetConfig { changes: rest.collect::<Result<_, _>>()? }
        }
        (Step::Reassign { moves, .. }, Some(topic)) => Step::reassign(
            moves.iter().filter_map(|each| move_left(each, topic).transpose()).collect::<Result<_, _>>()?,
        ),
    };
    Ok(match &rest {
        Step::Grant { acls } | Step::Revoke { acls } if acls.is_empty() => None,
        Step::SetConfig { changes } if changes.is_empty() => None,
        Step::Reassign { moves, .. } if moves.is_empty() => None,
        _ => Some(rest),
    })
}

fn config_left(change: &ConfigChange, topic: &Topic) -> Result<Option<ConfigChange>, String> {
    match change.standing(&topic.config) {
        Standing::Done => Ok(None),
        Standing::Due => Ok(Some(change.clone())),
        Standing::Changed => {
            let show =
                |value: Option<&String>| value.map_or("not set".into(), |value| config::readable(&change.key, value));
            let now = topic.config.get(&change.key).and_then(Option::as_ref);
            Err(format!("`{}` is {}, where the plan expects {}", change.key, show(now), show(change.from.as_ref())))
        }
    }
}

fn move_left(planned: &Move, topic: &Topic) -> Result<Option<Move>, String> {
    let id = planned.partition;
    let partition = topic.partition(id).ok_or_else(|| format!("there is no partition {id}"))?;
    let now = partition.target();
    if now == planned.to {
        let unelected = planned.elect && partition.leader != planned.to.first().copied();
        Ok(unelected.then(|| Move::of(partition, now)))
    } else if now == planned.from {
        Ok(Some(Move { size_bytes: partition.size_bytes, ..planned.clone() }))
    } else {
        Err(misplaced(planned, &now))
    }
}

/// Says that a partition is not where a move expects it.
pub fn misplaced(planned: &Move, now: &Replicas) -> String {
    let list = |brokers: &Replicas| itertools::join(brokers, ",");
    format!("partition {} is on [{}], where the plan expects [{}]", planned.partition, list(now), list(&planned.from))
}
