//! `retopic rebalance`: a cluster's life on real brokers, and bad input against snapshots.

use std::collections::BTreeMap;

use retopic_testkit::{BrokerId, Cluster, NewTopic, Oracle, Outcome, Records, Result, wait_for};
use serde_json::{Value, json};

use crate::support::{Operator, retopic};

const GB: u64 = 1_000_000_000;

fn bytes_by_broker(oracle: &Oracle) -> Result<BTreeMap<BrokerId, u64>> {
    let mut bytes = BTreeMap::new();
    for replica in oracle.replica_sizes()? {
        *bytes.entry(replica.broker).or_default() += replica.bytes;
    }
    Ok(bytes)
}

/// Every partition, internal ones included, has a full ISR on both racks and nothing on `gone`.
fn assert_whole_without(oracle: &Oracle, gone: &[BrokerId]) -> Result<()> {
    oracle.wait_for_metadata()?;
    let mut names = oracle.topic_names()?;
    names.insert("__consumer_offsets".into());
    for (name, topic) in oracle.describe_topics(&Vec::from_iter(names))? {
        assert!(topic.is_in_sync(), "{name}: {topic:?}");
        for partition in topic.partitions {
            assert!(partition.replicas.iter().all(|broker| !gone.contains(broker)), "{name}: {partition:?}");
            assert_eq!(partition.racks.len(), 2, "{name}: {partition:?}");
        }
    }
    Ok(())
}

fn codes(document: &Value) -> Vec<&str> {
    document["findings"].as_array().into_iter().flatten().filter_map(|finding| finding["code"].as_str()).collect()
}

#[test]
fn under_load_a_broker_is_added_another_is_retired_and_a_dead_one_is_replaced() -> Result<()> {
    let cluster = Cluster::builder().racks(&["a", "b", "a"]).setting("offsets.topic.replication.factor", 2).start()?;
    let (operator, oracle) = (Operator::on(&cluster), cluster.oracle());
    let run = |arguments: &str| operator.retopic(arguments).run();
    let topics = [("large", 12, 24_000_000), ("medium", 12, 9_000_000), ("small", 6, 600_000)];
    for (name, partitions, bytes) in topics {
        oracle.create_topics(&[NewTopic::new(name, partitions, 2)])?;
        oracle.produce(name, Records::bytes(bytes))?;
    }
    let names = topics.map(|(name, ..)| name);
    let consumer = oracle.start_consumer("reader", &["small"], &[])?;
    let writer = oracle.start_writer(&names)?;

    cluster.add_broker(Some("b"))?;
    run("rebalance --check")?.exited(3)?;
    run("rebalance --apply --yes")?.exited(0)?;
    assert_whole_without(oracle, &[])?;
    let bytes = wait_for("old replicas to go", || {
        let bytes = bytes_by_broker(oracle)?;
        let mean = bytes.values().sum::<u64>() / 4;
        Ok(bytes.values().all(|held| held.abs_diff(mean) <= mean / 10).then_some(bytes))
    })?;
    assert_eq!(bytes.len(), 4);

    let added = cluster.add_broker(Some("a"))?;
    let drained = run("rebalance --drain 1 --apply --yes")?.exited(0)?;
    assert!(drained.stdout.contains("can be switched off"), "{drained}");
    cluster.kill_broker(1)?;
    cluster.wait_until_gone(1)?;
    assert_whole_without(oracle, &[1])?;
    assert!(bytes_by_broker(oracle)?[&added] > 0);
    run("health")?.exited(0)?;

    cluster.kill_broker(2)?;
    // The cluster has not noticed yet.
    run("health")?.exited(3)?;
    cluster.wait_until_gone(2)?;
    let health = run("health --format json")?.exited(3)?.json()?;
    assert_eq!(codes(&health)[..2], ["broker-down", "under-replicated"]);
    assert_eq!(health["findings"][0]["affected"], json!(["2"]));
    run("rebalance --drain 2 --apply --yes")?.exited(0)?;
    assert_whole_without(oracle, &[1, 2])?;
    run("health")?.exited(0)?;

    // Two brokers are too few for the state topic as it is.
    let state_topic = || -> Result<_> {
        let min_isr = oracle.topic_overrides(&operator.state_topic)?.remove("min.insync.replicas");
        Ok((oracle.topic(&operator.state_topic)?.factor(), min_isr))
    };
    run(&format!("rebalance --drain {added} --apply --yes"))?.exited(0)?;
    assert_whole_without(oracle, &[1, 2, added])?;
    assert_eq!(state_topic()?, (Some(2), Some("1".into())));
    run(&format!("rebalance --topic {} --apply --yes", operator.state_topic))?.exited(0)?;
    assert_whole_without(oracle, &[1, 2])?;
    assert_eq!(state_topic()?, (Some(3), Some("2".into())));

    let audit = writer.audit()?;
    assert_eq!((audit.lost, audit.duplicated, audit.failed), (0, 0, 0), "{audit:?}");
    assert!(audit.acknowledged > 0 && consumer.records_read()? > 0);
    Ok(())
}

