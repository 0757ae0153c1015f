//! The command line: arguments, prompts, signals and exit codes. The logic lives in the other crates.

mod args;
mod commands;
mod console;
mod exit;
mod input;
mod manual;
mod notify;
mod output;
mod progress;
mod run;
mod signals;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use itertools::Itertools;

/// The system's allocator gives each large buffer back to the kernel, so a copy would fault in every page anew.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let matches = args::Cli::command().get_matches();
    let args::Cli { command, shared } = args::Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let name =
        std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()).map(|(name, _)| name).join(" ");
    let run = async { command.run(&shared).await.inspect_err(|error| shared.output.annotate(error)) };
    shared.output.notify.after(&name, run).await.into()
}
