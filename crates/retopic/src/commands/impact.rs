use std::path::{Path, PathBuf};
use std::time::Duration;

use retopic_engine::{Error, Result};
use retopic_keys::{DEFAULT_SAMPLE, ImpactOptions, Subject, impact, impact_of_keys};
use retopic_model::{ImpactReport, Manifest, Size};

use crate::args::keys::{KeyArgs, partition_count, sample_size};
use crate::args::{ClusterArgs, Shared, duration};
use crate::exit::Exit;
use crate::output::PAGE_FORMATS;
use crate::{console, input};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The partition count to judge
    #[arg(long, value_name = "N", value_parser = partition_count())]
    partitions: usize,
    #[command(flatten)]
    key: KeyArgs,
    /// Read at most this much of the topic [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = sample_size, conflicts_with = "keys")]
    sample: Option<Size>,
    /// Watch live groups this long for the trend of their lag
    #[arg(long, value_name = "DURATION", default_value = "6s", value_parser = duration, conflicts_with = "keys")]
    watch: Duration,
    /// Take the keys from a file, one per line, and read no records
    #[arg(long, value_name = "FILE")]
    keys: Option<PathBuf>,
    /// The present partition count, so that `--keys` needs no cluster
    #[arg(long, value_name = "N", value_parser = partition_count(), requires = "keys")]
    from: Option<usize>,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.prepare(PAGE_FORMATS, &[&self.cluster.paths(), self.keys.as_deref().as_slice()].concat())?;
        let manifest = self.cluster.load()?;
        let options = ImpactOptions {
            partitions: self.partitions,
            partitioner: self.key.partitioner,
            sample: self.sample.unwrap_or(DEFAULT_SAMPLE),
            watch: self.watch,
            key_text: self.key.key_text(),
        };
        let report = match &self.keys {
            Some(path) => self.of_file(shared, path, manifest.as_ref(), options).await?,
            None => {
                let client = shared.connection.connect().await?;
                impact(&client, &Subject::read(&client, &self.key.topic, manifest.as_ref()).await?, &options).await?
            }
        };
        shared.output.emit(&report, None)?;
        Ok(Exit::of_findings(&report.findings))
    }

    async fn of_file(
        &self,
        shared: &Shared,
        path: &Path,
        manifest: Option<&Manifest>,
        options: ImpactOptions,
    ) -> Result<ImpactReport> {
        let (topic, file) = (&self.key.topic, input::text(path)?);
        let from = match self.from {
            Some(from) => from,
            None => {
                let client = shared.connection.connect().await.inspect_err(|_| {
                    console::say("The present partition count is read from the cluster; `--from N` needs none.")
                })?;
                Subject::read(&client, topic, manifest).await?.topic.partitions.len()
            }
        };
        let specs = manifest.map(|manifest| manifest.resolve([topic])).transpose().map_err(Error::Input)?;
        let declared =
            specs.iter().flatten().find(|spec| spec.name == *topic).and_then(|spec| spec.settings.partitioner);
        impact_of_keys(topic, from, &file, &ImpactOptions { partitioner: options.partitioner.or(declared), ..options })
    }
}
