//! One shared cluster per Kafka version. `KAFKA_VERSIONS=2.8.2,3.9.1` replaces the default of oldest and newest.

use std::sync::{LazyLock, OnceLock};

use retopic_kafka::Client;
use retopic_testkit::{Cluster, KafkaVersion, Result};

static CLUSTERS: LazyLock<Vec<(KafkaVersion, OnceLock<Cluster>)>> = LazyLock::new(|| {
    let list = std::env::var("KAFKA_VERSIONS").unwrap_or_else(|_| "2.4.1,4.4.0".into());
    list.split(',').map(|text| (text.trim().parse().expect("a version of the test kit"), OnceLock::new())).collect()
});

fn start(version: KafkaVersion) -> Cluster {
    let cluster = Cluster::builder().version(version).racks(&["a", "b"]).authorizer();
    let cluster = cluster.setting("auto.create.topics.enable", true).setting("log.retention.minutes", 90);
    cluster.start().expect("the cluster starts")
}

pub(crate) fn clusters() -> impl Iterator<Item = &'static Cluster> {
    CLUSTERS.iter().map(|(version, cluster)| {
        println!("on Kafka {version}");
        cluster.get_or_init(|| start(*version))
    })
}

pub(crate) async fn on_every_version(test: impl AsyncFn(&Cluster, Client) -> Result<()>) -> Result<()> {
    for cluster in clusters() {
        test(cluster, crate::connect(&cluster.bootstrap(), &[]).await?).await?;
    }
    Ok(())
}
