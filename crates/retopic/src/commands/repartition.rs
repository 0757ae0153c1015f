use std::time::Duration;

use clap::ArgGroup;
use retopic_engine::{LONGEST_LEASE, Options, Pace, Result, RunOptions};
use retopic_keys::repartition::{self, Cutover, Error, InPlace, Question, Session, Shard, Start};
use retopic_model::{Finding, GroupId, Manifest, Partitioner, RepartitionReport, Throttle, TopicName};
use retopic_render::Present;

use crate::args::keys::{KeyArgs, partition_count, partitioner};
use crate::args::{ClusterArgs, PlanningArgs, Shared, StateArgs, WriteArgs, duration, topic_name};
use crate::exit::Exit;
use crate::output::PAGE_FORMATS;
use crate::progress::Display;
use crate::{console, signals};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Copy a topic to one with another partition count, or go on with the copy
    Start(StartArgs),
    /// Show how far the copy is
    Status(Common),
    /// Once the producers have stopped: finish the copy, and give each consumer group its offsets
    Cutover(CutoverArgs),
    /// Give the source its configs and ACLs back, and keep the target
    Abort(Common),
}

#[derive(clap::Args)]
pub(crate) struct Common {
    /// The source topic
    #[arg(value_parser = topic_name, help_heading = None)]
    topic: TopicName,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    planning: PlanningArgs,
    #[command(flatten)]
    write: WriteArgs,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("way").required(true).args(["to", "in_place"]))]
