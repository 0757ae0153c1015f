//! One shared cluster per Kafka version. `KAFKA_VERSIONS=2.8.2,3.9.1` replaces the default of oldest and newest.

use std::sync::OnceLock;

use retopic_kafka::Client;
use retopic_testkit::{Cluster, KafkaVersion, Listener, Result, SecurityProtocol};
use strum::VariantArray;

/// Lets in the user `guest`, who has no rights, with the password `guest`.
pub(crate) const GUEST_LISTENER: &str = "GUEST";

pub(crate) fn versions() -> Vec<KafkaVersion> {
    let list = std::env::var("KAFKA_VERSIONS").unwrap_or_else(|_| "2.4.1,4.4.0".into());
    list.split(',').map(|text| text.trim().parse().expect("a version of the test kit")).collect()
}

#[expect(clippy::print_stdout, reason = "a failed test's output must name the version")]
fn cluster(version: KafkaVersion) -> &'static Cluster {
    static CLUSTERS: [OnceLock<Cluster>; KafkaVersion::VARIANTS.len()] = [const { OnceLock::new() }; _];
    println!("on Kafka {version}");
    CLUSTERS[version as usize].get_or_init(|| {
        let login = "org.apache.kafka.common.security.plain.PlainLoginModule required user_guest=\"guest\";";
        let guests = Listener::new(GUEST_LISTENER, SecurityProtocol::SaslPlaintext)
            .setting("sasl.enabled.mechanisms", "PLAIN")
            .setting("plain.sasl.jaas.config", login);
        (Cluster::builder().version(version).racks(&["a", "b"]).authorizer().listener(guests))
            .setting("auto.create.topics.enable", true)
            .setting("log.retention.minutes", 90)
            .setting("share.coordinator.state.topic.num.partitions", 1)
            .setting("share.coordinator.state.topic.replication.factor", 1)
            .setting("share.coordinator.state.topic.min.isr", 1)
            .setting("group.streams.initial.rebalance.delay.ms", 0)
            .start()
            .expect("the cluster starts")
    })
}

pub(crate) fn newest() -> &'static Cluster {
    cluster(KafkaVersion::default())
}

pub(crate) fn clusters() -> impl Iterator<Item = &'static Cluster> {
    versions().into_iter().map(cluster)
}

pub(crate) async fn on_every_version(test: impl AsyncFn(&Cluster, Client) -> Result<()>) -> Result<()> {
    for cluster in clusters() {
        test(cluster, crate::connect(&cluster.bootstrap(), &[]).await?).await?;
    }
    Ok(())
}
