//! Runs a command-line program as a user would, and signals it.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{env, fmt};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::process::{Pid, WaitId, WaitIdOptions, kill_process, waitid};

use crate::{Scratch, wait_for};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(300);

static SCRATCH: LazyLock<Result<Scratch>> = LazyLock::new(Scratch::new);

/// A program that is about to run, with no terminal, no `RETOPIC_*` variable of the caller's and, unless told
/// otherwise, an empty folder of its own.
pub struct Run {
    command: Command,
    stdin: Vec<u8>,
    deadline: Duration,
    signals: Signals,
}

impl Run {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        Self::isolate(&mut command);
        Self { command, stdin: Vec::new(), deadline: DEFAULT_DEADLINE, signals: Signals::default() }
    }

    /// Keeps the caller's settings, which may name a real cluster, and any cloud's metadata service from `command`.
    pub fn isolate(command: &mut Command) {
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"RETOPIC_")) {
            command.env_remove(name);
        }
        command.env("AWS_EC2_METADATA_DISABLED", "true");
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { stdin: input.into(), ..self }
    }

    /// How long [`Running::wait`] waits before it kills the program and fails. The default is 5 minutes.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Available before the start, so that a proxy's rule can hold it.
    pub fn signals(&self) -> Signals {
        self.signals.clone()
    }

    pub fn run(self) -> Result<Outcome> {
        self.spawn()?.wait()
    }

    pub fn spawn(self) -> Result<Running> {
        let Self { mut command, stdin, deadline, signals } = self;
        let scratch = SCRATCH.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        if command.get_current_dir().is_none() {
            command.current_dir(tempfile::tempdir_in(scratch.path())?.keep());
        }
        scratch.adopt(&mut command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

        // Held over the start, so that a signal for a quick program waits until there is a process.
        let mut target = signals.target();
        let started = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let pid = Pid::from_child(&child);
        *target = Some(pid);
        drop(target);

        let mut input = child.stdin.take().context("no pipe to standard input")?;
        thread::spawn(move || input.write_all(&stdin));
        let stdout = Capture::of(child.stdout.take().context("no pipe from standard output")?);
        let stderr = Capture::of(child.stderr.take().context("no pipe from standard error")?);
        let (report_end, end) = mpsc::channel();
        let elapsed = Arc::new(OnceLock::new());
        thread::spawn({
            let elapsed = Arc::clone(&elapsed);
            move || {
                // NOWAIT keeps the id from being reused while a signal may still be sent to it.
                let _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
                report_end.send(*elapsed.get_or_init(|| started.elapsed()))
            }
        });
        Ok(Running { child, stdout, stderr, deadline, end, elapsed, signals })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Interrupt,
    Terminate,
    Kill,
    Stop,
    Continue,
}

/// Sends signals to one run, from any thread. Before its start and after its end they do nothing.
#[derive(Clone, Debug, Default)]
pub struct Signals(Arc<Mutex<Option<Pid>>>);

impl Signals {
    pub fn send(&self, signal: Signal) {
        use rustix::process::Signal as Raw;
        let raw = match signal {
            Signal::Interrupt => Raw::INT,
            Signal::Terminate => Raw::TERM,
            Signal::Kill => Raw::KILL,
            Signal::Stop => Raw::STOP,
            Signal::Continue => Raw::CONT,
        };
        if let Some(pid) = *self.target() {
            let _ = kill_process(pid, raw);
        }
    }

    fn target(&self) -> MutexGuard<'_, Option<Pid>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping it kills the program.
pub struct Running {
    child: Child,
    stdout: Capture,
    stderr: Capture,
    deadline: Duration,
    end: Receiver<Duration>,
    elapsed: Arc<OnceLock<Duration>>,
    signals: Signals,
}

impl Running {
    pub fn signal(&self, signal: Signal) {
        self.signals.send(signal);
    }

    pub fn has_ended(&self) -> bool {
        self.elapsed.get().is_some()
    }

    /// Fails if the program ends without having printed `text`.
    pub fn wait_for_stderr(&self, text: &str) -> Result<()> {
        wait_for(&format!("`{text}` on standard error"), || {
            let closed = self.stderr.is_closed();
            let printed = self.stderr.so_far();
            ensure!(printed.contains(text) || !closed, "the program never printed `{text}`, only:\n{printed}");
            Ok(printed.contains(text).then_some(()))
        })
    }

    pub fn wait(mut self) -> Result<Outcome> {
        let Ok(elapsed) = self.end.recv_timeout(self.deadline) else {
            bail!("the program still ran after {:?}. Its standard error:\n{}", self.deadline, self.stderr.so_far());
        };
        *self.signals.target() = None;
        let code = self.child.wait()?.code();
        Ok(Outcome { code, stdout: self.stdout.finish(), stderr: self.stderr.finish(), elapsed })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        *self.signals.target() = None;
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// `None` if a signal ended the program.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

impl Outcome {
    /// Fails, showing all output, on any other exit code.
    pub fn exited(self, code: i32) -> Result<Self> {
        ensure!(self.code == Some(code), "expected exit code {code}, but got {self}");
        Ok(self)
    }

    pub fn json(&self) -> Result<serde_json::Value> {
        serde_json::from_str(&self.stdout).with_context(|| format!("standard output is not JSON after {self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => writeln!(f, "exit code {code}")?,
            None => writeln!(f, "death by a signal")?,
        }
        write!(f, "--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}

/// All that has come through a pipe.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
}

impl Capture {
    fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                sink.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(&buffer[..length]);
            }
        });
        Self { bytes, reader: Some(reader) }
    }

    fn is_closed(&self) -> bool {
        self.reader.as_ref().is_none_or(JoinHandle::is_finished)
    }

    fn so_far(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap_or_else(PoisonError::into_inner)).into_owned()
    }

    fn finish(&mut self) -> String {
        if let Some(reader) = self.reader.take() {
            let _ = reader.join();
        }
        self.so_far()
    }
}
