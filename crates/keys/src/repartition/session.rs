//! What every step of one command shares: the cluster, the operator's choices, and patience.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::OptionFuture;
use itertools::Itertools;
use retopic_engine::{Events, Options, Pace, RunOptions, StateLocation};
use retopic_kafka::{Client, ErrorKind, OffsetKind};
use retopic_model::codes::repartition::ORDER_UNKNOWN;
use retopic_model::codes::run::STOPPED;
use retopic_model::{
    Acceptance, ClusterSpec, Event, Finding, Manifest, Partition, Rate, Selection, Settings, Topic, TopicName,
    TopicPartition, TopicSide,
};

use super::{Error, Result, partition_of, time_limit, usage};

/// Outlasts a failover, and the minute in which a dead writer's transaction times out.
const OUTAGE: Duration = Duration::from_secs(180);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct Session {
    pub(super) client: Client,
    pub(super) source: TopicName,
    pub(super) cluster: ClusterSpec,
    /// What the manifest says of the source.
    pub(super) settings: Settings,
    pub(super) options: Options,
    /// For admin steps, whose progress would only drown out that of the copy.
    pub(super) run: RunOptions,
    /// Stands in for `--timeout`.
    pub(super) default_timeout: Cell<Option<Duration>>,
    events: Events,
    started: Instant,
    progress: Cell<u64>,
}

impl Session {
    pub async fn new(
        client: Client,
        source: TopicName,
        manifest: Manifest,
        options: Options,
        mut run: RunOptions,
    ) -> retopic_engine::Result<Self> {
        let specs = manifest.resolve([&source]).map_err(retopic_engine::Error::Input)?;
        let settings = specs.into_iter().find(|spec| spec.name == source).map(|spec| spec.settings).unwrap_or_default();
        if let Some(wanted) = &manifest.cluster.id {
            let found = client.metadata(Some(&[])).await?.cluster_id;
            if found != wanted.value {
                let message = format!("the manifest is for cluster {}, but this is {found}", wanted.value);
                return Err(retopic_engine::Error::Usage(message));
            }
        }
        let (events, told) = (run.events.clone(), run.events.clone());
        run.events = Arc::new(move |event| {
            if matches!(event, Event::Note(_)) {
                told(event);
            }
        });
        let options = Options { selection: Selection::default(), ..options };
        let (cluster, started, progress) = (manifest.cluster, Instant::now(), Cell::new(0));
        Ok(Self {
            client,
            source,
            cluster,
            settings,
            options,
            run,
            default_timeout: Cell::new(None),
            events,
            started,
            progress,
        })
    }

    pub(super) fn require_cluster_state(&self) -> Result<()> {
        match self.run.state {
            StateLocation::Cluster(_) => Ok(()),
            StateLocation::Local(_) => {
                Err(usage("a copy commits its checkpoints together with its records, so it needs `--state cluster`"))
            }
        }
    }

    pub(super) fn tell(&self, event: Event) {
        (self.events)(event);
    }

    pub(super) fn note(&self, note: impl Into<String>) {
        self.tell(Event::Note(note.into()));
    }

    pub(super) fn accepts_unknown_order(&self) -> bool {
        let covers = |acceptance: &Acceptance| acceptance.topics.as_ref().is_none_or(|glob| glob.matches(&self.source));
        self.options.accept.iter().chain(&self.settings.accept).any(|it| it.code == ORDER_UNKNOWN && covers(it))
    }

    /// The rate for the whole topic at which the busiest broker just keeps to the throttle.
    pub(super) fn rate(&self, source: &Topic, target: &[Partition]) -> Option<Rate> {
        let led = source.partitions.iter().filter_map(|partition| partition.leader).counts();
        let held = target.iter().flat_map(|partition| &partition.replicas).copied().counts();
        let shares = [(led, source.partitions.len()), (held, target.len())]
            .map(|(by_broker, total)| by_broker.into_values().max().map_or(0.0, |most| most as f64 / total as f64));
        let busiest = Some(shares[0].max(shares[1])).filter(|&share| share > 0.0).unwrap_or(1.0);
        self.options.throttle.rate().map(|Rate(rate)| Rate((rate as f64 / busiest) as u64))
    }

    pub(super) fn partitions(topic: &TopicSide) -> Vec<TopicPartition> {
        (0..topic.partitions).map(|index| partition_of(&topic.name, index)).collect()
    }

    /// By partition.
    pub(super) async fn offsets(&self, topic: &TopicSide, kind: OffsetKind) -> Result<Vec<i64>> {
        Ok(self.client.offsets(&Self::partitions(topic), kind).await.into_iter().try_collect()?)
    }

    pub(super) fn note_progress(&self) {
        self.progress.set(self.progress.get() + 1);
    }

    /// Makes new attempts while the cluster is unavailable, until an outage has gone on for too long.
    pub(super) async fn patiently<T>(&self, mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        let mut outage: Option<(Instant, u64)> = None;
        loop {
            let error = match attempt().await {
                Err(Error::CouldNotRun(retopic_engine::Error::Kafka(error))) => error,
                other => return other,
            };
            let ongoing = outage.filter(|&(_, progress)| progress == self.progress.get());
            let (since, _) = *outage.insert(ongoing.unwrap_or((Instant::now(), self.progress.get())));
            match error.kind {
                ErrorKind::Fenced => {
                    let message =
                        format!("{error}. Nothing is lost; unless another process has taken over, run this again");
                    return Err(retopic_engine::Error::Locked(message).into());
                }
                ErrorKind::Unavailable | ErrorKind::Unreachable | ErrorKind::UnknownTopic
                    if since.elapsed() < OUTAGE =>
                {
                    self.note(format!("{error}; trying again from the last checkpoint"));
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
                _ => return Err(error.into()),
            }
        }
    }

    /// Drops the work at a signal, or at the time limit if there is one. To the cluster that is like a crash.
    pub(super) async fn stoppable<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = time_limit::of(&self.run.pace, self.default_timeout.get());
        let time_is_up = limit.map(|limit| tokio::time::sleep(limit.saturating_sub(self.started.elapsed())));
        tokio::select! {
            result = work => result,
            () = self.run.interrupt.cancelled() => Err(retopic_engine::Error::Interrupted.into()),
            Some(()) = OptionFuture::from(time_is_up) => {
                let next = "The same command resumes, though a scan starts anew. For more time, raise `--timeout`.";
                Err(Finding::error(STOPPED, "the time limit has passed").next(next).into())
            }
        }
    }

    /// For another process or a consumer group.
    pub(super) fn longest_wait(&self) -> Duration {
        self.run.pace.timeout.unwrap_or(Pace::default_timeout(None))
    }
}
