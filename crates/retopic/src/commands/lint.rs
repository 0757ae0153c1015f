use std::path::{Path, PathBuf};

use retopic_engine::{Error, Result, documents, files};
use retopic_model::{Baseline, Selection, TopicGlob};
use retopic_planner::lint::{self, ClientConfig};

use crate::args::Shared;
use crate::exit::Exit;
use crate::output::LINT_FORMATS;
use crate::{console, input};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, folders, or - for stdin
    #[arg(value_name = "MANIFEST", required = true)]
    manifests: Vec<PathBuf>,
    /// The manifest's environment
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// Check only these topics; repeatable
    #[arg(long = "topic", value_name = "GLOB")]
    topics: Vec<TopicGlob>,
    /// Pass over the findings that this file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// List today's findings in this file, for `--baseline`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "topics"])]
    write_baseline: Option<PathBuf>,
    /// A producer's or consumer's properties, to check against each topic; repeatable
    #[arg(long = "client-config", value_name = "FILE")]
    clients: Vec<PathBuf>,
}

impl Args {
    pub(super) fn run(self, shared: &Shared) -> Result<Exit> {
        let inputs: Vec<&Path> =
            self.manifests.iter().chain(&self.clients).chain(&self.baseline).map(PathBuf::as_path).collect();
        shared.output.prepare_with(self.write_baseline.as_deref(), LINT_FORMATS, &inputs)?;
        let loaded = retopic_manifest::load(&self.manifests, self.env.as_deref()).map_err(Error::Input)?;
        let clients: Vec<ClientConfig> = self.clients.iter().map(|path| client(path)).collect::<Result<_>>()?;
        let selection = Selection(self.topics);
        let mut report = lint::lint(&loaded.manifest, &selection, &clients).map_err(Error::Input)?;
        report.findings.extend(loaded.warnings);

        let baseline = match (&self.baseline, &self.write_baseline) {
            (Some(path), _) => documents::baseline(input::text(path)?)?,
            (None, Some(path)) => {
                let baseline = lint::baseline_of(&report.findings);
                files::save(path, &baseline)?;
                console::say(&format!("Wrote {}. Commit it, and pass it as `--baseline` from now on.", path.display()));
                baseline
            }
            (None, None) => Baseline::default(),
        };
        let report = lint::less_baseline(report, &baseline, &selection);
        shared.output.emit(&report, None)?;
        Ok(Exit::of_findings(&report.findings))
    }
}

fn client(path: &Path) -> Result<ClientConfig> {
    ClientConfig::new(&path.display().to_string(), &retopic_kafka::read_properties(path)?).map_err(Error::Input)
}