/// One broker per rack, from 1 up, and a topic `t` whose partitions of 10 GB have these replicas.
fn snapshot(racks: &[Option<&str>], replicas: &[&[BrokerId]]) -> Value {
    let brokers = racks.iter().zip(1..).map(|(rack, id)| json!({"id": id, "rack": rack}));
    let partitions = replicas.iter().zip(0..).map(|(replicas, id)| {
        json!({"id": id, "leader": replicas[0], "replicas": replicas, "isr": replicas, "sizeBytes": 10 * GB})
    });
    json!({
        "format": "retopic.snapshot", "version": 1, "clusterId": "demo",
        "brokers": Vec::from_iter(brokers),
        "topics": [{"name": "t", "partitions": Vec::from_iter(partitions)}],
    })
}

fn offline(snapshot: &Value, flags: &str) -> Result<Outcome> {
    retopic(&format!("rebalance --snapshot - {flags}")).stdin(snapshot.to_string()).run()
}

#[test]
fn a_broker_added_to_a_snapshot_by_hand_gets_its_share() -> Result<()> {
    let what_if = snapshot(&[None; 3], &[&[1], &[1], &[1], &[2], &[2], &[2]]);
    let plan = offline(&what_if, "--format json")?.exited(0)?.json()?;
    assert_eq!(plan["cost"]["bytesToCopy"], 20 * GB);
    assert_eq!(plan["brokers"][2]["after"], json!({"replicas": 2, "leaders": 2, "bytes": 20 * GB}));

    let plan = offline(&what_if, "--max-bytes 15GB --format json")?.exited(0)?.json()?;
    assert_eq!(plan["cost"]["bytesToCopy"], 10 * GB);
    assert!(codes(&plan).contains(&"budget-spent"));
    offline(&what_if, "--exclude-brokers 3 --check")?.exited(0)?;
    Ok(())
}

#[test]
fn leaders_alone_copy_nothing() -> Result<()> {
    let lopsided = snapshot(&[None; 3], &[&[1, 2], &[1, 2]]);
    let plan = offline(&lopsided, "--leaders-only --format json")?.exited(0)?.json()?;
    assert_eq!(plan["cost"]["replicasToCopy"], 0);
    assert_eq!(plan["brokers"][1]["after"]["leaders"], 1);
    Ok(())
}

#[test]
fn bad_input_exits_2_and_names_the_place() -> Result<()> {
    let sound = snapshot(&[None; 2], &[&[1, 2]]);
    let cases = [
        (&sound, "--drain 7", "there is no broker 7"),
        (&sound, "--drain 1,x", "'x'"),
        (&sound, "--max-bytes 50", "has no unit"),
        (&sound, "--topic other*", "matches no topic"),
        (&sound, "--drain 1 --leaders-only", "cannot be used with"),
        (&snapshot(&[None; 2], &[&[1], &[1, 9]]), "", "topic t, partition 1: replica 9"),
        (&snapshot(&[None; 2], &[&[2, 2]]), "", "topic t, partition 0: `replicas` names broker 2 twice"),
    ];
    for (snapshot, flags, expected) in cases {
        let outcome = offline(snapshot, flags)?.exited(2)?;
        assert!(outcome.stderr.contains(expected), "{outcome}");
    }
    Ok(())
}

#[test]
fn a_drain_that_cannot_be_done_is_blocked_with_the_partitions_and_the_constraint() -> Result<()> {
    let replicas: &[&[BrokerId]] = &[&[1, 2], &[1, 3]];
    let mut tight = snapshot(&[Some("a"), Some("a"), Some("b"), Some("b")], replicas);
    tight["brokers"][3]["logDirs"] = json!([{"path": "/data", "totalBytes": 100 * GB, "usableBytes": 20 * GB}]);
    let cases = [
        (snapshot(&[None; 3], replicas), "2,3", "too-few-brokers", "partitions 0, 1"),
        (snapshot(&[Some("a"), Some("a"), Some("b")], replicas), "3", "fewer-racks", "partition 1"),
        (tight, "3", "disk-full", "partition 1 would pass the disk limit of 85% by 5.0 GB on broker 4"),
    ];
    for (snapshot, brokers, code, expected) in cases {
        let plan = offline(&snapshot, &format!("--drain {brokers} --format json"))?.exited(4)?.json()?;
        let topic = &plan["topics"][0];
        assert_eq!((&topic["status"], codes(topic)), (&json!("blocked"), vec![code]));
        assert!(topic["findings"][0]["message"].as_str().is_some_and(|message| message.contains(expected)), "{topic}");
    }
    Ok(())
}

#[test]
fn racked_beside_rackless_brokers_is_reported_and_nothing_moves() -> Result<()> {
    let mixed = snapshot(&[Some("a"), Some("b"), None], &[&[1, 2], &[1, 2]]);
    let plan = offline(&mixed, "--format json")?.exited(4)?.json()?;
    assert_eq!((codes(&plan), &plan["topics"]), (vec!["mixed-racks"], &json!([])));
    Ok(())
}
