//! The project's chores, run as `cargo xtask …`.
#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a command-line tool")]

mod bench;
mod cargo;
mod demo;
mod dist;
mod generated;
mod java_lint;
mod kubernetes_lint;
mod layers;
mod prerequisites;
mod soak;
mod web;
mod workflow_lint;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install what the tests need, if it is missing, and run them all
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Check the direction of the crates' imports, and lint the Java, the JavaScript, the example workflow and the Job
    Lint,
    /// Start a local cluster, seed it, and reshape its topics with retopic
    Demo(demo::Options),
    /// Measure retopic beside Kafka's Java client and the peers on PATH, and print the results as Markdown
    Bench(bench::Options),
    /// Put runs through hundreds of seeded faults on real brokers, and print the counts
    Soak(soak::Options),
    /// Pack the binary, man pages, completions and schema into an archive, with its checksum
    Dist(dist::Options),
    /// Write docs/commands.md and docs/findings.md
    Docs(cargo::Binary),
}

fn main() -> ExitCode {
    run(Task::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(task: Task) -> Result<()> {
    if !matches!(task, Task::Dist(_) | Task::Docs(_)) {
        prerequisites::install(prerequisites::JAVA)?;
    }
    match task {
        Task::Test { arguments } => {
            prerequisites::install(&[prerequisites::SECURITY, prerequisites::READERS, prerequisites::KCAT].concat())?;
            web::install_tools()?;
            cargo::run(cargo::command().args(["test", "--workspace", "--locked"]).args(arguments))
        }
        Task::Lint => [layers::check, web::lint, workflow_lint::check, java_lint::check]
            .iter()
            .try_for_each(|check| check())
            .and_then(|()| kubernetes_lint::check()),
        Task::Dist(options) => dist::run(&options),
        Task::Docs(binary) => generated::write_docs(&binary),
        Task::Demo(options) => demo::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Soak(options) => soak::run(&options),
    }
}
