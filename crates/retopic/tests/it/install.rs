//! Each way to install retopic, followed by the example pipeline outside the checkout.
//!
//! These compile, which would starve the other tests' brokers, so they run apart:
//! `cargo xtask test --test it -- --ignored install::`

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use retopic_testkit::Run;
use tempfile::TempDir;

use crate::formats::repository;
use crate::pipeline::{Host, deliver};
use crate::support::BINARY;

fn cargo(folder: &Path) -> Run {
    // `cargo test` describes this package in these. Build scripts that watch them would run again.
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let inherited = names.filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"));
    let run = Run::new("env").args(inherited.flat_map(|name| ["-u".into(), name])).arg(env!("CARGO"));
    run.current_dir(folder).deadline(Duration::from_secs(1800))
}

/// Reuses the compiled dependencies of the tests, and leaves their binary in place.
fn cargo_install(root: &Path) -> Result<Run> {
    let build = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().context("no target folder")?;
    let run = cargo(root).args(["install", "--locked", "--debug", "--root", ".", "--target-dir", "target"]);
    Ok(run.env("CARGO_BUILD_BUILD_DIR", build))
}

#[test]
#[ignore = "compiles"]
fn from_a_path() -> Result<()> {
    let root = TempDir::new()?;
    cargo_install(root.path())?.args(["--path", env!("CARGO_MANIFEST_DIR")]).run()?.exited(0)?;
    deliver(Host::GitHub, &root.path().join("bin/retopic"), "from-path").map(drop)
}

#[test]
#[ignore = "compiles"]
fn from_a_git_url() -> Result<()> {
    // A commit of the files as they are now, since HEAD may be behind them. Cargo keeps a copy of each URL that it
    // sees, so this one never changes.
    let origin = Path::new(env!("CARGO_TARGET_TMPDIR")).join("origin.git");
    let _ = fs::remove_dir_all(&origin);
    for arguments in ["init", "add --all", "-c user.name=test -c user.email=test@localhost commit --message sources"] {
        let git = Run::new("git").args(arguments.split(' ')).current_dir(repository());
        let git = git.env("GIT_DIR", &origin).env("GIT_INDEX_FILE", origin.join("index")).env("GIT_WORK_TREE", ".");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").run()?.exited(0)?;
    }
    let root = TempDir::new()?;
    let install = cargo_install(root.path())?.args(["--git", &format!("file://{}", origin.display()), "retopic"]);
    // Cargo would give the clone's crates the same files as the checkout's or an earlier clone's, and take one for the
    // other. A wrapper at a new path, even one that does nothing, gives them their own.
    let wrapper = root.path().join("env");
    std::os::unix::fs::symlink("/usr/bin/env", &wrapper)?;
    let log = install.env("RUSTC_WORKSPACE_WRAPPER", &wrapper).run()?.exited(0)?.stderr;
    assert!(log.contains("Compiling retopic-model"), "{log}");
    deliver(Host::GitHub, &root.path().join("bin/retopic"), "from-git").map(drop)
}

#[test]
#[ignore = "compiles"]
fn from_the_archive() -> Result<()> {
    let folder = TempDir::new()?;
    let run =
        |program: &str, arguments: &[&str]| Run::new(program).args(arguments).current_dir(&folder).run()?.exited(0);
    let dist = cargo(repository()).args(["xtask", "dist", "--binary", BINARY, "--out"]).arg(folder.path());
    let archive = dist.run()?.exited(0)?.stdout;
    assert!(run("sha256sum", &["--check", "SHA256SUMS"])?.stdout.ends_with(".tar.gz: OK\n"));
    run("tar", &["-xzf", archive.trim(), "--strip-components=1"])?;

    let read = |path: &str| fs::read_to_string(folder.path().join("share").join(path)).context(path.to_owned());
    assert!(
        read("man/man1/retopic.1")?.contains("EXIT STATUS") && read("man/man1/retopic-apply.1")?.contains("throttle")
    );
    assert!(read("zsh/site-functions/_retopic")?.starts_with("#compdef retopic"));
    assert!(read("fish/vendor_completions.d/retopic.fish")?.contains("complete -c retopic"));
    assert!(read("retopic/retopic.schema.json")?.contains("allowPartitionIncrease"));
    let complete = "source share/bash-completion/completions/retopic; COMP_WORDS=(retopic apply --thr); COMP_CWORD=2
        _retopic retopic --thr apply; echo $COMPREPLY";
    assert_eq!(run("bash", &["-c", complete])?.stdout, "--throttle\n");
    deliver(Host::GitLab, &folder.path().join("bin/retopic"), "from-archive").map(drop)
}
