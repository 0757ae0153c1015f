//! The parts of the manual that are made from the code, so that they cannot drift from it.

pub(crate) mod commands;
pub(crate) mod findings;
pub(crate) mod man_pages;

use clap::{Command, CommandFactory};

use crate::args::Cli;

/// `retopic` and every command below it, each before its own.
fn all_commands() -> Vec<Command> {
    fn with_descendants(command: &Command) -> Vec<Command> {
        std::iter::once(command.clone()).chain(command.get_subcommands().flat_map(with_descendants)).collect()
    }
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    with_descendants(&root)
}

fn title(title: &str) -> String {
    format!("# {title}\n\n<!-- `cargo xtask docs` writes this page. -->\n")
}

fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    let rows: String = rows.into_iter().map(line).collect();
    format!("\n{}|{}\n{rows}", line(header.map(Into::into)), "---|".repeat(N))
}
