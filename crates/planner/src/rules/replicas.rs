//! What stops any change to a topic's partitions or replicas.

use std::collections::BTreeSet;

use retopic_model::codes::plan::{MIXED_REPLICATION, MOVE_IN_PROGRESS, NO_LEADER, UNHEALTHY_REPLICAS};
use retopic_model::{BrokerId, Finding, Topic, few, named, without};

use crate::draft::Draft;

pub(crate) fn require_steady(draft: &mut Draft, topic: &Topic) {
    let moving: Vec<_> =
        topic.partitions.iter().filter(|each| each.reassignment.is_some()).map(|each| each.id).collect();
    if !moving.is_empty() {
        let message = format!("somebody else is moving {}", named("partition", moving));
        draft.note(Finding::error(MOVE_IN_PROGRESS, message).next("Wait for that move to finish, then plan again."));
    }
    require_health(draft, topic);
    let (lowest, highest) = topic.factors();
    if lowest != highest && !draft.planner.unfinished.half_changed.contains(&topic.name) {
        let fewest = topic.partitions.iter().filter(|each| each.target().len() == lowest).map(|each| each.id);
        let message = format!("factors run from {lowest} ({}) to {highest}", named("partition", fewest));
        let finding = Finding::error(MIXED_REPLICATION, message)
            .next("Find out whether somebody left a change half done, and accept this to go ahead.");
        draft.note_unless_accepted(finding, None);
    }
}

fn require_health(draft: &mut Draft, topic: &Topic) {
    let planner = draft.planner;
    let (mut partitions, mut offline, mut lagging) = (Vec::new(), BTreeSet::<BrokerId>::new(), BTreeSet::new());
    for partition in &topic.partitions {
        let behind = without(&partition.out_of_sync(), &planner.drain);
        if !behind.is_empty() {
            partitions.push(partition.id);
        }
        for broker in behind {
            let is_offline = partition.offline.contains(&broker) || !planner.snapshot.is_live(broker);
            if is_offline { &mut offline } else { &mut lagging }.insert(broker);
        }
    }
    let leaderless: Vec<_> = topic.partitions.iter().filter(|each| each.leader.is_none()).map(|each| each.id).collect();
    if !leaderless.is_empty() {
        let holders: BTreeSet<_> =
            leaderless.iter().filter_map(|&id| topic.partition(id)).flat_map(|each| &each.replicas).collect();
        let finding = Finding::error(NO_LEADER, format!("no leader for {}", named("partition", &leaderless)));
        draft.note(finding.next(format!("Bring back a broker that holds the data: {}.", few(holders))));
    } else if !partitions.is_empty() {
        let states = [("offline", offline), ("lagging", lagging)];
        let states = states.iter().filter(|(_, brokers)| !brokers.is_empty());
        let states = states.map(|(state, brokers)| format!("{state} on {}", named("broker", brokers)));
        let message =
            format!("replicas of {} are {}", named("partition", partitions), itertools::join(states, " and "));
        let finding = Finding::error(UNHEALTHY_REPLICAS, message)
            .next("Wait until they are in sync, or replace a lost broker with `retopic rebalance --drain ID`.");
        draft.note_unless_accepted(finding, None);
    }
}
