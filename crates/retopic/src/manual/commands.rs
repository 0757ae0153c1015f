//! Every command, flag and exit code.

use clap::{Arg, Command};
use itertools::Itertools;
use strum::VariantArray;

use super::{all_commands, table, title};
use crate::exit::Exit;

pub(crate) fn markdown() -> String {
    let all = all_commands();
    let (root, commands) = (&all[0], &all[1..]);
    let index = commands
        .iter()
        .filter(|command| !command.has_subcommands())
        .map(|command| [format!("[`{}`](#{})", name(command), name(command).replace(' ', "-")), about(command)]);
    let exits = Exit::VARIANTS.iter().map(|exit| [(*exit as u8).to_string(), exit.meaning().into()]);
    let mut page = title("Commands");
    page += &table(["Command", "Job"], index);
    page += "\n## Exit codes\n";
    page += &table(["Code", "Meaning"], exits);
    page += "\n## Flags of every command\n";
    page += &flags(root.get_arguments());
    for command in commands.iter().filter(|command| !command.has_subcommands()) {
        let usage = command.clone().render_usage().to_string();
        let usage = usage.trim_start_matches("Usage:").lines().map(str::trim).join("\n");
        page += &format!("\n## {}\n\n{}.\n\n```text\n{usage}\n```\n", name(command), about(command));
        page += &flags(command.get_arguments().filter(|flag| !flag.is_global_set() && flag.get_id() != "help"));
    }
    page
}

fn name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or_default().trim_start_matches("retopic ")
}

fn about(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

fn flags<'a>(flags: impl Iterator<Item = &'a Arg>) -> String {
    let rows = flags.filter(|flag| !flag.is_hide_set()).map(row).collect_vec();
    if rows.is_empty() { String::new() } else { table(["Argument", "Meaning"], rows) }
}

fn row(flag: &Arg) -> [String; 2] {
    let short = flag.get_short().filter(|_| flag.get_long().is_some()).map(|short| format!("`-{short}`, "));
    let mut meaning = flag.get_help().map(ToString::to_string).unwrap_or_default();
    let mut note = |what: &str, values: Vec<String>| {
        if !values.is_empty() {
            meaning += &format!(" [{what}: {}]", values.join(", "));
        }
    };
    if flag.get_action().takes_values() {
        note("one of", flag.get_possible_values().iter().map(|value| value.get_name().into()).collect());
        note("default", flag.get_default_values().iter().map(|value| value.display().to_string()).collect());
    }
    note("env", flag.get_env().iter().map(|variable| variable.display().to_string()).collect());
    [format!("{}`{flag}`", short.unwrap_or_default()), meaning]
}
