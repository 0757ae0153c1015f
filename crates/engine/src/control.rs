//! Looks at runs, and speaks to them, from any machine.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use retopic_kafka::Client;
use retopic_model::{
    Growth, LockStatus, Move, MoveStatus, PastRun, RepartitionHold, RunId, RunInfo, Size, Status, Topic, TopicName,
    TopicPartition, few, without,
};
use retopic_planner::TopicHistory;

use crate::execute::meter;
use crate::state::{Entry, Log, Record, State, Wish, history};
use crate::{Error, Result, StateLocation, observe};

/// What a run set out to do, together with the runs that it took over.
#[derive(Clone)]
pub struct Recorded {
    pub run: RunInfo,
    /// Oldest first.
    pub adopted: Vec<RunInfo>,
    /// By name, and for each name the oldest first.
    pub(crate) topics: Vec<TopicHistory>,
}

impl Recorded {
    pub(crate) fn made(&self, topic: &TopicName, open: &Move) -> bool {
        let first = self.topics.partition_point(|entry| entry.name < *topic);
        let steps = self.topics[first..].iter().take_while(|entry| entry.name == *topic).flat_map(|entry| &entry.steps);
        steps.flat_map(|step| step.moves()).any(|made| made.partition == open.partition && made.to == open.to)
    }
}

/// The named run, or else the newest that changed anything. If that is a rollback that did not finish, the same
/// command must finish it, so the run that it was undoing is taken.
pub async fn run_to_undo(client: &Client, location: &StateLocation, named: Option<&str>) -> Result<Recorded> {
    let log = Log::open(client, location).await?;
    let state = State::of(&log)?;
    let find = |id: &str| state.runs.iter().find(|run| run.info.id.eq_ignore_ascii_case(id));
    let newest = state.runs.iter().rev().find(|run| run.info.command != "cancel");
    let run = match (named, newest) {
        (Some(id), _) => find(id).ok_or_else(|| {
            let known = few(state.runs.iter().rev().map(|run| &run.info.id));
            Error::Usage(format!(
                "there is no run `{id}` in {}; it has: {}",
                log.place(),
                if known.is_empty() { "none" } else { &known }
            ))
        })?,
        (None, Some(newest)) => {
            newest.undoes.as_deref().filter(|_| newest.succeeded != Some(true)).and_then(find).unwrap_or(newest)
        }
        (None, None) => return Err(Error::Usage(format!("there is no run to roll back in {}", log.place()))),
    };
    let mut included = BTreeSet::from([&run.info.id]);
    let mut runs = Vec::new();
    for earlier in state.runs.iter().rev() {
        if included.contains(&earlier.info.id) {
            runs.push(earlier);
            // A rollback cancels what it takes over, so those runs are not part of its own work.
            included.extend(
                earlier.adopted.iter().filter(|id| find(id).is_some_and(|adopted| adopted.undoes == earlier.undoes)),
            );
        }
    }
    runs.reverse();
    let mut lane = log.history();
    lane.refresh().await?;
    let mut topics = runs.iter().map(|run| history::steps_of(&lane, run)).collect::<Result<Vec<_>>>()?.concat();
    topics.sort_by(|a, b| a.name.cmp(&b.name));
    let adopted = runs.iter().filter(|other| other.info.id != run.info.id).map(|other| other.info.clone()).collect();
    Ok(Recorded { run: run.info.clone(), adopted, topics })
}

/// The growths that retopic made of this topic, oldest first.
pub async fn growths(client: &Client, location: &StateLocation, topic: &Topic) -> Result<Vec<Growth>> {
    let mut lane = Log::open(client, location).await?.history();
    lane.refresh().await?;
    history::growths_of(&lane, topic)
}

/// The runs that hold a lock, whether or not they are alive.
pub async fn holders(client: &Client, location: &StateLocation) -> Result<Vec<RunInfo>> {
    Ok(State::of(&Log::open(client, location).await?)?
        .claims
        .into_values()
        .map(|claimed| claimed.claim.holder)
        .collect())
}

/// Asks every lock's holder to finish what runs and start nothing new.
pub async fn ask_to_pause(client: &Client, location: &StateLocation) -> Result<Vec<RunInfo>> {
    ask(client, location, Wish::Pause).await
}

/// Asks every lock's holder to let go of it now.
pub async fn ask_to_stop(client: &Client, location: &StateLocation) -> Result<Vec<RunInfo>> {
    ask(client, location, Wish::Stop).await
}

