//! Where state lives, and the limits on a run.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use retopic_engine::{Events, LONGEST_LEASE, Pace, RunOptions, StateLocation};
use retopic_model::TopicName;
use retopic_planner::DEFAULT_STATE_TOPIC;
use tokio_util::sync::CancellationToken;

use super::{duration, topic_name};

#[derive(Clone, Copy, clap::ValueEnum)]
enum StateKind {
    Cluster,
    Local,
}

#[derive(clap::Args)]
#[command(next_help_heading = "State")]
pub(crate) struct StateArgs {
    /// Where the lock and the journal live
    #[arg(long, env = "RETOPIC_STATE", hide_env_values = true, default_value = "cluster", ignore_case = true)]
    state: StateKind,
    /// The topic for `--state cluster`
    #[arg(long, env = "RETOPIC_STATE_TOPIC", hide_env_values = true, value_name = "TOPIC", default_value = DEFAULT_STATE_TOPIC, value_parser = topic_name)]
    pub state_topic: TopicName,
    /// The folder for run folders, and for `--state local`
    #[arg(long, env = "RETOPIC_STATE_DIR", hide_env_values = true, value_name = "DIR", default_value = ".retopic")]
    state_dir: PathBuf,
}

impl StateArgs {
    pub(crate) fn location(&self) -> StateLocation {
        match self.state {
            StateKind::Cluster => StateLocation::Cluster(self.state_topic.clone()),
            StateKind::Local => StateLocation::Local(self.state_dir.clone()),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub(crate) struct WriteArgs {
    /// Go ahead without asking
    #[arg(short, long)]
    pub yes: bool,
    /// Move at most this many partitions at once
    #[arg(long, value_name = "N")]
    max_moves: Option<NonZeroUsize>,
    /// Stop waiting after this long, and leave moves running [default: 2h, or twice the estimate]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
    /// Start nothing new after this long, and finish what runs
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    stop_after: Option<Duration>,
    /// How long to wait for a live holder of the lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    pub lock_wait: Duration,
    /// How long the lock holds without renewal; a killed run is taken over after 1.5 times this
    #[arg(long, env = "RETOPIC_LEASE", hide_env_values = true, value_name = "DURATION", default_value = "20s", value_parser = lease, hide_short_help = true)]
    lease: Duration,
    #[command(flatten)]
    pub state: StateArgs,
}

impl WriteArgs {
    pub(crate) fn run_options(&self, events: Events, interrupt: CancellationToken) -> RunOptions {
        RunOptions {
            state: self.state.location(),
            state_dir: self.state.state_dir.clone(),
            lock_wait: self.lock_wait,
            lease: self.lease,
            pace: Pace {
                max_moves: self.max_moves.map(NonZeroUsize::get),
                timeout: self.timeout,
                stop_after: self.stop_after,
            },
            events,
            interrupt,
        }
    }
}

fn lease(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_secs(1)..=LONGEST_LEASE;
    duration(text)
        .and_then(|time| if allowed.contains(&time) { Ok(time) } else { Err("a lease is from 1s to 20s".into()) })
}
