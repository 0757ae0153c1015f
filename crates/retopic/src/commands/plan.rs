use std::path::{Path, PathBuf};

use retopic_engine::{Request, Result, Source};
use retopic_planner::Options;

use crate::args::{PlanningArgs, Shared, StateArgs};
use crate::exit::Exit;
use crate::input;
use crate::run::PlanOnly;

#[derive(clap::Args)]
#[command(mut_arg("manifests", |manifests| manifests.required(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    manifest: ManifestArgs,
    #[command(flatten)]
    plan_only: PlanOnly,
    #[command(flatten)]
    planning: PlanningArgs,
    #[command(flatten)]
    state: StateArgs,
}

#[derive(clap::Args)]
pub(super) struct ManifestArgs {
    /// Files, folders, or - for stdin
    #[arg(value_name = "MANIFEST")]
    manifests: Vec<PathBuf>,
    /// The manifest's environment
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// Let `state: absent` delete topics
    #[arg(long)]
    pub allow_delete: bool,
}

impl ManifestArgs {
    pub(super) fn request(&self, planning: &PlanningArgs, state: &StateArgs) -> Result<Request> {
        let manifest = input::manifest(&self.manifests, self.env.as_deref())?;
        let options = Options { allow_delete: self.allow_delete, ..planning.options(&manifest.cluster, state) };
        Ok(Request { source: Source::Manifest(Box::new(manifest)), options })
    }

    pub(super) fn paths(&self) -> Vec<&Path> {
        self.manifests.iter().map(PathBuf::as_path).collect()
    }
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        let request = self.manifest.request(&self.planning, &self.state)?;
        self.plan_only.run(&request, &self.manifest.paths(), &self.state, shared).await
    }
}
