//! The two ways in which a request is carried out, shared by the commands that make plans.

use std::path::{Path, PathBuf};

use retopic_engine::{Applied, Request, Result, Source, documents, files};
use retopic_kafka::Client;
use retopic_model::Plan;
use retopic_render::Present;

use crate::args::{Shared, StateArgs, WriteArgs};
use crate::exit::Exit;
use crate::progress::Display;
use crate::{console, input, output, signals};

/// What `plan` and a `rebalance` without `--apply` do with a plan.
#[derive(clap::Args, Default)]
pub(crate) struct PlanOnly {
    /// Save the plan, for `apply --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Exit 3 if anything would change
    #[arg(long)]
    check: bool,
    /// Plan against a snapshot, with no cluster
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
}

impl PlanOnly {
    pub(crate) async fn run(
        &self,
        request: &Request,
        inputs: &[&Path],
        state: &StateArgs,
        shared: &Shared,
    ) -> Result<Exit> {
        let inputs = [inputs, self.snapshot.as_deref().as_slice()].concat();
        shared.output.prepare_with(self.out.as_deref(), output::PLAN_FORMATS, &inputs)?;
        let plan = match &self.snapshot {
            Some(path) => retopic_engine::plan_offline(&documents::snapshot(input::text(path)?)?, request)?,
            None if self.check => {
                retopic_engine::check(&shared.connection.connect().await?, request, &state.location()).await?
            }
            None => retopic_engine::plan(&shared.connection.connect().await?, request, &state.location()).await?,
        };
        self.out.iter().try_for_each(|path| files::save(path, &plan))?;
        shared.output.emit(&plan, Some(&plan))?;
        match (&self.out, &request.source) {
            _ if !plan.has_changes() || self.snapshot.is_some() => {}
            (Some(path), _) => console::hint(&format!("`retopic apply --plan {}` carries it out.", path.display())),
            (None, Source::Rebalance(..)) => console::hint("Nothing was moved: `--apply` carries this plan out."),
            (None, _) => {}
        }
        Ok(Exit::of_plan(&plan, self.check))
    }
}

/// Shows the plan, asks, applies and reports. The caller has prepared the output.
pub(crate) async fn apply(client: &Client, request: &Request, write: &WriteArgs, shared: &Shared) -> Result<Exit> {
    let (display, interrupt) = (Display::new(), signals::watch()?);
    let options = write.run_options(display.events(), interrupt.clone());
    let mut confirm = |plan: &Plan| {
        console::show(&plan.page(shared.output.detail()));
        console::confirm("Apply this plan?", write.yes).inspect(|()| console::write("\n"))
    };
    let applied = retopic_engine::apply(client, request, &options, &mut confirm).await;
    display.finish();
    let Applied { plan, report, folder } = applied?;
    if plan.has_changes() {
        console::say(&format!("The snapshot from before, the plan and the report are in {}", folder.display()));
        console::write("\n");
    }
    shared.output.emit(&report, Some(&plan))?;
    Ok(match report.succeeded() {
        true => Exit::Done,
        false if interrupt.is_cancelled() => Exit::Interrupted,
        false => Exit::NotComplete,
    })
}
