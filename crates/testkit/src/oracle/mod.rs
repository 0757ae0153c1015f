//! Kafka's own Java client, kept warm in one JVM. The Java half is in `java/oracle`.

mod acls;
mod channel;
mod configs;
mod copies;
mod floor;
mod keyed;
mod moves;
mod records;
mod topics;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::acls::Acl;
use self::channel::Channel;
pub use self::configs::Configs;
pub use self::copies::{HistoryAudit, JavaCopy};
pub use self::keyed::{Ending, KeyScan, Orders};
pub use self::moves::{Reassignment, ReplicaSize};
pub use self::records::{Consumer, Records, WriteAudit, Writer};
pub use self::topics::{NewTopic, Partition, Topic};
use crate::BrokerId;

/// Sets a cluster up and says what it really looks like, without a line of retopic's own client.
///
/// Calls from several threads overlap. A write returns when every running broker has heard of it.
pub struct Oracle {
    channel: Channel,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Broker {
    pub id: BrokerId,
    pub rack: Option<String>,
}

impl Oracle {
    pub(crate) fn start(mut java: Command, bootstrap: &str, log: &Path) -> Result<Self> {
        java.args(["oracle.Oracle", bootstrap]);
        Ok(Self { channel: Channel::open(java, log)? })
    }

    pub fn cluster_id(&self) -> Result<String> {
        self.call("clusterId", Value::Null)
    }

    /// The live brokers, by id.
    pub fn brokers(&self) -> Result<Vec<Broker>> {
        self.call("brokers", Value::Null)
    }

    /// Waits until every running broker knows all that the controller has decided so far.
    ///
    /// Brokers answer from their own copy of the metadata, which trails. Call this between somebody else's write
    /// and a read that must see it.
    pub fn wait_for_metadata(&self) -> Result<()> {
        self.call("waitForMetadata", Value::Null)
    }

    fn call<T: DeserializeOwned>(&self, operation: &str, argument: Value) -> Result<T> {
        self.channel.call(operation, argument)
    }

    fn write(&self, operation: &str, argument: Value) -> Result<()> {
        self.call::<()>(operation, argument)?;
        self.wait_for_metadata()
    }
}

fn names(topics: &[impl AsRef<str>]) -> Value {
    topics.iter().map(AsRef::as_ref).collect()
}
