//! The script of the HTML reports, and the Node.js tools that check and drive it.

use std::process::Command;

use anyhow::Result;

use crate::{cargo, prerequisites};

pub(crate) fn install_tools() -> Result<()> {
    prerequisites::install(prerequisites::NODE)?;
    cargo::run(npm().args([
        "ci",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--prefer-offline",
        "--loglevel=error",
    ]))
}

pub(crate) fn lint() -> Result<()> {
    install_tools()?;
    cargo::run(npm().args(["run", "--silent", "lint"]))
}

fn npm() -> Command {
    let mut npm = Command::new("npm");
    npm.current_dir(cargo::workspace_root().join("crates/render/web"));
    npm
}
