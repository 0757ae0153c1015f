//! The cluster that the tests share, and the binary under test.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use retopic_testkit::{Cluster, Oracle, Run};
use serde_json::Value;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_retopic");

/// Six brokers: 1 and 4 in rack `a`, 2 and 5 in `b`, 3 and 6 in `c`. It enforces ACLs, and plaintext clients are
/// super users. Tests give their topics names of their own, and never stop a broker.
pub(crate) static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    Cluster::builder().racks(&["a", "b", "c", "a", "b", "c"]).authorizer().start().expect("the shared cluster starts")
});

/// `retopic ARGUMENTS`, split at spaces, with no cluster.
pub(crate) fn retopic(arguments: &str) -> Run {
    Run::new(BINARY).args(arguments.split_whitespace())
}

/// Runs retopic on one cluster, with a state topic that no other test uses.
pub(crate) struct Operator<'c> {
    pub cluster: &'c Cluster,
    pub oracle: &'c Oracle,
    pub state_topic: String,
    _turn: Option<MutexGuard<'static, ()>>,
}

impl Operator<'static> {
    /// On the shared cluster, for a test that moves no replicas.
    pub(crate) fn shared() -> Self {
        Operator::on(&CLUSTER)
    }

    /// On the shared cluster, for a test that moves replicas. Throttle rates belong to whole brokers, so these
    /// tests take turns.
    pub(crate) fn alone() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self { _turn: Some(TURN.lock().unwrap_or_else(PoisonError::into_inner)), ..Self::shared() }
    }
}

impl<'c> Operator<'c> {
    pub(crate) fn on(cluster: &'c Cluster) -> Self {
        static OPERATORS: AtomicUsize = AtomicUsize::new(0);
        let state_topic = format!("_state-{}", OPERATORS.fetch_add(1, Ordering::Relaxed));
        Self { cluster, oracle: cluster.oracle(), state_topic, _turn: None }
    }

    /// `retopic ARGUMENTS`, split at spaces, in a folder of its own.
    pub(crate) fn retopic(&self, arguments: &str) -> Run {
        retopic(arguments)
            .env("RETOPIC_BOOTSTRAP_SERVER", self.cluster.bootstrap())
            .env("RETOPIC_STATE_TOPIC", &self.state_topic)
    }

    /// The JSON plan of a manifest, which must exit with `code`.
    pub(crate) fn plan(&self, manifest: &str, flags: &str, code: i32) -> Result<Value> {
        self.oracle.wait_for_metadata()?;
        self.retopic(&format!("plan - --format json {flags}")).stdin(manifest).run()?.exited(code)?.json()
    }

    /// The JSON report of applying a manifest, which must exit with `code`.
    pub(crate) fn apply(&self, manifest: &str, flags: &str, code: i32) -> Result<Value> {
        self.write(self.retopic(&format!("apply - {flags}")).stdin(manifest), code)
    }

    /// The JSON report of a command that writes, which must exit with `code`.
    pub(crate) fn write(&self, run: Run, code: i32) -> Result<Value> {
        self.oracle.wait_for_metadata()?;
        let report = run.args(["--yes", "--format", "json"]).run()?.exited(code)?.json()?;
        self.oracle.wait_for_metadata()?;
        Ok(report)
    }

    /// Fails if Kafka's Java client finds a throttle or a running move, or `status` an open entry.
    pub(crate) fn require_nothing_left(&self, topics: &[&str]) -> Result<()> {
        retopic_testkit::soak::require_no_throttle(self.oracle, topics)?;
        let status = self.retopic("status --format json").run()?.exited(0)?.json()?;
        for list in ["locks", "moves", "throttledBrokers", "loweredMinIsr", "halfChanged"] {
            ensure!(status[list] == Value::Array(Vec::new()), "`{list}` is not empty in {status:#}");
        }
        Ok(())
    }
}

/// One topic of a plan or a report.
pub(crate) fn topic<'a>(document: &'a Value, name: &str) -> Result<&'a Value> {
    let topics = document["topics"].as_array().into_iter().flatten();
    topics.into_iter().find(|topic| topic["name"] == name).with_context(|| format!("no topic {name} in {document:#}"))
}

/// A topic's status, then the codes of its errors: `blocked shrink`.
pub(crate) fn verdict(document: &Value, name: &str) -> Result<String> {
    let topic = topic(document, name)?;
    let errors = topic["findings"].as_array().into_iter().flatten().filter(|finding| finding["severity"] == "error");
    let mut words: Vec<_> = [&topic["status"]]
        .into_iter()
        .chain(errors.map(|finding| &finding["code"]))
        .filter_map(Value::as_str)
        .collect();
    words.dedup();
    Ok(words.join(" "))
}
