use std::path::{Path, PathBuf};

use retopic_engine::{Error, Result};
use retopic_model::config::{self, RETENTION_MS};
use retopic_model::{Rate, Selection, Size, SizeReport, TopicGlob, TopicName, Workload};
use retopic_planner::sizing::{self, Demand, Margins};

use crate::args::Shared;
use crate::exit::Exit;
use crate::input;
use crate::output::PAGE_FORMATS;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Size each topic that has a `workload` here. Flags win over it
    #[arg(value_name = "MANIFEST", group = "source")]
    manifests: Vec<PathBuf>,
    /// The same, as other commands spell it
    #[arg(long = "manifest", value_name = "PATH", group = "source", hide = true)]
    flagged_manifests: Vec<PathBuf>,
    /// The manifest's environment
    #[arg(long, value_name = "NAME", requires = "source")]
    env: Option<String>,
    /// Size only these topics of the manifest; repeatable
    #[arg(long = "topic", value_name = "GLOB", requires = "source")]
    topics: Vec<TopicGlob>,
    /// The name for the entry to paste
    #[arg(long, default_value = "my.new.topic", conflicts_with = "source")]
    name: String,

    /// The highest rate of writes, such as 50MB/s
    #[arg(long, value_name = "RATE", help_heading = "Workload")]
    peak_throughput: Option<Rate>,
    /// What one consumer instance can process, such as 8MB/s
    #[arg(long, value_name = "RATE", help_heading = "Workload")]
    consumer_throughput: Option<Rate>,
    /// How many consumer instances must have a partition
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Workload")]
    instances: Option<u64>,
    /// Records per day, such as 200000000 or 2e8
    #[arg(long, value_name = "N", value_parser = messages, help_heading = "Workload")]
    messages_per_day: Option<u64>,
    /// A typical record as it is stored, such as 1KB
    #[arg(long, value_name = "SIZE", value_parser = Workload::parse_message_size, help_heading = "Workload")]
    message_size: Option<Size>,
    /// How long records are kept, such as 3d, or -1 for ever [default: 7d]
    #[arg(long, value_name = "TIME", value_parser = retention, allow_negative_numbers = true, help_heading = "Workload")]
    retention: Option<i64>,

    /// Round the partitions up to a multiple of this
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), help_heading = "Cluster")]
    brokers: Option<u16>,
    /// Replicas of each partition [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i16::MAX.into()), help_heading = "Cluster")]
    replication_factor: Option<u16>,
    /// Spare partitions, since adding some later moves keys
    #[arg(long, value_name = "PERCENT", default_value = "50", value_parser = percent, help_heading = "Cluster")]
    headroom: u16,
    /// The writes that one partition is trusted with
    #[arg(long, value_name = "RATE", default_value = "10MB/s", help_heading = "Cluster")]
    partition_throughput: Rate,
}

impl Args {
    pub(super) fn run(self, shared: &Shared) -> Result<Exit> {
        let manifests = [self.manifests, self.flagged_manifests].concat();
        shared.output.prepare(PAGE_FORMATS, &manifests.iter().map(PathBuf::as_path).collect::<Vec<&Path>>())?;
        let demand = Demand {
            workload: Workload {
                messages_per_day: self.messages_per_day,
                message_size: self.message_size,
                peak_throughput: self.peak_throughput,
                consumer_throughput: self.consumer_throughput,
            },
            instances: self.instances,
            retention_ms: self.retention,
            replication_factor: self.replication_factor.map(Into::into),
        };
        let margins = Margins {
            brokers: self.brokers.map(Into::into),
            headroom_percent: self.headroom.into(),
            partition_throughput: self.partition_throughput,
        };
        let report = if manifests.is_empty() {
            SizeReport {
                topics: vec![sizing::size(&TopicName::from(self.name), &demand, margins).map_err(Error::Usage)?],
            }
        } else {
            let manifest = input::manifest(&manifests, self.env.as_deref())?;
            sizing::size_manifest(&manifest, &Selection(self.topics), &demand, margins).map_err(Error::Input)?
        };
        shared.output.emit(&report, None)?;
        Ok(Exit::Done)
    }
}

fn messages(text: &str) -> std::result::Result<u64, String> {
    let count = i64::try_from(config::whole_number(text)?).ok().and_then(|count| count.try_into().ok());
    count.ok_or_else(|| format!("`{text}` is out of range"))
}

/// A manifest's `retention.ms` names its unit. Here `3` is far more often meant as days than as milliseconds.
fn retention(text: &str) -> std::result::Result<i64, String> {
    if config::whole_number(text).is_ok_and(|number| number > 0) {
        return Err(format!("`{text}` has no unit; write one, such as `{text}d`"));
    }
    config::parse(RETENTION_MS, text)?.parse().map_err(|_| format!("`{text}` is not a duration"))
}

fn percent(text: &str) -> std::result::Result<u16, String> {
    text.trim().trim_end_matches('%').parse().map_err(|_| format!("`{text}` is not a whole percentage such as `50`"))
}