pub(crate) struct StartArgs {
    /// The topic to create
    #[arg(long, value_name = "NEW", value_parser = topic_name, conflicts_with_all = ["quiet_for", "skip_groups"])]
    to: Option<TopicName>,
    /// Grow the topic under its own name, while its producers pause and its groups drain it
    #[arg(long, conflicts_with_all = ["partitioner", "grown_from", "follow", "shard", "dry_run"])]
    in_place: bool,
    /// The new partition count
    #[arg(long, value_name = "N", value_parser = partition_count())]
    partitions: usize,
    /// The hash that the producers use [default: detected]
    #[arg(long, value_name = "NAME", value_parser = partitioner(), ignore_case = true)]
    partitioner: Option<Partitioner>,
    /// The source's earlier partition counts, where its records are too few to show them
    #[arg(long, value_name = "N,…", value_delimiter = ',')]
    grown_from: Vec<usize>,
    /// Stay with the live tail until the cutover
    #[arg(long)]
    follow: bool,
    /// Do one part of the copy, counted from 0. All N must run at the same time
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Only show the plan
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pause: Pause,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub(crate) struct CutoverArgs {
    /// Give no offsets to a group that would read more records than this twice
    #[arg(long, value_name = "RECORDS")]
    max_replay: Option<u64>,
    #[command(flatten)]
    pause: Pause,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Pause {
    /// How long the topic must take no write before its producers count as stopped
    #[arg(long, value_name = "DURATION", default_value = "2s", value_parser = duration)]
    quiet_for: Duration,
    /// Leave this consumer group out; repeatable
    #[arg(long = "skip-group", value_name = "GROUP")]
    skip_groups: Vec<GroupId>,
}

impl Command {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        let (Self::Start(StartArgs { common, .. })
        | Self::Cutover(CutoverArgs { common, .. })
        | Self::Status(common)
        | Self::Abort(common)) = &self;
        shared.output.prepare(PAGE_FORMATS, &common.cluster.paths())?;
        let (manifest, display) = (common.cluster.load()?.unwrap_or_default(), Display::new());
        let options = common.planning.options(&manifest.cluster, &common.write.state);
        let client = shared.connection.connect().await?;
        let interrupt = signals::watch()?;
        let run = common.write.run_options(display.events(), interrupt.clone());
        let session = &Session::new(client, common.topic.clone(), manifest, options, run).await?;
        let confirm = &|question: Question| {
            display.finish();
            ask(&question, common.write.yes, shared)
        };
        let result = match &self {
            Self::Start(args) => match args.copy() {
                Some(copy) if args.dry_run => match repartition::plan(session, &copy).await {
                    Ok(plan) => return shared.output.emit(&plan, None).map(|()| Exit::Done),
                    Err(error) => Err(error),
                },
                Some(copy) => repartition::start(session, &copy, confirm).await,
                None => repartition::grow_in_place(session, &args.growth(), confirm).await,
            },
            Self::Status(_) => repartition::status(session).await,
            Self::Cutover(CutoverArgs { max_replay, pause: Pause { quiet_for, skip_groups }, .. }) => {
                let wanted =
                    Cutover { quiet_for: *quiet_for, max_replay: *max_replay, skip_groups: skip_groups.clone() };
                repartition::cutover(session, &wanted, confirm).await
            }
            Self::Abort(_) => repartition::abort(session, confirm).await,
        };
        display.finish();
        let report = match result {
            Ok(report) => report,
            Err(Error::Stopped(finding)) => {
                RepartitionReport { findings: vec![*finding], ..RepartitionReport::new(&common.topic) }
            }
            Err(Error::CouldNotRun(error)) => return Err(error),
        };
        shared.output.emit(&report, None)?;
        Ok(match report.findings.iter().any(Finding::is_error) {
            false => Exit::Done,
            true if interrupt.is_cancelled() => Exit::Interrupted,
            true => Exit::NotComplete,
        })
    }
}

/// `verify NEW --against OLD`.
pub(super) async fn compare(
    new: &KeyArgs,
    old: TopicName,
    manifest: Option<Manifest>,
    state: &StateArgs,
    shared: &Shared,
) -> Result<Exit> {
    let (client, display) = (shared.connection.connect().await?, Display::new());
    let options = Options { throttle: Throttle::Off, state_topic: state.state_topic.clone(), ..Options::default() };
    // It only reads, so it takes no lock and has nothing to wind down.
    let (state_dir, lock_wait, interrupt) = Default::default();
    let (pace, events) = (Pace { max_moves: None, timeout: None, stop_after: None }, display.events());
    let run =
        RunOptions { state: state.location(), state_dir, lock_wait, lease: LONGEST_LEASE, pace, events, interrupt };
    let session = Session::new(client, old, manifest.unwrap_or_default(), options, run).await?;
    let comparison = repartition::compare(&session, &new.topic, new.partitioner).await;
    display.finish();
    match comparison {
        Ok(comparison) => {
            shared.output.emit(&comparison, None)?;
            Ok(if comparison.findings.iter().any(Finding::is_error) { Exit::Findings } else { Exit::Done })
        }
        Err(Error::Stopped(finding)) => {
            console::show(
                &retopic_render::Problems(&[Finding { accept: None, ..*finding }]).page(shared.output.detail()),
            );
            Ok(Exit::Findings)
        }
        Err(Error::CouldNotRun(error)) => Err(error),
    }
}

impl StartArgs {
    fn copy(&self) -> Option<Start> {
        Some(Start {
            target: self.to.clone()?,
            partitions: self.partitions,
            partitioner: self.partitioner,
            grown_from: self.grown_from.clone(),
            shard: self.shard.unwrap_or_default(),
            follow: self.follow,
        })
    }

    fn growth(&self) -> InPlace {
        let Pause { quiet_for, skip_groups } = &self.pause;
        InPlace { partitions: self.partitions, quiet_for: *quiet_for, skip_groups: skip_groups.clone() }
    }
}

fn ask(question: &Question, yes: bool, shared: &Shared) -> Result<()> {
    let detail = shared.output.detail();
    let (page, words) = match question {
        Question::Start(plan) => (plan.page(detail), "Start the copy?"),
        Question::Grow(plan) => (plan.page(detail), "Are all producers paused, and may the topic grow?"),
        // The report at the end says the same to somebody who need not be asked.
        Question::Resume(_) | Question::Cutover(_) | Question::Replay(_) | Question::Abort(_) if yes => return Ok(()),
        Question::Resume(report) => (as_it_stands(report).page(detail), "Go on with the copy?"),
        Question::Cutover(report) => (as_it_stands(report).page(detail), "Have all producers stopped?"),
        Question::Replay(report) => (as_it_stands(report).page(detail), "Set offsets for groups with a replay too?"),
        Question::Abort(report) => (as_it_stands(report).page(detail), "Abort the repartition?"),
    };
    console::show(&page);
    console::confirm(words, yes).inspect(|()| console::write("\n"))
}

fn as_it_stands(report: &RepartitionReport) -> RepartitionReport {
    RepartitionReport { next_steps: Vec::new(), ..report.clone() }
}
