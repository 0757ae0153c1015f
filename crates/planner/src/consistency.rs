//! Finds where a snapshot that a person wrote or edited contradicts itself.

use itertools::Itertools;
use retopic_model::{Broker, Partition, Snapshot, Topic};

/// Each contradiction with its place, such as `topic orders, partition 3: …`. The snapshot must be sorted.
pub fn contradictions(snapshot: &Snapshot) -> Vec<String> {
    let mut found = Vec::new();
    if snapshot.brokers.is_empty() {
        found.push("there are no brokers".into());
    }
    let repeated_brokers = snapshot.brokers.iter().map(|broker| broker.id).duplicates();
    found.extend(repeated_brokers.map(|id| format!("broker {id} is listed twice")));
    found.extend(
        snapshot.brokers.iter().filter_map(|broker| Some(format!("broker {}: {}", broker.id, in_broker(broker)?))),
    );
    let repeated_topics = snapshot.topics.iter().map(|topic| &topic.name).duplicates();
    found.extend(repeated_topics.map(|name| format!("topic {name} is listed twice")));
    for topic in &snapshot.topics {
        found.extend(in_topic(topic).map(|flaw| format!("topic {}: {flaw}", topic.name)));
        for partition in &topic.partitions {
            found.extend(
                in_partition(snapshot, partition)
                    .map(|flaw| format!("topic {}, partition {}: {flaw}", topic.name, partition.id)),
            );
        }
    }
    found
}

fn in_broker(broker: &Broker) -> Option<String> {
    if broker.id.0 < 0 {
        return Some("an id cannot be negative".into());
    }
    let overfull =
        broker.log_dirs.iter().find(|dir| dir.total_bytes.is_some() && dir.usable_bytes > dir.total_bytes)?;
    Some(format!("log directory {} has more `usableBytes` than `totalBytes`", overfull.path))
}

fn in_topic(topic: &Topic) -> Option<String> {
    if topic.partitions.is_empty() {
        return Some("it has no partitions".into());
    }
    let misnumbered = (0..).zip(&topic.partitions).find(|(index, partition)| partition.id.0 != *index);
    let misnumbered = misnumbered.map(|(index, found)| {
        format!("partition ids must run from 0 with no gap or repeat, but {} stands where {index} should", found.id)
    });
    topic.name.flaw().or(misnumbered)
}

fn in_partition(snapshot: &Snapshot, partition: &Partition) -> Option<String> {
    let replicas = &partition.replicas;
    if partition.target().is_empty() {
        return Some("it has no replicas".into());
    }
    if let Some(id) = replicas.iter().find(|&&id| snapshot.broker(id).is_none()) {
        return Some(format!("replica {id} is not in `brokers`; list a broker that is down with `\"live\": false`"));
    }
    for (field, list) in [("replicas", replicas), ("isr", &partition.isr)] {
        if let Some((_, id)) = list.iter().enumerate().find(|(index, id)| list[..*index].contains(id)) {
            return Some(format!("`{field}` names broker {id} twice"));
        }
    }
    let moving = partition.reassignment.iter().flat_map(|running| running.adding.iter().chain(&running.removing));
    if let Some(id) = partition.isr.iter().chain(&partition.offline).chain(moving).find(|id| !replicas.contains(id)) {
        return Some(format!("broker {id} is in sync, offline or moving, but is not in `replicas`"));
    }
    partition
        .leader
        .filter(|leader| !partition.isr.contains(leader))
        .map(|leader| format!("leader {leader} is not in `isr`"))
}
