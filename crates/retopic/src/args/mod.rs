//! Flags that several commands share.

mod connection;
pub(crate) mod keys;
mod planning;
mod values;
mod writing;

use clap::Parser;
pub(crate) use connection::Connection;
pub(crate) use planning::{ClusterArgs, PlanningArgs};
pub(crate) use values::{duration, topic_name};
pub(crate) use writing::{StateArgs, WriteArgs};

use crate::commands::Command;
use crate::output::Output;

const FIRST_STEPS: &str = "\
To begin:
  retopic export -b kafka:9092 > topics.yaml    # then edit it
  retopic plan topics.yaml -b kafka:9092
  retopic apply topics.yaml -b kafka:9092";

/// Change the partitions, replication factors, configs and ACLs of Kafka topics from a manifest, safely
#[derive(Parser)]
#[command(name = "retopic", version, max_term_width = 110, after_help = FIRST_STEPS)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

/// Taken before or after any command.
#[derive(clap::Args)]
pub(crate) struct Shared {
    #[command(flatten)]
    pub connection: Connection,
    #[command(flatten)]
    pub output: Output,
}
