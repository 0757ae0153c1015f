//! Reads what a plan needs, and no more, then asks the planner.

use std::collections::BTreeSet;

use retopic_kafka::Client;
use retopic_model::codes::plan::UNVERIFIED;
use retopic_model::codes::run::LEFT_OPEN;
use retopic_model::config::MIN_ISR;
use retopic_model::{
    ClusterSpec, Finding, Manifest, Move, Plan, Replicas, Snapshot, Step, TopicName, TopicPartition, TopicSpec,
    WriteKind,
};
use retopic_planner::placement::Goal;
use retopic_planner::{Options, Planner, TopicHistory, Unfinished, needs};

use crate::observe::{self, ConfigKeys, Details};
use crate::preflight::{self, Purpose};
use crate::state::{Log, State};
use crate::{Error, Recorded, Result, StateLocation};

/// Where a plan comes from.
pub enum Source {
    Manifest(Box<Manifest>),
    Saved(Box<Plan>),
    Reassignment(Vec<(TopicPartition, Replicas)>),
    Rebalance(Goal, ClusterSpec),
    Rollback(Recorded),
    /// Cancels every move that the journal lists.
    Cancel,
}

pub struct Request {
    pub source: Source,
    pub options: Options,
}

/// The cluster as far as one source needs it.
pub(crate) struct Seen {
    pub snapshot: Snapshot,
    specs: Vec<TopicSpec>,
    /// Nothing differs and nothing moves, so the journal cannot change the plan.
    is_quiet: bool,
}

/// Plans against a live cluster. It never writes.
pub async fn plan(client: &Client, request: &Request, location: &StateLocation) -> Result<Plan> {
    plan_with_journal(client, request, location, false).await
}

/// Like [`plan`], but reads the journal even where nothing differs, since what a run left open is drift too.
pub async fn check(client: &Client, request: &Request, location: &StateLocation) -> Result<Plan> {
    plan_with_journal(client, request, location, true).await
}

async fn plan_with_journal(client: &Client, request: &Request, location: &StateLocation, always: bool) -> Result<Plan> {
    let (source, options) = (&request.source, &request.options);
    let mut seen = see(client, source, options).await?;
    let state = if always || !seen.is_quiet {
        async { State::of(&Log::open(client, location).await?) }.await
    } else {
        Ok(State::default())
    };
    let unfinished = state
        .iter()
        .map(|state| state.unfinished(|run| state.claims.contains_key(run), |topic, open| request.cancels(topic, open)))
        .next();
    let mut plan = seen.decide(client, source, options, &unfinished.unwrap_or_default()).await?;
    match state {
        Ok(state) => {
            let next = "`retopic status` has the details. Once no run is alive, `retopic apply` clears it up.";
            plan.findings.extend(
                state
                    .open(|_| true)
                    .leftovers()
                    .into_iter()
                    .map(|message| Finding::warning(LEFT_OPEN, message).next(next)),
            );
        }
        Err(error) if plan.is_blocked() => {
            plan.findings.push(Finding::warning(
                UNVERIFIED,
                format!("moves left by earlier runs look like somebody else's, since {error}"),
            ));
        }
        Err(_) => {}
    }
    preflight::check(client, &mut plan, Purpose::Plan).await;
    Ok(plan)
}

/// Plans against a snapshot.
pub fn plan_offline(snapshot: &Snapshot, request: &Request) -> Result<Plan> {
    let specs = request.source.specs(snapshot, &request.options)?;
    request.source.decide(Planner::new(snapshot, &request.options, &Unfinished::default()), &specs)
}

impl Request {
    /// Whether a move that an earlier run left running is to be cancelled, and not finished.
    pub(crate) fn cancels(&self, topic: &TopicName, open: &Move) -> bool {
        match &self.source {
            Source::Cancel => true,
            Source::Rollback(recorded) => self.options.selection.includes(topic) && recorded.made(topic, open),
            _ => false,
        }
    }
}

