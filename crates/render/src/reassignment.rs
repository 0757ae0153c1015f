//! The JSON that `kafka-reassign-partitions.sh` reads.

use std::collections::BTreeMap;
use std::io::{self, Write};

use retopic_model::{PartitionId, Plan, Replicas, Snapshot, Step, TopicName};
use serde::Serialize;

#[derive(Serialize)]
pub struct Target<'a> {
    topic: &'a TopicName,
    partition: PartitionId,
    replicas: Replicas,
}

pub trait Layout {
    fn targets(&self) -> Vec<Target<'_>>;
}

pub fn write(layout: &dyn Layout, output: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct File<'a> {
        version: u32,
        partitions: Vec<Target<'a>>,
    }
    retopic_model::write_json(output, &File { version: 1, partitions: layout.targets() })
}

/// The final replicas of each new or changed partition.
impl Layout for Plan {
    fn targets(&self) -> Vec<Target<'_>> {
        let mut targets = Vec::new();
        for topic in self.changes() {
            let mut last = BTreeMap::new();
            for step in &topic.steps {
                match step {
                    Step::Create { assignment, .. } => last.extend((0..).map(PartitionId).zip(assignment)),
                    Step::AddPartitions { from, assignment } => {
                        last.extend((*from as i32..).map(PartitionId).zip(assignment))
                    }
                    Step::Reassign { moves, .. } => last.extend(
                        moves.iter().filter(|each| each.from != each.to).map(|each| (each.partition, &each.to)),
                    ),
                    Step::Cancel { moves } => last.extend(moves.iter().map(|each| (each.partition, &each.from))),
                    Step::SetConfig { .. }
                    | Step::SeedOffsets(_)
                    | Step::Grant { .. }
                    | Step::Revoke { .. }
                    | Step::Delete => {}
                }
            }
            targets.extend(last.into_iter().map(|(partition, replicas)| Target {
                topic: &topic.name,
                partition,
                replicas: replicas.clone(),
            }));
        }
        targets
    }
}

impl Layout for Snapshot {
    fn targets(&self) -> Vec<Target<'_>> {
        let partitions =
            self.topics.iter().flat_map(|topic| topic.partitions.iter().map(|partition| (&topic.name, partition)));
        partitions
            .map(|(topic, partition)| Target { topic, partition: partition.id, replicas: partition.target() })
            .collect()
    }
}
