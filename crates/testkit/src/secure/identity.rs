//! Runs the program in `java/identity`: a KDC, a token endpoint and a stand-in for AWS STS.

use std::fs::{self, File};
use std::process::{Child, Stdio};

use anyhow::{Result, bail};

use super::{Pki, SECRET};
use crate::java::{self, Classpath};
use crate::{Jit, Ports, Scratch, wait_for};

pub(super) struct Identity {
    process: Child,
    scratch: Scratch,
    token_port: u16,
    sts_port: u16,
    /// Nothing listens here.
    closed_port: u16,
    _ports: Ports,
}

impl Identity {
    pub(super) fn start(pki: &Pki) -> Result<Self> {
        let (scratch, ports) = (Scratch::new()?, Ports::reserve()?);
        let (kdc_port, token_port, sts_port) = (ports.take()?, ports.take()?, ports.take()?);
        let (log, ready) = (scratch.path().join("log"), scratch.path().join("ready"));
        let mut command = Classpath::of_program("identity")?.java(Jit::Quick)?;
        command.arg("Identity").arg(scratch.path()).args([&pki.file("broker.p12"), SECRET]);
        command.args([kdc_port, token_port, sts_port].map(|port| port.to_string()));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
        let mut process = scratch.adopt(&mut command).spawn().map_err(|error| java::start_error(&command, &error))?;
        wait_for("the KDC and the token endpoint", || match process.try_wait()? {
            Some(status) => bail!("they ended ({status}):\n{}", fs::read_to_string(&log)?),
            None => Ok(ready.exists().then_some(())),
        })?;
        Ok(Self { process, scratch, token_port, sts_port, closed_port: ports.take()?, _ports: ports })
    }

    /// `krb5.conf`, `broker.keytab`, `alice.keytab`, `bob.tickets`, `jwks.json` or `token`.
    pub(super) fn file(&self, name: &str) -> String {
        self.scratch.path().join(name).display().to_string()
    }

    pub(super) fn token_url(&self) -> String {
        format!("https://localhost:{}/token", self.token_port)
    }

    pub(super) fn sts_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.sts_port)
    }

    pub(super) fn dead_end_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.closed_port)
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