impl Source {
    pub(crate) fn command(&self) -> &'static str {
        match self {
            Self::Manifest(_) | Self::Saved(_) | Self::Reassignment(_) => "apply",
            Self::Rebalance(..) => "rebalance",
            Self::Rollback(_) => "rollback",
            Self::Cancel => "cancel",
        }
    }

    fn specs(&self, snapshot: &Snapshot, options: &Options) -> Result<Vec<TopicSpec>> {
        let require_match =
            |names: Vec<&TopicName>| match retopic_planner::unmatched_patterns(&options.selection, names.into_iter()) {
                mistakes if mistakes.is_empty() => Ok(Vec::new()),
                mistakes => Err(mistakes),
            };
        match self {
            Self::Manifest(manifest) => retopic_planner::resolve(manifest, snapshot, options),
            Self::Rebalance(_, cluster) => retopic_planner::require_cluster(cluster, snapshot).map(|()| Vec::new()),
            Self::Saved(plan) => require_match(plan.topics.iter().map(|topic| &topic.name).collect()),
            Self::Rollback(recorded) => require_match(recorded.topics.iter().map(|topic| &topic.name).collect()),
            _ => Ok(Vec::new()),
        }
        .map_err(Error::Input)
    }

    fn decide(&self, planner: Planner, specs: &[TopicSpec]) -> Result<Plan> {
        match self {
            Self::Manifest(manifest) => planner.manifest(manifest, specs).map_err(Error::Input),
            Self::Saved(plan) => planner.saved(plan).map_err(Error::Stale),
            Self::Reassignment(targets) => planner.reassignment(targets).map_err(Error::Input),
            Self::Rebalance(goal, _) => planner.rebalance(goal).map_err(Error::Input),
            Self::Rollback(recorded) => Ok(planner.rollback(&recorded.topics)),
            Self::Cancel => Ok(planner.leftovers()),
        }
    }
}

pub(crate) async fn see(client: &Client, source: &Source, options: &Options) -> Result<Seen> {
    let snapshot = match source {
        Source::Manifest(manifest) => return see_for_manifest(client, manifest, options).await,
        Source::Saved(plan) => {
            let steps = plan.changes().map(|topic| (&topic.name, topic.steps.as_slice()));
            let assumed_empty = plan.changes().filter(|topic| topic.assumes_empty).map(|topic| topic.name.clone());
            see_for_steps(client, steps.collect(), assumed_empty.collect()).await?
        }
        Source::Rollback(recorded) => {
            let sets_config =
                |topic: &&TopicHistory| topic.steps.iter().any(|step| step.kind() == WriteKind::AlterConfigs);
            let steps = recorded.topics.iter().map(|topic| (&topic.name, topic.steps.as_slice()));
            see_for_steps(
                client,
                steps.collect(),
                recorded.topics.iter().filter(sets_config).map(|topic| topic.name.clone()).collect(),
            )
            .await?
        }
        Source::Reassignment(targets) => {
            let names: BTreeSet<_> = targets.iter().map(|(at, _)| &at.topic).collect();
            let moving = [Step::reassign(Vec::new())];
            see_for_steps(client, names.into_iter().map(|name| (name, moving.as_slice())).collect(), Vec::new()).await?
        }
        Source::Rebalance(..) => {
            let mut snapshot = observe::layout(client, &[]).await?;
            let configs =
                snapshot.topics.iter().map(|topic| (topic.name.clone(), Some(vec![MIN_ISR.into()]))).collect();
            observe::add_details(client, &mut snapshot, &Details { configs, storage: true, ..Details::default() })
                .await?;
            snapshot
        }
        Source::Cancel => observe::layout(client, &[]).await?,
    };
    Ok(Seen { specs: source.specs(&snapshot, options)?, snapshot, is_quiet: false })
}

