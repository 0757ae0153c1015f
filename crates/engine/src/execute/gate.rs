//! Holds back new work while the cluster is worse off than when the run began.

use std::collections::HashSet;

use retopic_model::{BrokerId, Snapshot, TopicPartition, few, named, without};

pub(super) struct Gate {
    live_at_start: Vec<BrokerId>,
    drained: Vec<BrokerId>,
    /// Partitions whose lag says nothing new: they lagged at the start, or this run moved them.
    excused: HashSet<TopicPartition>,
    lagging: Vec<TopicPartition>,
    /// What the run waits for, as last told to the operator.
    pub waits_for: Option<String>,
}

impl Gate {
    pub(super) fn new(snapshot: &Snapshot, drained: &[BrokerId]) -> Self {
        let live = snapshot.brokers.iter().filter(|broker| broker.live && !drained.contains(&broker.id));
        Self {
            live_at_start: live.map(|broker| broker.id).collect(),
            drained: drained.to_vec(),
            excused: out_of_sync(snapshot, drained).collect(),
            lagging: Vec::new(),
            waits_for: None,
        }
    }

    pub(super) fn excuse(&mut self, at: TopicPartition) {
        self.excused.insert(at);
    }

    /// `swept` says whether this reading covered every topic.
    pub(super) fn check(&mut self, snapshot: &Snapshot, swept: bool) -> Option<String> {
        if swept {
            self.lagging = out_of_sync(snapshot, &self.drained).filter(|at| !self.excused.contains(at)).collect();
        }
        let down: Vec<_> = self.live_at_start.iter().filter(|&&broker| !snapshot.is_live(broker)).collect();
        if !down.is_empty() {
            return Some(format!("{} to come back", named("broker", down)));
        }
        (!self.lagging.is_empty()).then(|| format!("{} to get back in sync", few(&self.lagging)))
    }
}

fn out_of_sync<'a>(snapshot: &'a Snapshot, drained: &'a [BrokerId]) -> impl Iterator<Item = TopicPartition> + 'a {
    snapshot.topics.iter().flat_map(move |topic| {
        let behind = topic.partitions.iter().filter(|partition| !without(&partition.out_of_sync(), drained).is_empty());
        behind.map(|partition| TopicPartition::new(&topic.name, partition.id))
    })
}
