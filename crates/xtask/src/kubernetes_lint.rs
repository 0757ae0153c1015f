//! Checks the example Job against Kubernetes' own schema, which a Python package carries.

use std::process::Command;

use anyhow::Result;

use crate::{cargo, prerequisites};

const PACKAGE: &str = "kubernetes-validate==1.37.0";

pub(crate) fn check() -> Result<()> {
    let folder = cargo::metadata()?.target_directory.join(PACKAGE.replace("==", "-"));
    if !folder.join("bin/kubernetes-validate").exists() {
        prerequisites::install(&[("pip3", "python3-pip")])?;
        cargo::run(Command::new("pip3").args(["install", "--quiet", "--upgrade", PACKAGE, "--target"]).arg(&folder))?;
    }
    let mut validate = Command::new(folder.join("bin/kubernetes-validate"));
    validate.args(["--strict", "deploy/kubernetes/repartition-job.yaml"]).env("PYTHONPATH", &folder);
    cargo::run(validate.current_dir(cargo::workspace_root()))
}
