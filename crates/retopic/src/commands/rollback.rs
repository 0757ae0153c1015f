use retopic_engine::{Request, Result, Source};
use retopic_model::ClusterSpec;

use crate::args::{PlanningArgs, Shared, WriteArgs};
use crate::console;
use crate::exit::Exit;
use crate::output::PLAN_FORMATS;
use crate::run::{self, PlanOnly};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run id from `retopic status` [default: the newest run that changed anything]
    run: Option<String>,
    /// Only show the plan
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    planning: PlanningArgs,
    #[command(flatten)]
    write: WriteArgs,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.prepare(PLAN_FORMATS, &[])?;
        let (client, state) = (shared.connection.connect().await?, &self.write.state);
        let recorded = retopic_engine::run_to_undo(&client, &state.location(), self.run.as_deref()).await?;
        console::say(&format!("Rolling back {}", recorded.run));
        recorded.adopted.iter().for_each(|earlier| console::say(&format!("  and {earlier}, which it took over")));
        console::write("\n");
        let request = Request {
            source: Source::Rollback(recorded),
            options: self.planning.options(&ClusterSpec::default(), state),
        };
        if self.dry_run {
            return PlanOnly::default().run(&request, &[], state, shared).await;
        }
        run::apply(&client, &request, &self.write, shared).await
    }
}
