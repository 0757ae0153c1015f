//! The archive that a release ships, laid out to unpack over a prefix such as `/usr/local`.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use retopic_testkit::Scratch;

use crate::cargo::{self, Binary, Profile};
use crate::generated::{retopic, save_output};

/// Each file that the binary prints, with the arguments that make it do so.
const PRINTED: &[(&str, &[&str])] = &[
    ("share/bash-completion/completions/retopic", &["completions", "bash"]),
    ("share/fish/vendor_completions.d/retopic.fish", &["completions", "fish"]),
    ("share/zsh/site-functions/_retopic", &["completions", "zsh"]),
    ("share/retopic/retopic.schema.json", &["schema"]),
];
const DOCUMENTS: &[&str] = &["LICENSE", "README.md", "docs", "examples"];

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    binary: Binary,
    /// Where the archive and SHA256SUMS go [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let binary = options.binary.find_or_build(Profile::Release)?;
    let out = match &options.out {
        Some(given) => path::absolute(given)?,
        None => cargo::metadata()?.target_directory.join("dist"),
    };
    let name = format!("retopic-{}-{}", env!("CARGO_PKG_VERSION"), host()?);
    let scratch = Scratch::new()?;
    lay_out(&binary, &scratch.path().join(&name))?;

    let archive = format!("{name}.tar.gz");
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    let mut tar = Command::new("tar");
    // Unpacked by root, the files would otherwise belong to the builder's user id.
    tar.args(["--owner=0", "--group=0", "--numeric-owner", "-czf"]).arg(out.join(&archive)).arg(&name);
    cargo::run(tar.current_dir(scratch.path()))?;
    save_output(Command::new("sha256sum").arg(&archive).current_dir(&out), &out.join("SHA256SUMS"))?;
    println!("{}", out.join(archive).display());
    Ok(())
}

fn lay_out(binary: &Path, prefix: &Path) -> Result<()> {
    let documents = prefix.join("share/doc/retopic");
    fs::create_dir_all(&documents)?;
    cargo::run(Command::new("cp").arg("-R").args(DOCUMENTS).arg(documents).current_dir(cargo::workspace_root()))?;
    fs::create_dir(prefix.join("bin"))?;
    fs::copy(binary, prefix.join("bin/retopic"))?;
    cargo::run(retopic(binary).args(["manual", "pages"]).arg(prefix.join("share/man/man1")))?;
    PRINTED.iter().try_for_each(|(file, arguments)| save_output(retopic(binary).args(*arguments), &prefix.join(file)))
}

fn host() -> Result<String> {
    let output = Command::new("rustc").args(["--print", "host-tuple"]).output().context("cannot start rustc")?;
    ensure!(output.status.success(), "rustc does not name its host");
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
