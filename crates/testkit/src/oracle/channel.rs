//! Calls into the oracle's JVM: one line of JSON each way, matched by id so that calls overlap.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::java;

const CALL_TIMEOUT: Duration = Duration::from_secs(900);

/// `None` once the JVM has ended.
type Callers = Mutex<Option<HashMap<u64, mpsc::Sender<Reply>>>>;

#[derive(Deserialize)]
struct Reply {
    id: u64,
    #[serde(default)]
    result: Value,
    error: Option<String>,
}

pub(super) struct Channel {
    process: Child,
    requests: Mutex<ChildStdin>,
    callers: Arc<Callers>,
    next_id: AtomicU64,
    log: PathBuf,
}

impl Channel {
    pub(super) fn open(mut java: Command, log: &Path) -> Result<Self> {
        java.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(log)?);
        let mut process = java.spawn().map_err(|error| java::start_error(&java, &error))?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).context("the oracle has no pipes")?;
        let callers = Arc::new(Mutex::new(Some(HashMap::new())));
        thread::spawn({
            let callers = Arc::clone(&callers);
            move || deliver(replies, &callers)
        });
        Ok(Self { process, requests: Mutex::new(requests), callers, next_id: AtomicU64::new(0), log: log.into() })
    }

    pub(super) fn call<T: DeserializeOwned>(&self, operation: &str, argument: Value) -> Result<T> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, receiver) = mpsc::channel();
        let mut callers = self.callers.lock().unwrap_or_else(PoisonError::into_inner);
        callers.as_mut().ok_or_else(|| self.silence(operation))?.insert(id, sender);
        drop(callers);

        let line = format!("{}\n", json!({"id": id, "operation": operation, "argument": argument}));
        let sent = self.requests.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes());
        sent.map_err(|_| self.silence(operation))?;

        let reply = receiver.recv_timeout(CALL_TIMEOUT).map_err(|_| self.silence(operation))?;
        if let Some(error) = reply.error {
            bail!("Kafka's Java client failed in {operation}: {error}");
        }
        serde_json::from_value(reply.result).with_context(|| format!("unexpected answer to {operation}"))
    }

    fn silence(&self, operation: &str) -> anyhow::Error {
        anyhow!(
            "the oracle did not answer {operation}. Its log:\n{}",
            fs::read_to_string(&self.log).unwrap_or_default()
        )
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn deliver(replies: ChildStdout, callers: &Callers) {
    // The JVM prints its own warnings on standard output too.
    let lines = BufReader::new(replies).lines().map_while(Result::ok);
    for reply in lines.filter_map(|line| serde_json::from_str::<Reply>(&line).ok()) {
        let mut callers = callers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(caller) = callers.as_mut().and_then(|callers| callers.remove(&reply.id)) {
            let _ = caller.send(reply);
        }
    }
    *callers.lock().unwrap_or_else(PoisonError::into_inner) = None;
}
