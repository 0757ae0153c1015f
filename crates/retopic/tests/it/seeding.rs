//! No group skips records on new partitions. `faults` runs the same proof on older Kafka.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use retopic_testkit::{ApiKey, KafkaVersion, NewTopic, Records, Rule, Signal, wait_for};
use serde_json::json;

use crate::support::{Operator, verdict};

#[test]
fn groups_that_reset_to_latest_miss_nothing_on_new_partitions() -> Result<()> {
    prove(&Operator::shared())
}

pub(crate) fn prove(operator: &Operator) -> Result<()> {
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("seeded", 1, 1)])?;
    oracle.produce("seeded", Records::count(7))?;
    oracle.commit_offsets("seeded-idle", "seeded", &[3])?;
    let mut protocols = vec!["classic"];
    protocols.extend((operator.cluster.version() == KafkaVersion::V4_4).then_some("consumer"));
    let join = |protocol: &&str| {
        let settings = [
            ("group.protocol", *protocol),
            ("auto.offset.reset", "latest"),
            ("metadata.max.age.ms", "5000"),
            // So that every commit is retopic's.
            ("enable.auto.commit", "false"),
        ];
        oracle.start_consumer(&format!("seeded-{protocol}"), &["seeded"], &settings)
    };
    let consumers: Vec<_> = protocols.iter().map(join).collect::<Result<_>>()?;
    let manifest = "topics: [{name: seeded, partitions: 3, allowPartitionIncrease: true}]";

    // The growth lands, and the run dies before it can seed.
    let proxy = operator.cluster.proxy();
    let run = operator.retopic(&format!("apply - --yes --lease 6s -b {}", proxy.bootstrap())).stdin(manifest);
    let signals = run.signals();
    // With ZooKeeper the first request to grow may be refused, so the kill waits for the look at the commits.
    let has_grown = Arc::new(AtomicBool::new(false));
    let growing = Arc::clone(&has_grown);
    proxy.add_rule(Rule::every(ApiKey::CreatePartitions).before_reply(move || growing.store(true, Ordering::SeqCst)));
    proxy.add_rule(Rule::every(ApiKey::OffsetFetch).before_request(move || {
        if has_grown.load(Ordering::SeqCst) {
            signals.send(Signal::Kill);
        }
    }));
    assert_eq!(run.run()?.code, None);
    proxy.clear_rules();
    assert_eq!(oracle.committed_offsets("seeded-idle", "seeded")?, [(0, 3)].into());
    assert_eq!(verdict(&operator.apply(manifest, "", 0)?, "seeded")?, "applied");
    assert_eq!(oracle.committed_offsets("seeded-idle", "seeded")?, [(0, 3), (1, 0), (2, 0)].into());

    let report = operator.apply(&manifest.replace('3', "4"), "", 0)?;
    oracle.produce("seeded", Records::count(10).in_partition(3))?;
    assert_eq!(report["growths"][0]["endOffsets"], json!([7, 0, 0]));
    for (protocol, consumer) in protocols.iter().zip(&consumers) {
        let commits = oracle.committed_offsets(&format!("seeded-{protocol}"), "seeded")?;
        assert_eq!(commits, [(1, 0), (2, 0), (3, 0)].into(), "{protocol}");
        wait_for("all 10 new records", || Ok((consumer.records_read()? == 10).then_some(())))?;
    }

    proxy.hide_api(ApiKey::InitProducerId);
    let (five, through_proxy) = (manifest.replace('3', "5"), format!("-b {}", proxy.bootstrap()));
    assert_eq!(verdict(&operator.apply(&five, &through_proxy, 4)?, "seeded")?, "blocked unseeded-groups");
    assert_eq!(oracle.topic("seeded")?.partitions.len(), 4);
    operator.apply(&five, &format!("{through_proxy} --accept unseeded-groups=5"), 0).map(drop)
}
