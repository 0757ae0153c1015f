//! Files that the binary prints about itself.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use retopic_testkit::Run;

use crate::cargo::{self, Binary, Profile};

pub(crate) fn write_docs(binary: &Binary) -> Result<()> {
    let binary = binary.find_or_build(Profile::Debug)?;
    ["commands", "findings"].iter().try_for_each(|page| {
        save_output(retopic(&binary).args(["manual", page]), &cargo::workspace_root().join(format!("docs/{page}.md")))
    })
}

pub(crate) fn retopic(binary: &Path) -> Command {
    let mut command = Command::new(binary);
    Run::isolate(&mut command);
    command
}

pub(crate) fn save_output(command: &mut Command, path: &Path) -> Result<()> {
    let file = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path));
    cargo::run(command.stdout(file.with_context(|| format!("cannot create {}", path.display()))?))
}
