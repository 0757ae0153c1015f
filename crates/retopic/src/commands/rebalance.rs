use retopic_engine::{Request, Result, Source};
use retopic_model::{BrokerId, Size};
use retopic_planner::placement::Goal;

use crate::args::{ClusterArgs, PlanningArgs, Shared, WriteArgs};
use crate::exit::Exit;
use crate::output::PLAN_FORMATS;
use crate::run::{self, PlanOnly};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Empty these brokers, live or dead, and move nothing else
    #[arg(long, value_name = "ID,…", value_delimiter = ',', conflicts_with_all = ["leaders_only", "max_bytes", "band"])]
    drain: Vec<i32>,
    /// Even out leaders, and copy nothing
    #[arg(long, conflicts_with_all = ["max_bytes", "band"])]
    leaders_only: bool,
    /// Copy at most this much, on the moves that help most
    #[arg(long, value_name = "SIZE")]
    max_bytes: Option<Size>,
    /// How far from the mean a broker may stay
    #[arg(long, value_name = "PERCENT", default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..=100))]
    band: u8,
    /// Carry the plan out
    #[arg(long, conflicts_with_all = ["out", "check", "snapshot"])]
    apply: bool,
    #[command(flatten)]
    plan_only: PlanOnly,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    planning: PlanningArgs,
    #[command(flatten)]
    write: WriteArgs,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        let goal = if !self.drain.is_empty() {
            Goal::Drain(self.drain.iter().copied().map(BrokerId).collect())
        } else if self.leaders_only {
            Goal::LeadersOnly
        } else {
            Goal::Even { max_bytes: self.max_bytes, band_percent: self.band }
        };
        let cluster = self.cluster.load()?.unwrap_or_default().cluster;
        let request = Request {
            options: self.planning.options(&cluster, &self.write.state),
            source: Source::Rebalance(goal, cluster),
        };
        if !self.apply {
            return self.plan_only.run(&request, &self.cluster.paths(), &self.write.state, shared).await;
        }
        shared.output.prepare(PLAN_FORMATS, &self.cluster.paths())?;
        run::apply(&shared.connection.connect().await?, &request, &self.write, shared).await
    }
}
