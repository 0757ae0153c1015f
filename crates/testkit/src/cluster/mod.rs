//! A Kafka cluster on loopback: one JVM for each broker, and one for the KRaft controller or ZooKeeper.

mod builder;
mod class_archive;
mod launcher;
mod listener;
mod node;
mod settings;
mod tool;
mod version;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

pub use self::builder::ClusterBuilder;
use self::launcher::Launcher;
pub use self::listener::{Listener, SecurityProtocol};
use self::node::Node;
pub use self::tool::Tool;
pub use self::version::KafkaVersion;
use crate::java::{self, Classpath};
use crate::proxy::ProxyPort;
use crate::{BrokerId, Jit, Oracle, Proxy, Scratch, wait_for};

/// The listener of the oracle and of replication.
const PLAINTEXT: &str = "PLAINTEXT";
const PROXIED: &str = "PROXIED";

pub struct Cluster {
    oracle: Oracle,
    nodes: Mutex<Nodes>,
    // Last, so that the folder goes after the processes that write to it.
    launcher: Launcher,
}

struct Nodes {
    controller: Node,
    brokers: BTreeMap<BrokerId, BrokerNode>,
}

struct BrokerNode {
    node: Node,
    endpoints: Vec<Endpoint>,
}

struct Endpoint {
    listener: String,
    port: u16,
    advertised: String,
    _proxy_port: Option<ProxyPort>,
}

impl Cluster {
    pub fn builder() -> ClusterBuilder {
        ClusterBuilder::new()
    }

    fn start(mut spec: ClusterBuilder, class_archive: Option<PathBuf>) -> Result<Self> {
        spec.listeners.insert(0, Listener::new(PLAINTEXT, SecurityProtocol::Plaintext));
        spec.listeners.push(Listener::new(PROXIED, SecurityProtocol::Plaintext).behind_proxy());
        let oracle_classpath = Classpath::of_program("oracle")?;
        let launcher = Launcher::new(spec, class_archive)?;
        let controller = launcher.controller()?;
        let brokers = (1..)
            .zip(&launcher.spec.racks)
            .map(|(id, rack)| Ok((id, launcher.broker(id, rack.as_deref())?)))
            .collect::<Result<_>>()?;
        let nodes = Nodes { controller, brokers };
        let java = launcher.java(&oracle_classpath, launcher.spec.jit)?;
        let oracle = Oracle::start(java, &nodes.bootstrap(PLAINTEXT), &launcher.scratch.path().join("oracle.log"))?;
        let cluster = Self { oracle, nodes: Mutex::new(nodes), launcher };
        cluster.wait_until_serving()?;
        Ok(cluster)
    }

    pub fn version(&self) -> KafkaVersion {
        self.launcher.spec.version
    }

    pub fn oracle(&self) -> &Oracle {
        &self.oracle
    }

