//! The properties file of each node.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::{ClusterBuilder, Endpoint};
use crate::{BrokerId, Jit};

pub(super) const CONTROLLER_ID: BrokerId = 0;

const EVERY_CLUSTER: &[(&str, &str)] = &[
    ("auto.create.topics.enable", "false"),
    ("auto.leader.rebalance.enable", "false"),
    ("offsets.topic.replication.factor", "1"),
    ("offsets.topic.num.partitions", "3"),
    ("transaction.state.log.replication.factor", "1"),
    ("transaction.state.log.min.isr", "1"),
    ("transaction.state.log.num.partitions", "3"),
    ("group.initial.rebalance.delay.ms", "0"),
    ("log.cleaner.dedupe.buffer.size", "2097152"),
    ("log.index.size.max.bytes", "65536"),
];

/// Fewer threads, and heartbeats that let a new broker serve sooner. Benchmarks keep Kafka's defaults.
const QUICK_CLUSTER: &[(&str, &str)] = &[
    ("num.network.threads", "1"),
    ("num.io.threads", "4"),
    ("background.threads", "2"),
    ("broker.heartbeat.interval.ms", "500"),
];

#[derive(Default)]
pub(super) struct Properties(BTreeMap<String, String>);

impl Properties {
    fn set(&mut self, key: &str, value: impl ToString) {
        self.0.insert(key.into(), value.to_string());
    }

    fn set_all(&mut self, settings: &[(impl AsRef<str>, impl AsRef<str>)]) {
        for (key, value) in settings {
            self.set(key.as_ref(), value.as_ref());
        }
    }
}

impl fmt::Display for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (key, value) in &self.0 {
            write!(f, "{key}=")?;
            for unit in value.encode_utf16() {
                match u8::try_from(unit) {
                    Ok(byte @ b' '..=b'~') if byte != b'\\' => write!(f, "{}", char::from(byte))?,
                    _ => write!(f, "\\u{unit:04x}")?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

pub(super) fn zookeeper(port: u16, data: &Path) -> Properties {
    let mut properties = Properties::default();
    properties.set("dataDir", data.display());
    properties.set("clientPort", port);
    properties.set_all(&[("clientPortAddress", "127.0.0.1"), ("admin.enableServer", "false"), ("forceSync", "no")]);
    properties
}

pub(super) fn kraft_controller(spec: &ClusterBuilder, port: u16, data: &Path) -> Properties {
    let mut properties = shared(spec, port, data);
    properties.set("process.roles", "controller");
    properties.set("node.id", CONTROLLER_ID);
    properties.set("listeners", format!("CONTROLLER://127.0.0.1:{port}"));
    properties
}

pub(super) fn broker(
    spec: &ClusterBuilder,
    controller_port: u16,
    id: BrokerId,
    rack: Option<&str>,
    endpoints: &[Endpoint],
    data: &Path,
) -> Properties {
    let mut properties = shared(spec, controller_port, data);
    if spec.version.uses_zookeeper() {
        properties.set("broker.id", id);
    } else {
        properties.set("process.roles", "broker");
        properties.set("node.id", id);
    }
    if let Some(rack) = rack {
        properties.set("broker.rack", rack);
    }
    let list = |address: fn(&Endpoint) -> String| {
        endpoints.iter().map(|at| format!("{}://{}", at.listener, address(at))).collect::<Vec<_>>().join(",")
    };
    properties.set("listeners", list(|at| format!("127.0.0.1:{}", at.port)));
    properties.set("advertised.listeners", list(|at| at.advertised.clone()));
    for listener in &spec.listeners {
        properties.set_all(&listener.settings);
    }
    for (_, key, value) in spec.broker_settings.iter().filter(|(broker, ..)| *broker == id) {
        properties.set(key, value);
    }
    properties
}

fn shared(spec: &ClusterBuilder, controller_port: u16, data: &Path) -> Properties {
    let mut properties = Properties::default();
    properties.set_all(EVERY_CLUSTER);
    if spec.jit == Jit::Quick {
        properties.set_all(QUICK_CLUSTER);
    }
    properties.set("log.dirs", data.display());

    let protocols = spec.listeners.iter().map(|listener| format!(",{}:{}", listener.name, listener.protocol));
    properties.set("listener.security.protocol.map", format!("CONTROLLER:PLAINTEXT{}", String::from_iter(protocols)));

    let authorizer = if spec.version.uses_zookeeper() {
        properties.set("zookeeper.connect", format!("127.0.0.1:{controller_port}"));
        properties.set("zookeeper.connection.timeout.ms", 120_000);
        // The default of 2.4 (6 s) drops live brokers on a busy machine, and that of 2.8 (18 s) makes kills slow.
        properties.set("zookeeper.session.timeout.ms", 9_000);
        "kafka.security.authorizer.AclAuthorizer"
    } else {
        properties.set("controller.quorum.voters", format!("{CONTROLLER_ID}@127.0.0.1:{controller_port}"));
        properties.set("controller.listener.names", "CONTROLLER");
        properties.set("initial.broker.registration.timeout.ms", 180_000);
        "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
    };
    if spec.authorizer {
        properties.set_all(&[("authorizer.class.name", authorizer), ("super.users", "User:ANONYMOUS")]);
    }
    properties.set_all(&spec.settings);
    properties
}
