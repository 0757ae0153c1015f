//! The sliding window: which moves may start beside those that are running.
//!
//! It bounds what an interruption leaves running and what a cancel throws away, while keeping each broker's
//! throttle saturated.

use std::collections::HashMap;
use std::time::Duration;

use retopic_model::{BrokerId, Move, Rate, Size, Snapshot, TopicName};

/// Enough that a broker never idles between the end of one move and the start of the next.
const ALWAYS_PER_BROKER: usize = 3;
const MOST_PER_BROKER: usize = 250;
/// Far below what the controller takes in one request.
const MOST_IN_ALL: usize = 5000;
/// A throttled-replica list may have 32,767 characters, and others need room in it too.
const LIST_CHARACTERS: usize = 24_000;
const WORK_AHEAD: Duration = Duration::from_secs(20);
const BYTES_UNTHROTTLED: Size = Size(4_000_000_000);

#[derive(Clone, Copy, Default)]
struct Traffic {
    moves: usize,
    bytes: Size,
}

pub(super) enum Admission {
    Start,
    Later,
    NoRoomOn(BrokerId),
}

pub(super) struct Window<'a> {
    snapshot: &'a Snapshot,
    budget: Size,
    max_moves: usize,
    max_disk_percent: u8,
    moves: usize,
    inbound: HashMap<BrokerId, Traffic>,
    outbound: HashMap<BrokerId, Traffic>,
    list_characters: HashMap<&'a TopicName, usize>,
}

impl<'a> Window<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot,
        rate: Option<Rate>,
        max_moves: Option<usize>,
        max_disk_percent: u8,
    ) -> Self {
        Self {
            snapshot,
            budget: rate.map_or(BYTES_UNTHROTTLED, |rate| rate.over(WORK_AHEAD)),
            max_moves: max_moves.unwrap_or(MOST_IN_ALL).min(MOST_IN_ALL),
            max_disk_percent,
            moves: 0,
            inbound: HashMap::new(),
            outbound: HashMap::new(),
            list_characters: HashMap::new(),
        }
    }

    /// The partition's size as last read. One that is unknown takes a tenth of the window.
    pub(super) fn size_of(&self, topic: &TopicName, planned: &Move) -> Size {
        let read = self.snapshot.topic(topic).and_then(|topic| topic.partition(planned.partition)?.size_bytes);
        read.or(planned.size_bytes).unwrap_or(Size(self.budget.0 / 10))
    }

    /// Counts a move that runs, of which `copied` is already on each new replica.
    pub(super) fn occupy(&mut self, topic: &'a TopicName, planned: &Move, copied: impl Fn(BrokerId) -> Size) {
        let (size, source) = (self.size_of(topic, planned), self.source(topic, planned));
        self.moves += 1;
        for destination in planned.added() {
            for traffic in [self.inbound.entry(destination).or_default(), self.outbound.entry(source).or_default()] {
                traffic.moves += 1;
                traffic.bytes += size - copied(destination);
            }
        }
        *self.list_characters.entry(topic).or_default() += list_characters(planned);
    }

    pub(super) fn admit(&mut self, topic: &'a TopicName, planned: &Move) -> Admission {
        if self.moves >= self.max_moves {
            return Admission::Later;
        }
        let (size, added) = (self.size_of(topic, planned), planned.added());
        let traffic = |side: &HashMap<BrokerId, Traffic>, broker| side.get(&broker).copied().unwrap_or_default();
        let takes_more = |so_far: Traffic| {
            so_far.moves < ALWAYS_PER_BROKER || (so_far.moves < MOST_PER_BROKER && so_far.bytes + size <= self.budget)
        };
        let has_room = added.is_empty()
            || (added.iter().all(|&broker| takes_more(traffic(&self.inbound, broker)))
                && takes_more(traffic(&self.outbound, self.source(topic, planned)))
                && self.list_characters.get(topic).unwrap_or(&0) + list_characters(planned) <= LIST_CHARACTERS);
        if !has_room {
            return Admission::Later;
        }
        let overflows = |&&broker: &&BrokerId| {
            let headroom = self.snapshot.broker(broker).and_then(|broker| broker.headroom(self.max_disk_percent));
            size > Size(0)
                && headroom.is_some_and(|room| {
                    size > room.in_one_dir || traffic(&self.inbound, broker).bytes + size > room.in_all
                })
        };
        if let Some(&broker) = added.iter().find(overflows).filter(|_| planned.size_bytes.is_some()) {
            return Admission::NoRoomOn(broker);
        }
        self.occupy(topic, planned, |_| Size(0));
        Admission::Start
    }

    fn source(&self, topic: &TopicName, planned: &Move) -> BrokerId {
        let leader = self.snapshot.topic(topic).and_then(|topic| topic.partition(planned.partition)?.leader);
        leader.or(planned.from.first().copied()).unwrap_or(BrokerId(-1))
    }
}

fn list_characters(planned: &Move) -> usize {
    let digits = |number: i32| number.checked_ilog10().unwrap_or(0) as usize + 1;
    planned.from.iter().chain(&planned.added()).map(|broker| digits(planned.partition.0) + digits(broker.0) + 2).sum()
}

#[cfg(test)]
mod tests {
    use retopic_model::{Broker, LogDir, PartitionId, Replicas};

    use super::*;

    fn copy(from: i32, to: i32, size: u64) -> Move {
        let brokers = |ids: &[i32]| ids.iter().copied().map(BrokerId).collect::<Replicas>();
        Move {
            partition: PartitionId(0),
            from: brokers(&[from]),
            to: brokers(&[from, to]),
            elect: false,
            size_bytes: Some(Size(size)),
        }
    }

    fn admitted(snapshot: &Snapshot, max_moves: Option<usize>, moves: &[Move]) -> usize {
        let topic = "orders".into();
        let mut window = Window::new(snapshot, Some(Rate(100)), max_moves, 85);
        moves.iter().filter(|each| matches!(window.admit(&topic, each), Admission::Start)).count()
    }

    #[test]
    fn bounds_bytes_and_moves_for_each_broker_apart() {
        let cluster = Snapshot::new("test".into(), Vec::new(), Vec::new());
        assert_eq!(admitted(&cluster, None, &vec![copy(1, 2, 100); 50]), 20);
        assert_eq!(admitted(&cluster, None, &vec![copy(1, 2, 1_000_000); 50]), ALWAYS_PER_BROKER);
        assert_eq!(admitted(&cluster, None, &vec![copy(1, 2, 0); 1000]), MOST_PER_BROKER);
        assert_eq!(admitted(&cluster, None, &[vec![copy(1, 2, 100); 50], vec![copy(3, 4, 100); 50]].concat()), 40);
        assert_eq!(admitted(&cluster, Some(2), &vec![copy(1, 2, 0); 50]), 2);
    }

    #[test]
    fn counts_running_copies_against_the_disk() {
        let dir = LogDir {
            path: "/data".into(),
            total_bytes: Some(Size(1000)),
            usable_bytes: Some(Size(400)),
            cordoned: false,
        };
        let broker = Broker { log_dirs: vec![dir], ..Broker::live(BrokerId(2), None) };
        assert_eq!(
            admitted(&Snapshot::new("test".into(), vec![broker], Vec::new()), None, &vec![copy(1, 2, 100); 9]),
            2
        );
    }
}
