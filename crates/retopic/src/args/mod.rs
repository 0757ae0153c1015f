//! Flags that several commands share.

mod connection;
pub(crate) mod keys;
mod planning;
mod writing;

use clap::Parser;
pub(crate) use connection::Connection;
pub(crate) use planning::{ClusterArgs, PlanningArgs};
pub(crate) use writing::{StateArgs, WriteArgs, duration, topic_name};

use crate::commands::Command;
use crate::output::Output;

/// Change the partitions, replication factors, configs and ACLs of Kafka topics from a manifest, safely
#[derive(Parser)]
#[command(name = "retopic", version, max_term_width = 110)]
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
