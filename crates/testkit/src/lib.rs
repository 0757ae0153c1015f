//! Real Apache Kafka clusters on loopback, and an [`Oracle`] that judges them with Kafka's own Java client.
//!
//! Everything blocks, and everything takes `&self`, so one cluster in a static serves many tests at once. Nothing
//! outlives the test process, however that ends. The machine needs a JDK (17 or newer) and Maven.
//!
//! ```no_run
//! use std::sync::LazyLock;
//!
//! use retopic_testkit::{Cluster, NewTopic, Records};
//!
//! static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| Cluster::builder().racks(&["a", "b", "c"]).start().unwrap());
//!
//! # fn main() -> retopic_testkit::Result<()> {
//! let oracle = CLUSTER.oracle();
//! oracle.create_topics(&[NewTopic::new("orders", 6, 2).config("retention.ms", "86400000")])?;
//! oracle.produce("orders", Records::count(1_000))?;
//! // Point the code under test at `CLUSTER.bootstrap()`, then:
//! let topics = oracle.wait_until_in_sync(&["orders"])?;
//! assert_eq!(topics["orders"].factor(), Some(2));
//! # Ok(())
//! # }
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | choose a version, racks, settings or listeners | [`ClusterBuilder`] |
//! | kill, restart or add a node; run Kafka's own tools | [`Cluster`] |
//! | set up or inspect topics, configs, moves, ACLs, groups and records | [`Oracle`] |
//! | connect with TLS, SASL, Kerberos or MSK IAM | [`secure`] |
//! | slow, count, hide or break requests | [`Cluster::proxy`], [`Rule`] |
//! | run the `retopic` binary, and signal it | [`Run`] |
//! | run another server or Java program that must not be left behind | [`Scratch`], [`java`] |

mod cache;
mod cluster;
pub mod java;
mod oracle;
mod ports;
mod proxy;
mod run;
mod scratch;
pub mod secure;
pub mod soak;
mod wait;

pub use anyhow::Result;
pub use cluster::{Cluster, ClusterBuilder, KafkaVersion, Listener, SecurityProtocol, Tool};
pub use java::Jit;
pub use oracle::{
    Acl, Broker, Configs, Consumer, Ending, HistoryAudit, JavaCopy, KeyScan, NewTopic, Oracle, Orders, Partition,
    Reassignment, Records, ReplicaSize, Topic, WriteAudit, Writer,
};
pub use ports::Ports;
pub use proxy::{ApiKey, Fault, Fired, Proxy, Request, Rule, Traffic};
pub use run::{Outcome, Run, Running, Signal, Signals};
pub use scratch::Scratch;
pub use wait::wait_for;

/// Brokers are numbered from 1, in the order of their racks.
pub type BrokerId = i32;
