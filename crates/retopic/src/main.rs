//! The command line: arguments, prompts, signals and exit codes. The logic lives in the other crates.

mod args;
mod commands;
mod console;
mod exit;
mod input;
mod output;
mod progress;
mod run;
mod signals;

use std::process::ExitCode;

use clap::Parser;

#[tokio::main]
async fn main() -> ExitCode {
    let args::Cli { command, shared } = args::Cli::parse();
    command.run(&shared).await.unwrap_or_else(exit::explain).into()
}
