//! Choices that shape a plan.

use std::path::{Path, PathBuf};

use retopic_engine::Result;
use retopic_model::{Acceptance, BrokerId, ClusterSpec, Manifest, Selection, Throttle, TopicGlob};
use retopic_planner::Options;
use retopic_planner::placement::Limits;

use super::StateArgs;
use crate::input;

#[derive(clap::Args)]
#[command(next_help_heading = "Planning")]
pub(crate) struct PlanningArgs {
    /// Act only on these topics, such as a canary; repeatable
    #[arg(long = "topic", value_name = "GLOB")]
    topics: Vec<TopicGlob>,
    /// Take on a blocking finding for this run; repeatable
    #[arg(long, value_name = "CODE[=VALUE][:GLOB]")]
    accept: Vec<Acceptance>,
    /// The copy rate per broker and direction [default: 50MB/s, or a saved plan's]
    #[arg(long, value_name = "RATE|off")]
    pub throttle: Option<Throttle>,
    /// Never fill a log directory beyond this
    #[arg(long, value_name = "PERCENT", default_value_t = Limits::default().max_disk_percent, value_parser = clap::value_parser!(u8).range(1..=100))]
    max_disk_percent: u8,
    /// Never give these brokers a replica
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    exclude_brokers: Vec<i32>,
}

impl PlanningArgs {
    pub(crate) fn options(&self, cluster: &ClusterSpec, state: &StateArgs) -> Options {
        let in_manifest = cluster.exclude_brokers.iter().map(|id| id.value);
        Options {
            selection: Selection(self.topics.clone()),
            accept: self.accept.clone(),
            allow_delete: false,
            limits: Limits {
                excluded: self.exclude_brokers.iter().copied().map(BrokerId).chain(in_manifest).collect(),
                max_disk_percent: self.max_disk_percent,
            },
            throttle: self.throttle.unwrap_or_default(),
            defers_to_slower_throttle: self.throttle.is_none(),
            state_topic: state.state_topic.clone(),
            repartition: None,
        }
    }
}

/// For commands that need no manifest, but heed one.
#[derive(clap::Args)]
pub(crate) struct ClusterArgs {
    /// A manifest, for the cluster's id, its excluded brokers and each topic's limits; repeatable
    #[arg(long = "manifest", value_name = "PATH")]
    manifests: Vec<PathBuf>,
    /// The manifest's environment
    #[arg(long, value_name = "NAME", requires = "manifests")]
    env: Option<String>,
}

impl ClusterArgs {
    pub(crate) fn load(&self) -> Result<Option<Manifest>> {
        (!self.manifests.is_empty()).then(|| input::manifest(&self.manifests, self.env.as_deref())).transpose()
    }

    pub(crate) fn paths(&self) -> Vec<&Path> {
        self.manifests.iter().map(PathBuf::as_path).collect()
    }
}
