//! Clusters for tests: small ones written out, and seeded ones with unequal racks and heavy-tailed sizes.

use std::collections::BTreeMap;

use fastrand::Rng;
use retopic_model::{
    Broker, BrokerId, LogDir, Move, Partition, PartitionId, Rack, Replicas, Size, Snapshot, Topic, TopicName,
};

pub(crate) const MB: u64 = 1_000_000;
pub(crate) const GB: u64 = 1_000 * MB;

pub(crate) fn ids(brokers: &[i32]) -> Replicas {
    brokers.iter().copied().map(BrokerId).collect()
}

/// Brokers from 1 up, one per letter, which is its rack. `-` is no rack.
pub(crate) fn cluster(racks: &str, topics: Vec<Topic>) -> Snapshot {
    let broker =
        |(rack, id): (char, i32)| Broker::live(BrokerId(id), (rack != '-').then(|| Rack::from(rack.to_string())));
    Snapshot::new("test".into(), racks.chars().zip(1..).map(broker).collect(), topics)
}

pub(crate) fn topic(name: &str, replicas: &[&[i32]]) -> Topic {
    let partitions = replicas.iter().zip(0..).map(|(brokers, id)| Partition::in_sync(PartitionId(id), ids(brokers)));
    Topic::new(name.into(), partitions.collect())
}

pub(crate) fn sized(size: u64, mut topic: Topic) -> Topic {
    topic.partitions.iter_mut().for_each(|partition| partition.size_bytes = Some(Size(size)));
    topic
}

pub(crate) fn disk(total: u64, usable: u64) -> LogDir {
    LogDir { path: "/data".into(), total_bytes: Some(Size(total)), usable_bytes: Some(Size(usable)), cordoned: false }
}

pub(crate) fn broker_mut(snapshot: &mut Snapshot, id: i32) -> &mut Broker {
    snapshot.brokers.iter_mut().find(|broker| broker.id == BrokerId(id)).expect("a listed broker")
}

pub(crate) fn cordon(snapshot: &mut Snapshot, id: i32) {
    broker_mut(snapshot, id).log_dirs = vec![LogDir { cordoned: true, ..disk(GB, GB) }];
}

/// As Kafka reports a broker that has stopped: out of every ISR, and of unknown rack.
pub(crate) fn stop(snapshot: &mut Snapshot, id: i32) {
    let id = BrokerId(id);
    *broker_mut(snapshot, id.0) = Broker { live: false, ..Broker::live(id, None) };
    let partitions = snapshot.topics.iter_mut().flat_map(|topic| &mut topic.partitions);
    for partition in partitions.filter(|partition| partition.replicas.contains(&id)) {
        partition.isr.retain(|broker| *broker != id);
        partition.offline.push(id);
        partition.leader = partition.isr.first().copied();
    }
}

/// How to draw a cluster.
pub(crate) struct Recipe<'a> {
    /// As for [`cluster`].
    pub racks: &'a str,
    /// How many of the first brokers hold replicas. The others have just been added.
    pub filled: usize,
    pub partitions: usize,
    pub factors: &'a [usize],
    /// The share of partitions that were placed with no regard for racks.
    pub careless: f64,
}

impl Recipe<'_> {
    /// Topics differ in size by a log-normal factor that spans about three orders, and their partitions by about two.
    pub(crate) fn draw(&self, rng: &mut Rng) -> Snapshot {
        let racks: Vec<char> = self.racks.chars().collect();
        let mut brokers: Vec<usize> = (0..self.filled).collect();
        let mut topics = Vec::new();
        let mut left = self.partitions;
        while left > 0 {
            let count = rng.choice([1, 3, 6, 6, 12, 24]).expect("a choice").min(left);
            let factor = self.factors[rng.usize(..self.factors.len())];
            let typical = 500.0 * MB as f64 * log_normal(rng, 1.5);
            let partition = |id: usize| {
                rng.shuffle(&mut brokers);
                let is_careless = rng.f64() < self.careless;
                let mut chosen: Vec<usize> = Vec::new();
                while chosen.len() < factor {
                    let company = |it: &usize| chosen.iter().filter(|&&other| racks[other] == racks[*it]).count();
                    let free = brokers.iter().copied().filter(|it| !chosen.contains(it));
                    chosen.extend(free.min_by_key(|it| if is_careless { 0 } else { company(it) }));
                }
                let replicas = chosen.iter().map(|&index| BrokerId(index as i32 + 1)).collect();
                let size_bytes = Some(Size((typical * log_normal(rng, 0.3)) as u64));
                Partition { size_bytes, ..Partition::in_sync(PartitionId(id as i32), replicas) }
            };
            let partitions = (0..count).map(partition).collect();
            topics.push(Topic::new(format!("topic-{}", topics.len()).into(), partitions));
            left -= count;
        }
        cluster(self.racks, topics)
    }
}

fn log_normal(rng: &mut Rng, sigma: f64) -> f64 {
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    (sigma * normal).exp()
}

/// Five to twelve brokers in one to four racks of any size, or in none.
pub(crate) fn any_racks(rng: &mut Rng) -> String {
    let letters = rng.choice(["-", "a", "ab", "abc", "abc", "aabc", "abcd"]).expect("a choice");
    (0..rng.usize(5..=12)).filter_map(|_| rng.choice(letters.as_bytes())).map(|&letter| char::from(letter)).collect()
}

/// Carries out moves as Kafka would.
pub(crate) fn replay(snapshot: &mut Snapshot, topic: &TopicName, moves: &[Move]) {
    for change in moves {
        let partition =
            snapshot.topic_mut(topic).and_then(|it| it.partition_mut(change.partition)).expect("a partition");
        assert_eq!(partition.replicas, change.from);
        let stays = partition.leader.filter(|leader| !change.elect && change.to.contains(leader));
        *partition = Partition {
            leader: stays.or(Some(change.to[0])),
            size_bytes: partition.size_bytes,
            ..Partition::in_sync(change.partition, change.to.clone())
        };
    }
}

/// A sum over each broker's replicas, by broker id. `amount` gets the partition and the replica's position.
pub(crate) fn per_broker(snapshot: &Snapshot, amount: impl Fn(&Partition, usize) -> u64) -> Vec<u64> {
    let mut sums: BTreeMap<_, _> = snapshot.brokers.iter().map(|broker| (broker.id, 0)).collect();
    for partition in snapshot.topics.iter().flat_map(|topic| &topic.partitions) {
        for (position, broker) in partition.replicas.iter().enumerate() {
            *sums.entry(*broker).or_default() += amount(partition, position);
        }
    }
    sums.into_values().collect()
}

pub(crate) fn bytes_per_broker(snapshot: &Snapshot) -> Vec<u64> {
    per_broker(snapshot, |partition, _| partition.size_bytes.unwrap_or_default().0)
}

pub(crate) fn replicas_per_broker(snapshot: &Snapshot) -> Vec<u64> {
    per_broker(snapshot, |_, _| 1)
}

pub(crate) fn leaders_per_broker(snapshot: &Snapshot) -> Vec<u64> {
    per_broker(snapshot, |_, position| u64::from(position == 0))
}

pub(crate) fn bytes_copied<'a>(moves: impl IntoIterator<Item = &'a Move>) -> u64 {
    moves.into_iter().map(|it| it.size_bytes.unwrap_or_default().0 * it.added().len() as u64).sum()
}
