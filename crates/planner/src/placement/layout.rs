//! Where every replica is while a plan takes shape, and the load that follows from it.

use std::ops::Range;

use retopic_model::{Move, Partition, Snapshot, TopicName};

use super::brokers::{BrokerIndex, Brokers, PerBroker, Seats};
use super::disks::Disks;
use super::{Bytes, Limits};

/// Below this mean per broker, sizes say nothing about load.
const NEGLIGIBLE_BROKER_BYTES: Bytes = 1_000_000;
/// Replicas this many times smaller than the mean hold at most 1% of all bytes, so they are spread by number.
const LIGHT_REPLICA_RATIO: Bytes = 100;

/// A partition of a topic that may change.
#[derive(Clone)]
pub(super) struct Row<'a> {
    /// `None` for a new partition.
    pub partition: Option<&'a Partition>,
    pub topic: TopicIndex,
    /// A hash of the topic's name and the partition's id.
    pub seed: u32,
    /// Its topic's mean where unknown.
    pub size: u64,
    /// The brokers that need no copy.
    pub home: Seats,
    pub seats: Seats,
}

impl Row<'_> {
    pub(super) fn copies(&self) -> impl Iterator<Item = BrokerIndex> {
        self.seats.iter().copied().filter(|broker| !self.home.contains(broker))
    }

    /// Replicas that stay keep their order, and copies come last.
    pub(super) fn in_present_order(&self, mut seats: Seats) -> Seats {
        seats.sort_by_key(|broker| self.home.iter().position(|it| it == broker).unwrap_or(usize::MAX));
        seats
    }

    pub(super) fn tie_break(&self, broker: BrokerIndex) -> u32 {
        mix(u64::from(self.seed) << 32 | u64::from(broker.0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TopicIndex(u32);

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub bytes: Bytes,
    pub replicas: u32,
    pub leaders: u32,
}

#[derive(Clone)]
pub(super) struct Layout<'a> {
    pub brokers: &'a Brokers<'a>,
    pub rows: Vec<Row<'a>>,
    /// Counts every topic of the snapshot, open or not.
    pub load: PerBroker<Tally>,
    pub disks: Disks,
    /// The bytes that it takes to get from the snapshot to this layout.
    pub copied: Bytes,
    /// The size up to which a replica is spread by number. `None` where that goes for all of them.
    pub light_size: Option<u64>,
    topics: Vec<(&'a TopicName, Range<usize>)>,
    /// Replicas by topic, then by broker.
    topic_replicas: Vec<u32>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(snapshot: &Snapshot, brokers: &'a Brokers<'a>, limits: &Limits) -> Self {
        let mut load = brokers.each(|_| Tally::default());
        let mut disks = Disks::new(brokers, limits.max_disk_percent);
        let (mut bytes, mut replicas): (Bytes, Bytes) = (0, 0);
        for topic in &snapshot.topics {
            for (partition, size) in with_sizes(&topic.partitions) {
                for (position, broker) in brokers.seats(&partition.target()).into_iter().enumerate() {
                    load[broker].bytes += Bytes::from(size);
                    load[broker].replicas += 1;
                    load[broker].leaders += u32::from(position == 0);
                    bytes += Bytes::from(size);
                    replicas += 1;
                }
                // How much a running copy has written is unknown, so all of it counts as still to come.
                for broker in partition.reassignment.iter().flat_map(|running| brokers.seats(&running.adding)) {
                    disks.reserve(broker, size);
                }
            }
        }
        let sizes_matter = bytes >= NEGLIGIBLE_BROKER_BYTES * brokers.len().max(1) as Bytes;
        let light_size = sizes_matter.then(|| (bytes / replicas / LIGHT_REPLICA_RATIO) as u64);
        let (rows, topics, topic_replicas) = (Vec::new(), Vec::new(), Vec::new());
        Self { brokers, rows, load, disks, copied: 0, light_size, topics, topic_replicas }
    }

    /// Gives a topic a row for each present partition, and empty ones up to `total`.
    pub(super) fn open(&mut self, name: &'a TopicName, present: &'a [Partition], total: usize) -> TopicIndex {
        let topic = TopicIndex(self.topics.len() as u32);
        let first = self.rows.len();
        let name_hash = name.bytes().fold(0, |hash, byte| mix(u64::from(hash) << 8 | u64::from(byte)));
        self.topic_replicas.resize(self.topic_replicas.len() + self.brokers.len(), 0);
        let mut sized = with_sizes(present);
        for id in 0..total.max(present.len()) {
            let (partition, size) = sized.next().unzip();
            let home = partition.map(|partition| self.brokers.seats(&partition.target())).unwrap_or_default();
            for &broker in &home {
                let cell = self.cell(topic, broker);
                self.topic_replicas[cell] += 1;
            }
            let seed = mix(u64::from(name_hash) << 32 | id as u64);
            self.rows.push(Row { partition, topic, seed, size: size.unwrap_or(0), seats: home.clone(), home });
        }
        self.topics.push((name, first..self.rows.len()));
        topic
    }

    pub(super) fn name(&self, topic: TopicIndex) -> &'a TopicName {
        self.topics[topic.0 as usize].0
    }

    pub(super) fn rows_of(&self, topic: TopicIndex) -> Range<usize> {
        self.topics[topic.0 as usize].1.clone()
    }

    pub(super) fn replicas_of(&self, topic: TopicIndex, broker: BrokerIndex) -> u32 {
        self.topic_replicas[self.cell(topic, broker)]
    }

    fn cell(&self, topic: TopicIndex, broker: BrokerIndex) -> usize {
        topic.0 as usize * self.brokers.len() + broker.0 as usize
    }

    /// Puts a row on other brokers, and returns those that it was on.
    pub(super) fn assign(&mut self, index: usize, seats: Seats) -> Seats {
        let before = std::mem::replace(&mut self.rows[index].seats, seats);
        let row = &self.rows[index];
        let size = Bytes::from(row.size);
        for &broker in before.iter().filter(|broker| !row.seats.contains(broker)) {
            let cell = self.cell(row.topic, broker);
            self.topic_replicas[cell] -= 1;
            self.load[broker].bytes -= size;
            self.load[broker].replicas -= 1;
            if !row.home.contains(&broker) {
                self.disks.refund(index, broker, row.size);
                self.copied -= size;
            }
        }
        for &broker in row.seats.iter().filter(|broker| !before.contains(broker)) {
            let cell = self.cell(row.topic, broker);
            self.topic_replicas[cell] += 1;
            self.load[broker].bytes += size;
            self.load[broker].replicas += 1;
            if !row.home.contains(&broker) {
                self.disks.charge(index, broker, row.size);
                self.copied += size;
            }
        }
        if let Some(&leader) = before.first() {
            self.load[leader].leaders -= 1;
        }
        if let Some(&leader) = row.seats.first() {
            self.load[leader].leaders += 1;
        }
        before
    }

    /// Makes one of a row's brokers its preferred leader.
    pub(super) fn promote(&mut self, index: usize, leader: BrokerIndex) {
        let row = &self.rows[index];
        let mut seats = row.in_present_order(row.seats.clone());
        seats.sort_by_key(|&broker| broker != leader);
        self.assign(index, seats);
    }

    /// The way from the snapshot to this layout, for a partition that exists.
    pub(super) fn to_move(&self, index: usize) -> Option<Move> {
        let row = &self.rows[index];
        Some(Move::of(row.partition?, self.brokers.replicas(&row.seats)))
    }
}

/// A partition of unknown size counts as its topic's mean.
fn with_sizes(partitions: &[Partition]) -> impl Iterator<Item = (&Partition, u64)> {
    let known = partitions.iter().filter_map(|partition| partition.size_bytes);
    let (sum, count) = known.fold((0, 0), |(sum, count), size| (sum + u128::from(size.0), count + 1));
    let mean = sum.checked_div(count).unwrap_or(0) as u64;
    partitions.iter().map(move |partition| (partition, partition.size_bytes.map_or(mean, |size| size.0)))
}

/// Fixed here, since the standard library's hashers may change between releases and plans must not.
pub(super) fn mix(value: u64) -> u32 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let spread = value.wrapping_add(1).wrapping_mul(GOLDEN_RATIO);
    ((spread ^ spread >> 32).wrapping_mul(GOLDEN_RATIO) >> 32) as u32
}
