//! One file per command.

mod apply;
mod cancel;
mod completions;
mod export;
mod health;
mod impact;
mod import;
mod lint;
mod manual;
mod pause;
mod plan;
mod rebalance;
mod repartition;
mod rollback;
mod schema;
mod size;
mod snapshot;
mod status;
mod verify;

use retopic_engine::Result;

use crate::args::Shared;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show what would change, what it costs and what is blocked
    Plan(plan::Args),
    /// Take the cluster to a manifest, a saved plan or a reassignment file, and verify it
    Apply(apply::Args),
    /// Show who holds the lock, what is moving and the latest runs
    Status(status::Args),
    /// Ask the present run to finish what runs and start nothing new
    Pause(pause::Args),
    /// Stop the present run, and put the partitions that it is moving back
    Cancel(cancel::Args),
    /// Undo a run, as far as Kafka can
    Rollback(rollback::Args),
    /// Plan moves that even out or empty brokers
    Rebalance(rebalance::Args),
    /// Audit a cluster: durability, racks, skew, leftovers, consumer groups
    Health(health::Args),
    /// Show what another partition count would do to a topic's keys and consumers
    Impact(impact::Args),
    /// Check a topic after a growth or a cutover: key order, traffic, producers and groups
    Verify(verify::Args),
    /// Move a topic's records to a topic with more or fewer partitions, in key order
    #[command(subcommand)]
    Repartition(repartition::Command),
    /// Print the cluster's state as JSON
    Snapshot(snapshot::Args),
    /// Check a manifest against its policy, with no cluster
    Lint(lint::Args),
    /// Work out the partitions and disk that a workload needs
    Size(size::Args),
    /// Print a manifest from a live cluster
    Export(export::Args),
    /// Print a manifest from the files of Strimzi, Jikkou, topicctl or kdef
    Import(import::Args),
    /// Print the manifest's JSON Schema, for editors
    Schema,
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Print the reference, or write the man pages
    Manual(manual::Args),
}

impl Command {
    pub(crate) async fn run(self, shared: &Shared) -> Result<Exit> {
        match self {
            Self::Plan(args) => args.run(shared).await,
            Self::Apply(args) => args.run(shared).await,
            Self::Status(args) => args.run(shared).await,
            Self::Pause(args) => args.run(shared).await,
            Self::Cancel(args) => args.run(shared).await,
            Self::Rollback(args) => args.run(shared).await,
            Self::Rebalance(args) => args.run(shared).await,
            Self::Health(args) => args.run(shared).await,
            Self::Impact(args) => args.run(shared).await,
            Self::Verify(args) => args.run(shared).await,
            Self::Repartition(command) => command.run(shared).await,
            Self::Snapshot(args) => args.run(shared).await,
            Self::Lint(args) => args.run(shared),
            Self::Size(args) => args.run(shared),
            Self::Export(args) => args.run(shared).await,
            Self::Import(args) => args.run(shared),
            Self::Schema => schema::run(shared),
            Self::Completions(args) => args.run(shared),
            Self::Manual(args) => args.run(shared),
        }
    }
}
