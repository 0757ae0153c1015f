use std::path::PathBuf;

use retopic_engine::{Result, documents, health};
use retopic_model::{BrokerId, Selection, TopicGlob};
use retopic_planner::Options;
use retopic_planner::placement::Limits;

use crate::args::{ClusterArgs, Shared, StateArgs};
use crate::exit::Exit;
use crate::input;
use crate::output::HEALTH_FORMATS;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Audit only these topics and the groups that read them; repeatable
    #[arg(long = "topic", value_name = "GLOB")]
    topics: Vec<TopicGlob>,
    /// Report a log directory that is fuller than this
    #[arg(long, value_name = "PERCENT", default_value_t = Limits::default().max_disk_percent, value_parser = clap::value_parser!(u8).range(1..=100))]
    max_disk_percent: u8,
    /// Leave these brokers out of the skew
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    exclude_brokers: Vec<i32>,
    /// Audit a snapshot, with no cluster
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    state: StateArgs,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        let inputs = [&self.cluster.paths(), self.snapshot.as_deref().as_slice()].concat();
        shared.output.prepare(HEALTH_FORMATS, &inputs)?;
        let manifest = self.cluster.load()?;
        let in_manifest = manifest.iter().flat_map(|manifest| &manifest.cluster.exclude_brokers).map(|id| id.value);
        let excluded = self.exclude_brokers.into_iter().map(BrokerId).chain(in_manifest).collect();
        let options = Options {
            selection: Selection(self.topics),
            limits: Limits { excluded, max_disk_percent: self.max_disk_percent },
            state_topic: self.state.state_topic,
            ..Options::default()
        };
        let report = match &self.snapshot {
            Some(path) => {
                health::audit_offline(&documents::snapshot(input::text(path)?)?, manifest.as_ref(), &options)?
            }
            None => health::audit(&shared.connection.connect().await?, manifest.as_ref(), &options).await?,
        };
        shared.output.emit(&report, None)?;
        Ok(if report.has_errors() { Exit::Findings } else { Exit::Done })
    }
}
