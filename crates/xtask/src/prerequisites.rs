//! Programs that a fresh machine may lack.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::cargo;

/// A program, and the Debian package that has it.
type Prerequisite = (&'static str, &'static str);

pub(crate) const JAVA: &[Prerequisite] = &[("javac", "default-jdk-headless"), ("mvn", "maven")];
pub(crate) const SECURITY: &[Prerequisite] =
    &[("openssl", "openssl"), ("krb5kdc", "krb5-kdc"), ("kadmin.local", "krb5-admin-server"), ("kinit", "krb5-user")];
pub(crate) const GNU_TIME: &[Prerequisite] = &[("time", "time")];

/// Installs what is missing with apt, or says what to install where there is no apt.
pub(crate) fn install(wanted: &[Prerequisite]) -> Result<()> {
    let (programs, packages): (Vec<_>, BTreeSet<_>) =
        wanted.iter().copied().filter(|(program, _)| find(program).is_none()).unzip();
    if programs.is_empty() {
        return Ok(());
    }
    let packages = Vec::from_iter(packages);
    let missing = format!("{} (Debian's {})", programs.join(", "), packages.join(", "));
    if find("apt-get").is_none() {
        bail!("install these programs, then try again: {missing}");
    }
    eprintln!("Installing {missing}");
    cargo::run(apt_get().arg("update"))
        .and_then(|()| cargo::run(apt_get().args(["install", "--yes", "--no-install-recommends"]).args(packages)))
        .with_context(|| format!("cannot install {missing}"))
}

/// On PATH, or where Debian keeps servers, which is not on a user's PATH.
pub(crate) fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).chain(["/usr/sbin".into()]).map(|folder| folder.join(program)).find(|file| file.is_file())
}

fn apt_get() -> Command {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout.trim_ascii() == b"0");
    let mut apt_get = Command::new(if is_root { "env" } else { "sudo" });
    apt_get.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    apt_get
}