async fn see_for_manifest(client: &Client, manifest: &Manifest, options: &Options) -> Result<Seen> {
    let selected = |spec: &&TopicSpec| options.selection.includes(&spec.name);
    // Named topics are known before the cluster answers, so their configs ride in the first round trip.
    let named = manifest.resolve([]).map_err(Error::Input)?;
    let first_keys: Vec<_> = named.iter().filter(selected).filter_map(declared_keys).collect();
    let mut snapshot = observe::layout(client, &first_keys).await?;
    let specs = if manifest.patterns.is_empty() {
        retopic_planner::require_cluster(&manifest.cluster, &snapshot).map(|()| named)
    } else {
        retopic_planner::resolve(manifest, &snapshot, options)
    };
    let specs = specs.map_err(Error::Input)?;
    let topics_at_first = snapshot.topics.len();
    observe::confirm_absent(client, &mut snapshot, specs.iter().filter(selected).map(|spec| &spec.name)).await?;
    let appeared = snapshot.topics.len() > topics_at_first;
    let is_unread =
        |spec: &&TopicSpec| appeared || first_keys.binary_search_by(|(name, _)| name.cmp(&spec.name)).is_err();
    let configs = specs.iter().filter(selected).filter(is_unread).filter_map(declared_keys).collect();
    observe::add_details(client, &mut snapshot, &Details { configs, ..Details::default() }).await?;

    let needs = needs::details(specs.iter().filter(selected), &snapshot, manifest.policy.is_some());
    let details = Details {
        configs: Vec::new(),
        storage: needs.storage,
        defaults: needs.defaults,
        groups: needs.groups,
        acls: needs.acls,
    };
    observe::add_details(client, &mut snapshot, &details.with_configs(&needs.configs)).await?;
    let record_checks = needs::record_checks(specs.iter().filter(selected), &snapshot);
    observe::add_record_presence(client, &mut snapshot, &record_checks).await;

    let mut partitions = snapshot.topics.iter().flat_map(|topic| &topic.partitions);
    let is_quiet = needs.nothing_differs() && partitions.all(|partition| partition.reassignment.is_none());
    Ok(Seen { snapshot, specs, is_quiet })
}

fn declared_keys(spec: &TopicSpec) -> Option<ConfigKeys> {
    let config = &spec.settings.config;
    let keys = config.keys().cloned().chain((!config.contains_key(MIN_ISR)).then(|| MIN_ISR.to_owned()));
    (!config.is_empty()).then(|| (spec.name.clone(), Some(keys.collect())))
}

/// Reads what these steps, or their undoing, depend on.
async fn see_for_steps(
    client: &Client,
    topics: Vec<(&TopicName, &[Step])>,
    record_checks: Vec<TopicName>,
) -> Result<Snapshot> {
    let any = |kind| topics.iter().flat_map(|(_, steps)| *steps).any(|step| step.kind() == kind);
    let names = || topics.iter().map(|(name, _)| *name);
    let mut snapshot = observe::layout(client, &[]).await?;
    observe::confirm_absent(client, &mut snapshot, names()).await?;
    let details = Details {
        storage: any(WriteKind::Reassign) || any(WriteKind::CreatePartitions) || any(WriteKind::CreateTopics),
        defaults: any(WriteKind::AlterConfigs),
        acls: any(WriteKind::AlterAcls),
        groups: any(WriteKind::CreatePartitions) || any(WriteKind::DeleteTopics),
        ..Details::default()
    };
    observe::add_details(client, &mut snapshot, &details.with_configs(names())).await?;
    observe::add_record_presence(client, &mut snapshot, &record_checks).await;
    Ok(snapshot)
}

impl Seen {
    pub(crate) async fn decide(
        &mut self,
        client: &Client,
        source: &Source,
        options: &Options,
        unfinished: &Unfinished,
    ) -> Result<Plan> {
        let open =
            unfinished.to_finish.keys().chain(unfinished.to_cancel.keys()).chain(unfinished.lowered_min_isr.keys());
        let open: BTreeSet<_> = open.collect();
        let details = Details { storage: !open.is_empty(), ..Details::default() }.with_configs(open);
        observe::add_details(client, &mut self.snapshot, &details).await?;
        source.decide(Planner::new(&self.snapshot, options, unfinished), &self.specs)
    }
}
