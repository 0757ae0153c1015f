use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Result, bail, ensure};

use crate::java;

const LOG_LINES_IN_ERROR: usize = 40;

/// One server process, which can be killed and started again on the same data.
pub(super) struct Node {
    command: Command,
    port: u16,
    log: PathBuf,
    process: Option<Child>,
}

impl Node {
    pub(super) fn launch(command: Command, port: u16, log: PathBuf) -> Result<Self> {
        let mut node = Self { command, port, log, process: None };
        node.relaunch()?;
        Ok(node)
    }

    pub(super) fn relaunch(&mut self) -> Result<()> {
        ensure!(!self.is_running(), "the node on port {} is already running", self.port);
        let log = File::options().create(true).append(true).open(&self.log)?;
        let process = self.command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn();
        self.process = Some(process.map_err(|error| java::start_error(&self.command, &error))?);
        Ok(())
    }

    pub(super) fn is_running(&self) -> bool {
        self.process.is_some()
    }

    /// Fails, with the end of the log, if the process has ended by itself.
    pub(super) fn is_listening(&mut self) -> Result<bool> {
        if let Some(process) = &mut self.process
            && let Some(status) = process.try_wait()?
        {
            let log = fs::read_to_string(&self.log)?;
            let lines: Vec<_> = log.lines().collect();
            let tail = lines[lines.len().saturating_sub(LOG_LINES_IN_ERROR)..].join("\n");
            bail!("a node ended ({status}). The end of {}:\n{tail}", self.log.display());
        }
        Ok(TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).is_ok())
    }

    pub(super) fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
    }
}
