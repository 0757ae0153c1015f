//! What a fresh machine may lack.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::cargo;

/// A program or shared library, and the Debian package that has it.
type Prerequisite = (&'static str, &'static str);

pub(crate) const JAVA: &[Prerequisite] = &[("javac", "default-jdk-headless"), ("mvn", "maven")];
pub(crate) const SECURITY: &[Prerequisite] = &[("openssl", "openssl"), ("libgssapi_krb5.so.2", "libgssapi-krb5-2")];
pub(crate) const NODE: &[Prerequisite] = &[("node", "nodejs"), ("npm", "npm")];
/// What reads retopic's output in the tests, and what the example pipelines call.
pub(crate) const READERS: &[Prerequisite] = &[
    ("chromium", "chromium"),
    ("cmark-gfm", "cmark-gfm"),
    ("curl", "curl"),
    ("git", "git"),
    ("jq", "jq"),
    ("promtool", "prometheus"),
];
/// A producer that is built on librdkafka.
pub(crate) const KCAT: &[Prerequisite] = &[("kcat", "kcat")];
pub(crate) const GNU_TIME: &[Prerequisite] = &[("time", "time")];

/// Installs what is missing with apt, or says what to install where there is no apt.
pub(crate) fn install(wanted: &[Prerequisite]) -> Result<()> {
    let (names, packages): (Vec<_>, BTreeSet<_>) = wanted.iter().copied().filter(|(name, _)| !is_present(name)).unzip();
    if names.is_empty() {
        return Ok(());
    }
    let packages = Vec::from_iter(packages);
    let missing = format!("{} (Debian's {})", names.join(", "), packages.join(", "));
    if find("apt-get").is_none() {
        bail!("install these, then try again: {missing}");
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

fn is_present(name: &str) -> bool {
    if !name.contains(".so") {
        return find(name).is_some();
    }
    // A system with no ldconfig names its libraries otherwise, and the tests will say if one is missing.
    let listing = find("ldconfig").and_then(|ldconfig| Command::new(ldconfig).arg("-p").output().ok());
    listing.is_none_or(|listing| String::from_utf8_lossy(&listing.stdout).contains(name))
}

fn apt_get() -> Command {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout.trim_ascii() == b"0");
    let mut apt_get = Command::new(if is_root { "env" } else { "sudo" });
    apt_get.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    apt_get
}
