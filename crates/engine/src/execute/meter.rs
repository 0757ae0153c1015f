//! Measures copies: bytes so far, the writes that compete with them, and stalls.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::time::{Duration, Instant};

use futures::future::join_all;
use retopic_kafka::Client;
use retopic_model::codes::run::STALLED;
use retopic_model::{
    BrokerId, CopyProgress, Finding, Move, Plan, Progress, Rate, Size, Snapshot, Step, TopicName, TopicPartition, few,
    without,
};

use super::move_run::Stage;
use super::topic_run::TopicRun;
use crate::observe;

const SAMPLE_EVERY: Duration = Duration::from_secs(1);
/// The sizes of partitions that wait their turn grow too.
const READ_ALL_EVERY: Duration = Duration::from_secs(60);
/// Kafka's throttle lets bytes through in bursts, so neither a rate nor a stall shows in less time.
const RATE_OVER: Duration = Duration::from_secs(22);
const STALL_AFTER: Duration = Duration::from_secs(30);

pub(crate) type ReplicaSizes = HashMap<(TopicPartition, BrokerId), Size>;

/// Reads replica sizes, and puts partition sizes and free space in the snapshot. A broker that hangs is skipped.
pub(crate) async fn read_sizes(
    client: &Client,
    snapshot: &mut Snapshot,
    partitions: Option<&[TopicPartition]>,
    brokers: &BTreeSet<BrokerId>,
) -> (ReplicaSizes, BTreeSet<BrokerId>) {
    let live = brokers.iter().copied().filter(|&broker| snapshot.is_live(broker));
    let replies = join_all(live.map(|broker| async move {
        let reply = tokio::time::timeout(Duration::from_secs(3), client.log_dirs(&[broker], partitions)).await;
        Some((broker, reply.ok()?.pop()?.ok()?))
    }));
    let (mut sizes, mut answered) = (ReplicaSizes::new(), BTreeSet::new());
    for (broker, dirs) in replies.await.into_iter().flatten() {
        let is_moving =
            |at: &TopicPartition| snapshot.partition(at).is_some_and(|partition| partition.reassignment.is_some());
        sizes.extend(dirs.sizes.iter().filter(|(at, _)| is_moving(at)).map(|(at, size)| ((at.clone(), broker), *size)));
        observe::add_log_dirs(snapshot, broker, dirs);
        answered.insert(broker);
    }
    (sizes, answered)
}

pub(super) struct Meter {
    /// `None` where sizes are unknown.
    total: Option<Size>,
    moves: usize,
    brokers: BTreeSet<BrokerId>,
    sampled_at: Instant,
    read_all_at: Instant,
    sizes: ReplicaSizes,
    /// Bytes per second that producers add to each partition being copied.
    write_rates: HashMap<TopicPartition, f64>,
    most_copied: Size,
    copied_so_far: VecDeque<(Instant, Size)>,
    /// For each broker that a move waits for: when it last got further, and whether its stall has been told.
    progressed: HashMap<BrokerId, (Instant, bool)>,
}

fn moves_of(step: &Step) -> &[Move] {
    if let Step::Cancel { moves } = step { moves } else { step.moves() }
}

fn bytes_of(planned: &Move) -> Size {
    planned.size_bytes.unwrap_or_default().times(planned.added().len())
}

impl Meter {
    pub(super) fn new(plan: &Plan) -> Self {
        let moves = || plan.changes().flat_map(|topic| topic.moves());
        let copies = moves().filter(|each| !each.added().is_empty());
        Self {
            total: moves()
                .all(|each| each.size_bytes.is_some() || each.added().is_empty())
                .then(|| moves().map(bytes_of).sum()),
            moves: plan.changes().flat_map(|topic| &topic.steps).map(|step| moves_of(step).len()).sum(),
            brokers: copies.flat_map(|each| each.from.iter().chain(&each.to)).copied().collect(),
            sampled_at: Instant::now(),
            read_all_at: Instant::now(),
            sizes: ReplicaSizes::new(),
            write_rates: HashMap::new(),
            most_copied: Size(0),
            copied_so_far: VecDeque::new(),
            progressed: HashMap::new(),
        }
    }

    pub(super) fn copied(&self, topic: &TopicName, planned: &Move, broker: BrokerId) -> Size {
        self.sizes.get(&(TopicPartition::new(topic, planned.partition), broker)).copied().unwrap_or_default()
    }

    pub(super) fn write_rate(&self, at: &TopicPartition) -> f64 {
        self.write_rates.get(at).copied().unwrap_or(0.0)
    }

