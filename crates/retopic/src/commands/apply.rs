use std::path::{Path, PathBuf};

use clap::ArgGroup;
use retopic_engine::{Error, Request, Result, Source, documents};
use retopic_model::{ClusterSpec, Step, named};

use super::plan::ManifestArgs;
use crate::args::{PlanningArgs, Shared, WriteArgs};
use crate::exit::Exit;
use crate::run::{self, PlanOnly};
use crate::{input, output};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("source").required(true).args(["manifests", "plan", "reassignment"]))]
pub(crate) struct Args {
    #[command(flatten)]
    manifest: ManifestArgs,
    /// Run a plan that was saved with `--out`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["env", "accept"])]
    plan: Option<PathBuf>,
    /// Run the JSON that kafka-reassign-partitions.sh reads
    #[arg(long, value_name = "FILE", conflicts_with = "env")]
    reassignment: Option<PathBuf>,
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
        let request = self.request()?;
        let files = [&self.plan, &self.reassignment].into_iter().filter_map(Option::as_deref);
        let inputs: Vec<&Path> = self.manifest.paths().into_iter().chain(files).collect();
        if self.dry_run {
            return PlanOnly::default().run(&request, &inputs, &self.write.state, shared).await;
        }
        shared.output.prepare(output::PLAN_FORMATS, &inputs)?;
        run::apply(&shared.connection.connect().await?, &request, &self.write, shared).await
    }

    fn request(&self) -> Result<Request> {
        let mut options = self.planning.options(&ClusterSpec::default(), &self.write.state);
        let source = match (&self.plan, &self.reassignment) {
            (Some(path), _) => {
                let plan = documents::plan(input::text(path)?)?;
                let selected = plan.changes().filter(|topic| options.selection.includes(&topic.name));
                let deleted: Vec<_> =
                    selected.filter(|topic| topic.steps.contains(&Step::Delete)).map(|topic| &topic.name).collect();
                if !deleted.is_empty() && !self.manifest.allow_delete {
                    return Err(Error::Usage(format!(
                        "the plan deletes {}, which needs `--allow-delete`",
                        named("topic", deleted)
                    )));
                }
                options.defers_to_slower_throttle = false;
                options.throttle = self.planning.throttle.unwrap_or(plan.cost.throttle);
                Source::Saved(Box::new(plan))
            }
            (_, Some(path)) => Source::Reassignment(documents::reassignment(input::text(path)?)?),
            (None, None) => return self.manifest.request(&self.planning, &self.write.state),
        };
        Ok(Request { source, options })
    }
}
