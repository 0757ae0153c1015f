use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

/// Waits for its input to close, then ends process group `$1` and removes folder `$2`. A dying process can still
/// create a file, hence the second try.
const JANITOR: &str = r#"cat; kill -s KILL -- "-$1"; sleep 0.1; rm -rf "$2" || { sleep 2; rm -rf "$2"; }"#;

/// A temporary folder and a group of processes that both go when this value, or its process, does.
///
/// `Drop` cannot promise that: it runs neither for a static nor after SIGKILL. The kernel always closes a pipe,
/// though, so a shell at the other end of one does the cleaning.
#[derive(Debug)]
pub struct Scratch {
    folder: PathBuf,
    group_leader: Child,
    janitor: Child,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("retopic-test-").tempdir()?;
        let group_leader = spawn_on_pipe(&mut Command::new("cat"))?;
        let group = group_leader.id().to_string();
        let janitor = spawn_on_pipe(Command::new("sh").args(["-c", JANITOR, "janitor", &group]).arg(folder.path()))?;
        Ok(Self { folder: folder.keep(), group_leader, janitor })
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Makes the process that `command` starts end with this value, at the latest.
    pub fn adopt<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.process_group(self.group_leader.id().cast_signed())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.janitor.wait();
        let _ = self.group_leader.wait();
    }
}

/// In a process group of its own, out of reach of the terminal's Ctrl-C.
fn spawn_on_pipe(command: &mut Command) -> Result<Child> {
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))
}
