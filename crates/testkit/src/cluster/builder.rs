use anyhow::Result;

use super::{Cluster, KafkaVersion, Listener, class_archive};
use crate::java::Classpath;
use crate::{BrokerId, Jit};

/// Describes a cluster. The default is Kafka 4.4 with three brokers in racks `a`, `b` and `c`.
///
/// Unlike Kafka's defaults, topics are not created on first use, leaders are not rebalanced in the background, and
/// the internal topics have 3 partitions at factor 1.
#[derive(Clone, Debug)]
pub struct ClusterBuilder {
    pub(super) version: KafkaVersion,
    pub(super) racks: Vec<Option<String>>,
    pub(super) jit: Jit,
    pub(super) authorizer: bool,
    pub(super) listeners: Vec<Listener>,
    pub(super) settings: Vec<(String, String)>,
    pub(super) broker_settings: Vec<(BrokerId, String, String)>,
    pub(super) jvm_options: Vec<String>,
    pub(super) plugins: Vec<Classpath>,
}

impl ClusterBuilder {
    pub(super) fn new() -> Self {
        let empty = Self {
            version: KafkaVersion::default(),
            racks: Vec::new(),
            jit: Jit::default(),
            authorizer: false,
            listeners: Vec::new(),
            settings: Vec::new(),
            broker_settings: Vec::new(),
            jvm_options: Vec::new(),
            plugins: Vec::new(),
        };
        empty.racks(&["a", "b", "c"])
    }

    pub fn version(mut self, version: KafkaVersion) -> Self {
        self.version = version;
        self
    }

    /// One broker for each entry.
    pub fn racks(mut self, racks: &[&str]) -> Self {
        self.racks = racks.iter().map(|rack| Some(rack.to_string())).collect();
        self
    }

    /// This many brokers, none of them in a rack.
    pub fn brokers(mut self, count: usize) -> Self {
        self.racks = vec![None; count];
        self
    }

    pub fn jit(mut self, jit: Jit) -> Self {
        self.jit = jit;
        self
    }

    /// Enforces ACLs. Clients of a plaintext listener, the oracle among them, are super users.
    pub fn authorizer(mut self) -> Self {
        self.authorizer = true;
        self
    }

    pub fn listener(mut self, listener: Listener) -> Self {
        self.listeners.push(listener);
        self
    }

    /// A line of `server.properties` for every broker and the KRaft controller. The value needs no escaping.
    pub fn setting(mut self, key: &str, value: impl ToString) -> Self {
        self.settings.push((key.into(), value.to_string()));
        self
    }

    /// A line of `server.properties` for one broker. It wins over [`Self::setting`].
    pub fn broker_setting(mut self, broker: BrokerId, key: &str, value: impl ToString) -> Self {
        self.broker_settings.push((broker, key.into(), value.to_string()));
        self
    }

    /// An option, such as `-Dkey=value`, for the JVM of every node.
    pub fn jvm_option(mut self, option: impl Into<String>) -> Self {
        self.jvm_options.push(option.into());
        self
    }

    /// More classes for every node, the oracle and Kafka's tools, after their own jars.
    pub fn plugin(mut self, classpath: Classpath) -> Self {
        self.plugins.push(classpath);
        self
    }

    /// Returns when every broker serves clients.
    pub fn start(self) -> Result<Cluster> {
        let archive = (self.jit == Jit::Quick).then(class_archive::ensure).transpose()?;
        Cluster::start(self, archive)
    }
}
