//! Generated clusters for offline planning, and the cost of a reassignment on one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use retopic_testkit::{BrokerId, NewTopic};
use serde::Deserialize;
use serde_json::json;

const MEDIAN_PARTITION_BYTES: f64 = 200e6;
/// Of the logarithm of a topic's size: one topic in six is over 4.5 times the median.
const SIZE_SPREAD: f64 = 1.5;

pub(super) struct Recipe {
    pub(super) racks: i32,
    pub(super) brokers: i32,
    /// The others are empty.
    pub(super) filled_brokers: i32,
    pub(super) topics: usize,
    pub(super) partitions: RangeInclusive<usize>,
    pub(super) factor: usize,
}

#[derive(Clone)]
pub(super) struct Layout {
    /// Broker 1's comes first.
    pub(super) racks: Vec<String>,
    pub(super) topics: BTreeMap<String, Vec<Partition>>,
}

#[derive(Clone)]
pub(super) struct Partition {
    pub(super) replicas: Vec<BrokerId>,
    pub(super) bytes: u64,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Copies {
    pub(super) replicas: usize,
    pub(super) bytes: u64,
}

impl Recipe {
    /// Heavy-tailed sizes, and each partition's replicas at random in different racks.
    pub(super) fn generate(&self, random: &mut Rng) -> Layout {
        let mut topics = BTreeMap::new();
        for topic in 0..self.topics {
            let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
            let typical = MEDIAN_PARTITION_BYTES * (SIZE_SPREAD * normal).exp();
            let partitions = (0..random.usize(self.partitions.clone()))
                .map(|_| Partition { replicas: self.replicas(random), bytes: (typical * (0.5 + random.f64())) as u64 });
            topics.insert(format!("topic-{topic:06}"), partitions.collect());
        }
        Layout { racks: (0..self.brokers).map(|index| format!("rack-{}", index % self.racks)).collect(), topics }
    }

    fn replicas(&self, random: &mut Rng) -> Vec<BrokerId> {
        let mut racks = Vec::from_iter(0..self.racks);
        random.shuffle(&mut racks);
        let per_rack = self.filled_brokers / self.racks;
        racks[..self.factor].iter().map(|rack| 1 + rack + self.racks * random.i32(0..per_rack)).collect()
    }
}

impl Layout {
    /// Written as text: a tree of a million partitions would take gigabytes.
    pub(super) fn snapshot(&self) -> String {
        let brokers: Vec<_> = (1..).zip(&self.racks).map(|(id, rack)| json!({"id": id, "rack": rack})).collect();
        let topics = self.topics.iter().map(|(name, partitions)| {
            let partitions = partitions.iter().enumerate().map(|(id, Partition { replicas, bytes })| {
                let leader = replicas[0];
                format!(
                    r#"{{"id":{id},"leader":{leader},"replicas":{replicas:?},"isr":{replicas:?},"sizeBytes":{bytes}}}"#
                )
            });
            format!(r#"{{"name":"{name}","partitions":[{}]}}"#, Vec::from_iter(partitions).join(","))
        });
        format!(
            r#"{{"format":"retopic.snapshot","version":1,"clusterId":"bench","brokers":{},"topics":[{}]}}"#,
            json!(brokers),
            Vec::from_iter(topics).join(",\n")
        )
    }

    pub(super) fn new_topics(&self) -> Vec<NewTopic> {
        let assigned = |(name, partitions): (&String, &Vec<Partition>)| {
            NewTopic::assigned(name, &partitions.iter().map(|partition| &partition.replicas).collect::<Vec<_>>())
        };
        self.topics.iter().map(assigned).collect()
    }

    pub(super) fn partitions(&self) -> impl Iterator<Item = &Partition> {
        self.topics.values().flatten()
    }

    /// The layout after the moves in the JSON of `kafka-reassign-partitions`.
    pub(super) fn after(&self, reassignment: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Reassignment {
            partitions: Vec<Target>,
        }
        #[derive(Deserialize)]
        struct Target {
            topic: String,
            partition: usize,
            replicas: Vec<BrokerId>,
        }
        let mut after = self.clone();
        for Target { topic, partition, replicas } in serde_json::from_str::<Reassignment>(reassignment)?.partitions {
            let moved = after.topics.get_mut(&topic).and_then(|partitions| partitions.get_mut(partition));
            moved.with_context(|| format!("there is no {topic}-{partition} to move"))?.replicas = replicas;
        }
        Ok(after)
    }

    /// A cheap plan counts only if it is a right one.
    pub(super) fn ensure_spread_over_racks(&self, factor: usize) -> Result<()> {
        let rack_of: HashMap<BrokerId, _> = (1..).zip(&self.racks).collect();
        for Partition { replicas, .. } in self.partitions() {
            let racks: BTreeSet<_> = replicas.iter().filter_map(|broker| rack_of.get(broker)).collect();
            ensure!(replicas.len() == factor && racks.len() == factor, "{replicas:?} is not in {factor} racks");
        }
        Ok(())
    }

    pub(super) fn copies_to_reach(&self, after: &Self) -> Copies {
        let mut copies = Copies::default();
        for (old, new) in self.partitions().zip(after.partitions()) {
            let added = new.replicas.iter().filter(|broker| !old.replicas.contains(broker)).count();
            copies.replicas += added;
            copies.bytes += added as u64 * old.bytes;
        }
        copies
    }

    /// How far the fullest or emptiest broker is from the mean, as a share of the mean.
    pub(super) fn imbalance(&self) -> f64 {
        let (loads, mean) = self.loads();
        loads.iter().map(|load| (load - mean).abs() / mean).fold(0.0, f64::max)
    }

    /// No plan can bring every broker within `band` of the mean and copy fewer bytes than this.
    pub(super) fn fewest_bytes_to_balance(&self, band: f64) -> f64 {
        let (loads, mean) = self.loads();
        let excess: f64 = loads.iter().map(|load| (load - mean * (1.0 + band)).max(0.0)).sum();
        let deficit: f64 = loads.iter().map(|load| (mean * (1.0 - band) - load).max(0.0)).sum();
        excess.max(deficit)
    }

    /// The bytes on each broker, and their mean.
    fn loads(&self) -> (Vec<f64>, f64) {
        let mut loads = vec![0.0; self.racks.len()];
        for Partition { replicas, bytes } in self.partitions() {
            replicas.iter().for_each(|&broker| loads[broker as usize - 1] += *bytes as f64);
        }
        let mean = loads.iter().sum::<f64>() / loads.len() as f64;
        (loads, mean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filling_an_empty_broker_costs_what_moves_to_it() {
        let partitions = [60, 40].map(|bytes| Partition { replicas: vec![1], bytes }).into();
        let before = Layout { racks: vec!["a".into(), "b".into()], topics: [("t".into(), partitions)].into() };
        assert_eq!((before.imbalance(), before.fewest_bytes_to_balance(0.5)), (1.0, 25.0));

        let after = before.after(r#"{"partitions": [{"topic": "t", "partition": 1, "replicas": [2]}]}"#).unwrap();
        assert_eq!(before.copies_to_reach(&after), Copies { replicas: 1, bytes: 40 });
        assert_eq!(after.imbalance(), 0.2);
        assert!(after.ensure_spread_over_racks(1).is_ok() && after.ensure_spread_over_racks(2).is_err());
    }
}