    /// The fault proxy, for one caller at a time: this waits until the last one has dropped it.
    pub fn proxy(&self) -> Proxy<'_> {
        self.launcher.proxy.take_turn(self.listener_bootstrap(PROXIED))
    }

    /// The plaintext address of every broker, dead ones included, joined by commas.
    pub fn bootstrap(&self) -> String {
        self.listener_bootstrap(PLAINTEXT)
    }

    /// Like [`Self::bootstrap`], for a listener that was given to the builder.
    pub fn listener_bootstrap(&self, listener: &str) -> String {
        self.nodes().bootstrap(listener)
    }

    /// One broker's plaintext address.
    pub fn address(&self, broker: BrokerId) -> Result<String> {
        Ok(self.nodes().broker(broker)?.endpoints[0].advertised.clone())
    }

    /// A folder that goes with the cluster.
    pub fn folder(&self) -> &Path {
        self.scratch().path()
    }

    /// For other processes that must end with the cluster.
    pub fn scratch(&self) -> &Scratch {
        &self.launcher.scratch
    }

    /// The warnings and errors that a broker has logged.
    pub fn log(&self, broker: BrokerId) -> Result<String> {
        Ok(fs::read_to_string(self.launcher.path(broker, "log"))?)
    }

    /// SIGKILL. The cluster takes about 9 s to notice: see [`Self::wait_until_gone`].
    pub fn kill_broker(&self, broker: BrokerId) -> Result<()> {
        self.nodes().broker(broker)?.node.kill();
        Ok(())
    }

    /// Waits until the cluster no longer lists a killed broker.
    pub fn wait_until_gone(&self, broker: BrokerId) -> Result<()> {
        wait_for(&format!("broker {broker} to be fenced"), || {
            Ok(self.oracle.brokers()?.iter().all(|live| live.id != broker).then_some(()))
        })?;
        self.oracle.wait_for_metadata()
    }

    /// Starts a killed broker on its old data and ports. Returns when it serves, which can be before it is in sync.
    pub fn restart_broker(&self, broker: BrokerId) -> Result<()> {
        if self.version().uses_zookeeper() {
            // A broker exits if ZooKeeper still holds its old session.
            self.wait_until_gone(broker)?;
        }
        self.nodes().broker(broker)?.node.relaunch()?;
        self.wait_until_serving()
    }

    pub fn add_broker(&self, rack: Option<&str>) -> Result<BrokerId> {
        let mut nodes = self.nodes();
        let id = nodes.brokers.keys().max().map_or(1, |last| last + 1);
        nodes.brokers.insert(id, self.launcher.broker(id, rack)?);
        drop(nodes);
        self.wait_until_serving()?;
        Ok(id)
    }

    /// SIGKILL for the only KRaft controller, or for ZooKeeper. No admin write succeeds until it is back.
    pub fn kill_controller(&self) {
        self.nodes().controller.kill();
    }

    pub fn restart_controller(&self) -> Result<()> {
        self.nodes().controller.relaunch()?;
        self.wait_until_serving()
    }

    /// Runs one of Kafka 4.4's tools on the plaintext listener, and returns what it printed. Failure is an error.
    pub fn run_tool(&self, tool: Tool, arguments: &[&str]) -> Result<String> {
        java::run(self.tool(tool)?.args(["--bootstrap-server", &self.bootstrap()]).args(arguments))
    }

    /// One of Kafka 4.4's tools with no arguments yet, for [`java::run`].
    pub fn tool(&self, tool: Tool) -> Result<Command> {
        let mut java = self.launcher.java(&KafkaVersion::default().classpath()?, Jit::Quick)?;
        java.arg(tool.main_class());
        Ok(java)
    }

    fn wait_until_serving(&self) -> Result<()> {
        let running = wait_for("every node to listen", || self.nodes().running_brokers_once_listening())?;
        wait_for("every broker to join the cluster", || {
            self.nodes().running_brokers_once_listening()?;
            let live = self.oracle.brokers()?;
            Ok(running.iter().all(|id| live.iter().any(|broker| broker.id == *id)).then_some(()))
        })?;
        self.oracle.wait_for_metadata()
    }

    fn nodes(&self) -> MutexGuard<'_, Nodes> {
        self.nodes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Nodes {
    fn broker(&mut self, id: BrokerId) -> Result<&mut BrokerNode> {
        self.brokers.get_mut(&id).with_context(|| format!("there is no broker {id}"))
    }

    fn bootstrap(&self, listener: &str) -> String {
        let endpoints = self.brokers.values().flat_map(|broker| &broker.endpoints);
        let addresses: Vec<_> = endpoints
            .filter(|at| at.listener.eq_ignore_ascii_case(listener))
            .map(|at| at.advertised.as_str())
            .collect();
        assert!(!addresses.is_empty(), "no broker has a listener named {listener}");
        addresses.join(",")
    }

    fn running_brokers_once_listening(&mut self) -> Result<Option<Vec<BrokerId>>> {
        let mut all_listen = self.controller.is_listening()?;
        let mut running = Vec::new();
        for (&id, broker) in self.brokers.iter_mut().filter(|(_, broker)| broker.node.is_running()) {
            all_listen &= broker.node.is_listening()?;
            running.push(id);
        }
        Ok(all_listen.then_some(running))
    }
}
