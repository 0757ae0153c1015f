//! The test kit, tested against the clusters that it starts.

mod cluster;
mod oracle;
mod proxy;
mod run;

use std::sync::LazyLock;

use retopic_testkit::Cluster;

static CLUSTER: LazyLock<Cluster> =
    LazyLock::new(|| Cluster::builder().racks(&["a", "b"]).authorizer().start().expect("the cluster starts"));
