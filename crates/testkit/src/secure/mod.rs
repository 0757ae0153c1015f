//! A cluster with a listener for every way of connecting, and a `client.properties` for each.
//!
//! ```no_run
//! use retopic_testkit::Cluster;
//! use retopic_testkit::secure::{Mechanism, SecureCluster};
//!
//! # fn main() -> retopic_testkit::Result<()> {
//! let secure = SecureCluster::start(Cluster::builder().brokers(1))?;
//! let client = secure.client(Mechanism::ScramSha512)?;
//! secure.kafka_topics(&client, &["--list"])?;
//! # Ok(())
//! # }
//! ```
//!
//! It needs `openssl` besides the JDK. For SCRAM alone, [`Pki::scram_listener`] starts faster.

mod clients;
mod identity;
mod listeners;
mod pki;

use std::path::PathBuf;

use anyhow::Result;
pub use clients::{ClientSetup, Mechanism};
use identity::Identity;
pub use listeners::Door;
pub use pki::Pki;

use crate::java::{self, Classpath};
use crate::{Cluster, ClusterBuilder, Run, Tool};

/// Every password and secret key here is this or starts with it, so a test can search any output for it.
pub const SECRET: &str = "canary-7f3a9c";
/// Logs in with PLAIN and with SCRAM.
pub const USER: &str = "alice";

pub struct SecureCluster {
    pub cluster: Cluster,
    pub pki: Pki,
    identity: Identity,
}

impl SecureCluster {
    /// Adds a listener for each [`Door`] to `builder`, which must describe the default version of Kafka.
    pub fn start(builder: ClusterBuilder) -> Result<Self> {
        let pki = Pki::new()?;
        let identity = Identity::start(&pki)?;
        let builder = builder.plugin(Classpath::of_program("msk")?).jvm_option(format!("-Dmsk.secret={SECRET}"));
        let cluster = listeners::add_all(builder, &pki, &identity).start()?;
        cluster.oracle().create_scram_user(USER, SECRET)?;
        Ok(Self { cluster, pki, identity })
    }

    pub fn bootstrap(&self, door: Door) -> String {
        self.cluster.listener_bootstrap(&door.to_string())
    }

    /// The HTTPS token endpoint. It takes any client id with [`SECRET`] and the scope `kafka`; the tokens of the
    /// client `hasty` last six seconds.
    pub fn token_url(&self) -> String {
        self.identity.token_url()
    }

    /// Runs `kafka-topics` as that client, and returns what it printed. Failure is an error.
    pub fn kafka_topics(&self, client: &ClientSetup, arguments: &[&str]) -> Result<String> {
        let mut tool = self.cluster.tool(Tool::Topics)?;
        Run::isolate(&mut tool);
        for (name, value) in &client.env {
            // What Kafka's start script does with the variable.
            tool.env(if name == "KAFKA_OPTS" { "JDK_JAVA_OPTIONS" } else { name }, value);
        }
        tool.args(["--bootstrap-server", &client.bootstrap, "--command-config"]).arg(&client.properties);
        java::run(tool.args(arguments))
    }
}

fn write(cluster: &Cluster, name: &str, text: &str) -> Result<PathBuf> {
    // Through a rename, since tests that share the cluster may be reading the same file.
    let draft = tempfile::NamedTempFile::new_in(cluster.folder())?;
    std::fs::write(&draft, text)?;
    let path = cluster.folder().join(name);
    draft.persist(&path)?;
    Ok(path)
}
