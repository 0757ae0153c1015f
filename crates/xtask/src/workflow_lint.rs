//! Checks the example workflow for GitHub Actions. Debian has no package of actionlint.

use std::process::Command;

use anyhow::{Result, bail};

use crate::cargo;
use crate::prerequisites::find;

const VERSION: &str = "1.7.12";

pub(crate) fn check() -> Result<()> {
    cargo::run(actionlint()?.arg("examples/github/topics.yml").current_dir(cargo::workspace_root()))
}

fn actionlint() -> Result<Command> {
    let prefix = cargo::metadata()?.target_directory.join(format!("actionlint-{VERSION}"));
    let fetched = prefix.join("bin/actionlint");
    if let Some(present) = find("actionlint").or(fetched.exists().then(|| fetched.clone())) {
        return Ok(Command::new(present));
    }
    if let Some(micromamba) = find("micromamba") {
        let arguments = ["create", "--quiet", "--yes", "--channel", "conda-forge", &format!("actionlint={VERSION}")];
        cargo::run(Command::new(micromamba).args(arguments).arg("--prefix").arg(&prefix))?;
    } else if let Some(go) = find("go") {
        let package = format!("github.com/rhysd/actionlint/cmd/actionlint@v{VERSION}");
        cargo::run(Command::new(go).args(["install", &package]).env("GOBIN", prefix.join("bin")))?;
    } else {
        bail!("install actionlint, or else micromamba or Go to fetch it with, then try again");
    }
    Ok(Command::new(fetched))
}