async fn ask(client: &Client, location: &StateLocation, wish: Wish) -> Result<Vec<RunInfo>> {
    let log = Log::open(client, location).await?;
    let claims = State::of(&log)?.claims.into_values();
    let asked = claims.filter(|claimed| claimed.wish != Some(Wish::Stop));
    let asked: Vec<_> = asked.map(|claimed| claimed.claim.holder).collect();
    log.append(&asked.iter().map(|holder| Record::Request(wish).edit(&holder.id)).collect::<Vec<_>>()).await?;
    Ok(asked)
}

pub async fn status(client: &Client, location: &StateLocation) -> Result<Status> {
    let mut log = Log::open(client, location).await?;
    let alive = watch_for_life(&mut log).await?;
    let state = State::of(&log)?;
    let mut snapshot = observe::layout(client, &[]).await?;
    let running =
        snapshot.topics.iter().flat_map(|topic| topic.partitions.iter().map(move |partition| (&topic.name, partition)));
    let running = running.filter(|(_, partition)| partition.reassignment.is_some());
    let brokers = running.clone().flat_map(|(_, partition)| partition.replicas.iter().copied()).collect();
    let running: Vec<_> = running.map(|(name, partition)| TopicPartition::new(name, partition.id)).collect();
    let (sizes, _) = meter::read_sizes(client, &mut snapshot, Some(&running), &brokers).await;

    let ours = state.entries.iter().filter_map(|(run, entry)| match entry {
        Entry::Move(topic, open) => Some((TopicPartition::new(topic, open.planned.partition), (run, &open.planned))),
        _ => None,
    });
    let ours: HashMap<_, _> = ours.collect();
    let describe = |at: &TopicPartition| {
        let partition = snapshot.partition(at)?;
        let (to, size) = (partition.target(), partition.size_bytes);
        let ours = ours.get(at).filter(|(_, planned)| planned.to == to);
        let added = without(&to, &partition.original());
        let copied = |size: Size| {
            added.iter().map(|&broker| sizes.get(&(at.clone(), broker)).copied().unwrap_or_default().min(size)).sum()
        };
        Some(MoveStatus {
            at: at.clone(),
            from: ours.map_or(partition.original(), |(_, planned)| planned.from.clone()),
            run: ours.map(|(run, _)| (*run).clone()),
            copied_bytes: size.map(copied),
            total_bytes: size.map(|size| size.times(added.len())),
            to,
        })
    };
    let open = state.open(|_| true);
    let is_mixed = |name: &TopicName| snapshot.topic(name).is_some_and(Topic::has_mixed_factors);
    let locks = state.claims.iter().map(|(run, claimed)| LockStatus {
        holder: claimed.claim.holder.clone(),
        alive: alive.contains(run),
        pausing: claimed.wish.is_some(),
        progress: claimed.progress.clone(),
    });
    Ok(Status {
        cluster_id: snapshot.cluster_id.clone(),
        locks: locks.collect(),
        moves: running.iter().filter_map(describe).collect(),
        throttled_brokers: open.rates.into_keys().collect(),
        lowered_min_isr: open.min_isr.into_keys().collect(),
        half_changed: open.half_changed.into_iter().filter(is_mixed).collect(),
        repartitions: state.holds.into_iter().map(|(source, target)| RepartitionHold { source, target }).collect(),
        runs: state
            .runs
            .iter()
            .rev()
            .map(|run| PastRun { info: run.info.clone(), topics: run.topics, succeeded: run.succeeded })
            .collect(),
    })
}

/// The holders that renew their lock within the time of two renewals.
async fn watch_for_life(log: &mut Log) -> Result<BTreeSet<RunId>> {
    let (start, before) = (Instant::now(), State::of(log)?.claims);
    let patience =
        before.values().map(|claimed| Duration::from_millis(claimed.claim.lease_ms) / 5).max().unwrap_or_default();
    loop {
        let now = State::of(log)?.claims;
        let renewed = now
            .iter()
            .filter(|(run, claimed)| before.get(*run).is_none_or(|earlier| earlier.heard_at != claimed.heard_at));
        let renewed: BTreeSet<_> = renewed.map(|(run, _)| run.clone()).collect();
        if renewed.len() == now.len() || start.elapsed() > patience.min(crate::LONGEST_LEASE) {
            return Ok(renewed);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
        log.refresh().await?;
    }
}
