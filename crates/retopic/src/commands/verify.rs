use retopic_engine::Result;
use retopic_keys::{Subject, VerifyOptions, VersionField, verify};
use retopic_model::{Size, TopicName};

use crate::args::keys::{KeyArgs, partition_count, sample_size};
use crate::args::{ClusterArgs, Shared, StateArgs, topic_name};
use crate::exit::Exit;
use crate::output::PAGE_FORMATS;
use crate::progress::Display;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Find keys whose version goes backwards: a JSON pointer into the value, or header:NAME
    #[arg(long, value_name = "/POINTER|header:NAME")]
    version_field: Option<VersionField>,
    /// The partition count before the growth, where neither the journal nor the keys show it
    #[arg(long, value_name = "N", value_parser = partition_count())]
    from: Option<usize>,
    /// Read only this much, in place of everything
    #[arg(long, value_name = "SIZE", value_parser = sample_size, num_args = 0..=1, default_missing_value = "64MiB")]
    sample: Option<Size>,
    /// Compare every record with those of the topic that this one was repartitioned from
    #[arg(long, value_name = "OLD", value_parser = topic_name, conflicts_with_all = ["version_field", "from", "sample"])]
    against: Option<TopicName>,
    #[command(flatten)]
    key: KeyArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    state: StateArgs,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.prepare(PAGE_FORMATS, &self.cluster.paths())?;
        let manifest = self.cluster.load()?;
        if let Some(old) = self.against {
            return super::repartition::compare(&self.key, old, manifest, &self.state, shared).await;
        }
        let client = shared.connection.connect().await?;
        let subject = Subject::read(&client, &self.key.topic, manifest.as_ref()).await?;
        let options = VerifyOptions {
            partitioner: self.key.partitioner,
            from: self.from,
            version_field: self.version_field,
            sample: self.sample,
            key_text: self.key.key_text(),
            journal: self.state.location(),
        };
        let display = Display::new();
        let report = verify(&client, &subject, &options, &display.events()).await;
        display.finish();
        let report = report?;
        shared.output.emit(&report, None)?;
        Ok(Exit::of_findings(&report.findings))
    }
}
