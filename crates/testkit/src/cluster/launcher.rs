//! Turns a cluster's description into files and processes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::node::Node;
use super::settings::{self, CONTROLLER_ID, Properties};
use super::{BrokerNode, ClusterBuilder, Endpoint, Listener, class_archive};
use crate::java::{self, Classpath};
use crate::proxy::{ProxyServer, Route};
use crate::{BrokerId, Jit, Ports, Scratch};

pub(super) struct Launcher {
    pub(super) spec: ClusterBuilder,
    pub(super) scratch: Scratch,
    pub(super) proxy: ProxyServer,
    classpath: Classpath,
    class_archive: Option<PathBuf>,
    /// KRaft needs it up front. ZooKeeper makes its own.
    kraft_cluster_id: String,
    controller_port: u16,
    ports: Ports,
}

impl Launcher {
    pub(super) fn new(spec: ClusterBuilder, class_archive: Option<PathBuf>) -> Result<Self> {
        let classpath = spec.version.classpath()?;
        let ports = Ports::reserve()?;
        // 16 bytes in Base64, whose last digit holds only two bits.
        let kraft_cluster_id = std::iter::repeat_with(fastrand::alphanumeric).take(21).chain(['A']).collect();
        Ok(Self {
            spec,
            scratch: Scratch::new()?,
            proxy: ProxyServer::default(),
            classpath,
            class_archive,
            kraft_cluster_id,
            controller_port: ports.take()?,
            ports,
        })
    }

    pub(super) fn controller(&self) -> Result<Node> {
        let (port, data) = (self.controller_port, self.path(CONTROLLER_ID, "data"));
        if self.spec.version.uses_zookeeper() {
            self.configure(CONTROLLER_ID, &settings::zookeeper(port, &data))?;
            return self.node(CONTROLLER_ID, "org.apache.zookeeper.server.ZooKeeperServerMain", port);
        }
        self.configure(CONTROLLER_ID, &settings::kraft_controller(&self.spec, port, &data))?;
        let mut format = self.java(&self.classpath, Jit::Quick)?;
        format.args(["kafka.tools.StorageTool", "format", "--cluster-id", &self.kraft_cluster_id, "--config"]);
        java::run(format.arg(self.path(CONTROLLER_ID, "properties")))?;
        self.node(CONTROLLER_ID, "kafka.Kafka", port)
    }

    pub(super) fn broker(&self, id: BrokerId, rack: Option<&str>) -> Result<BrokerNode> {
        let endpoints =
            self.spec.listeners.iter().map(|listener| self.endpoint(id, listener)).collect::<Result<Vec<_>>>()?;
        let data = self.path(id, "data");
        self.configure(id, &settings::broker(&self.spec, self.controller_port, id, rack, &endpoints, &data))?;
        if !self.spec.version.uses_zookeeper() {
            // All that formatting gives a broker, without the cost of a JVM.
            fs::create_dir(&data)?;
            let identity = format!("version=1\ncluster.id={}\nnode.id={id}\n", self.kraft_cluster_id);
            fs::write(data.join("meta.properties"), identity)?;
        }
        Ok(BrokerNode { node: self.node(id, "kafka.Kafka", endpoints[0].port)?, endpoints })
    }

    /// A JVM that ends with the cluster and keeps its temporary files in the cluster's folder.
    pub(super) fn java(&self, classpath: &Classpath, jit: Jit) -> Result<Command> {
        let mut java = classpath.followed_by(&self.spec.plugins).java(jit)?;
        java.arg(format!("-Djava.io.tmpdir={}", self.scratch.path().display())).args(&self.spec.jvm_options);
        java.args(self.class_archive.as_deref().map(class_archive::option));
        self.scratch.adopt(&mut java);
        Ok(java)
    }

    pub(super) fn path(&self, node: BrokerId, extension: &str) -> PathBuf {
        self.scratch.path().join(format!("{node}.{extension}"))
    }

    fn endpoint(&self, broker: BrokerId, listener: &Listener) -> Result<Endpoint> {
        let port = self.ports.take()?;
        let public_port = if listener.proxy.is_some() { self.ports.take()? } else { port };
        let route = listener.proxy.map(|visibility| Route { broker, broker_port: port, visibility });
        Ok(Endpoint {
            listener: listener.name.clone(),
            port,
            advertised: format!("{}:{public_port}", listener.advertised_host),
            _proxy_port: route.map(|route| self.proxy.open(public_port, route)).transpose()?,
        })
    }

    fn configure(&self, node: BrokerId, properties: &Properties) -> Result<()> {
        Ok(fs::write(self.path(node, "properties"), properties.to_string())?)
    }

    fn node(&self, id: BrokerId, main_class: &str, port: u16) -> Result<Node> {
        let mut java = self.java(&self.classpath, self.spec.jit)?;
        java.arg(main_class).arg(self.path(id, "properties"));
        Node::launch(java, port, self.path(id, "log"))
    }
}