    /// Takes a sample if one is due, and returns the stalls that have not been told yet.
    pub(super) async fn sample(
        &mut self,
        client: &Client,
        snapshot: &mut Snapshot,
        topics: &[TopicRun<'_>],
    ) -> Vec<Finding> {
        let interval = self.sampled_at.elapsed();
        if interval < SAMPLE_EVERY || !topics.iter().flat_map(|topic| &topic.moves).any(|each| each.copies()) {
            return Vec::new();
        }
        self.sampled_at = Instant::now();
        let copying = topics.iter().flat_map(|topic| {
            topic
                .moves
                .iter()
                .filter(|each| each.is_copying())
                .map(|each| TopicPartition::new(topic.name(), each.planned.partition))
        });
        let copying: Vec<_> = copying.collect();
        let read_all = copying.is_empty() || self.read_all_at.elapsed() > READ_ALL_EVERY;
        if read_all {
            self.read_all_at = Instant::now();
        }
        let is_empty = self.total == Some(Size(0)) && !read_all;
        let brokers = if is_empty { &BTreeSet::new() } else { &self.brokers };
        let (sizes, answered) = read_sizes(client, snapshot, (!read_all).then_some(&copying), brokers).await;
        let before = std::mem::replace(&mut self.sizes, sizes);
        self.measure_writes(snapshot, &copying, &before, interval);
        self.find_stalls(snapshot, &copying, &before, |broker| is_empty || answered.contains(&broker))
    }

    fn measure_writes(
        &mut self,
        snapshot: &Snapshot,
        copying: &[TopicPartition],
        before: &ReplicaSizes,
        interval: Duration,
    ) {
        let mut rates = HashMap::new();
        for at in copying {
            let key = snapshot.partition(at).and_then(|partition| partition.leader).map(|leader| (at.clone(), leader));
            // A log that shrank lost a segment to retention, which says nothing about writes.
            let grown = key.and_then(|key| self.sizes.get(&key)?.0.checked_sub(before.get(&key)?.0));
            let now = grown.map(|bytes| bytes as f64 / interval.as_secs_f64());
            let smoothed = match (self.write_rates.get(at), now) {
                (Some(old), Some(now)) => Some(0.7 * old + 0.3 * now),
                (old, now) => now.or(old.copied()),
            };
            rates.extend(smoothed.map(|rate| (at.clone(), rate)));
        }
        self.write_rates = rates;
    }

    /// Partitions share a broker's throttle and take turns, so only a whole broker can be called stalled.
    fn find_stalls(
        &mut self,
        snapshot: &Snapshot,
        copying: &[TopicPartition],
        before: &ReplicaSizes,
        is_measured: impl Fn(BrokerId) -> bool,
    ) -> Vec<Finding> {
        let mut awaited = BTreeMap::<BrokerId, Vec<&TopicPartition>>::new();
        for (at, partition) in copying.iter().filter_map(|at| Some((at, snapshot.partition(at)?))) {
            without(&partition.target(), &partition.isr)
                .into_iter()
                .for_each(|broker| awaited.entry(broker).or_default().push(at));
        }
        self.progressed.retain(|broker, _| awaited.contains_key(broker));
        let mut stalls = Vec::new();
        for (broker, partitions) in awaited {
            let is_live = snapshot.is_live(broker);
            let changed = |at: &&TopicPartition| {
                let key = ((*at).clone(), broker);
                self.sizes.get(&key) != before.get(&key)
            };
            if is_live && (!is_measured(broker) || partitions.iter().any(changed)) {
                self.progressed.remove(&broker);
            }
            let (since, told) = self.progressed.entry(broker).or_insert((Instant::now(), false));
            if (!is_live || since.elapsed() > STALL_AFTER) && !std::mem::replace(told, true) {
                let state = if is_live {
                    format!("has copied nothing for {} s", STALL_AFTER.as_secs())
                } else {
                    "is down".into()
                };
                let finding =
                    Finding::warning(STALLED, format!("broker {broker} {state}, which stalls {}", few(partitions)));
                stalls.push(finding.next("Repair the broker, or run `retopic cancel` and plan again."));
            }
        }
        stalls
    }

    pub(super) fn progress(&mut self, topics: &[TopicRun]) -> Progress {
        let mut progress = Progress { topics: topics.len(), moves: self.moves, ..Progress::default() };
        let mut copied = Size(0);
        for topic in topics {
            progress.topics_done += usize::from(topic.has_ended());
            progress.moves_done += topic.steps_done().iter().map(|step| moves_of(step).len()).sum::<usize>();
            copied += topic.steps_done().iter().flat_map(Step::moves).map(bytes_of).sum();
            for each in &topic.moves {
                progress.moves_done += usize::from(each.stage == Stage::Done);
                progress.moves_running += usize::from(each.is_in_flight());
                let (planned, size) = (&each.planned, each.planned.size_bytes.unwrap_or_default());
                if each.is_copying() {
                    copied += planned
                        .added()
                        .into_iter()
                        .map(|broker| self.copied(topic.name(), planned, broker).min(size))
                        .sum();
                } else if !each.is_cancel && matches!(each.stage, Stage::Elect(_) | Stage::Done) {
                    copied += bytes_of(planned);
                }
            }
        }
        // A move that has just ended is no longer measured, and does not yet count as done.
        self.most_copied = self.most_copied.max(copied);
        let copied = self.most_copied;
        progress.copy = self.total.map(|total| {
            let rate = self.rate(copied);
            CopyProgress { copied, total, rate, remaining: rate.map(|rate| rate.time_for(total - copied)) }
        });
        progress
    }

    fn rate(&mut self, copied: Size) -> Option<Rate> {
        // Before the first sample, what an earlier run copied would pass for a burst.
        if self.copied_so_far.back().map_or(!self.sizes.is_empty(), |(at, _)| *at != self.sampled_at) {
            self.copied_so_far.push_back((self.sampled_at, copied));
        }
        self.copied_so_far.retain(|(at, _)| at.elapsed() < RATE_OVER);
        let ((first_at, first), (last_at, last)) = (self.copied_so_far.front()?, self.copied_so_far.back()?);
        let (bytes, time) = (*last - *first, *last_at - *first_at);
        (bytes > Size(0)).then(|| Rate((bytes.0 as f64 / time.as_secs_f64()) as u64))
    }
}
