use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use retopic_testkit::{Acl, Configs, NewTopic, Records, Result, Tool, wait_for};

use crate::CLUSTER;

#[test]
fn a_topic_is_described_as_it_was_created() -> Result<()> {
    let oracle = CLUSTER.oracle();
    oracle.create_topics(&[NewTopic::assigned("described", &[[2, 1], [1, 2]]).config("retention.ms", 1000)])?;

    let topic = oracle.topic("described")?;
    assert_eq!(topic.assignment(), [[2, 1], [1, 2]]);
    assert_eq!(topic.partitions[0].leader, Some(2));
    assert_eq!(topic.partitions[0].racks, BTreeSet::from(["a".into(), "b".into()]));
    assert!(CLUSTER.run_tool(Tool::Topics, &["--describe", "--topic", "described"])?.contains(&topic.id));

    oracle.set_topic_configs("described", &[("retention.ms", None), ("segment.ms", Some("5000"))])?;
    assert_eq!(oracle.topic_overrides("described")?, Configs::from([("segment.ms".into(), "5000".into())]));

    oracle.add_partitions("described", 3)?;
    assert_eq!(oracle.topic("described")?.partitions.len(), 3);

    oracle.delete_topics(&["described"])?;
    assert!(!oracle.topic_names()?.contains("described"));
    assert!(oracle.describe_topics(&["described"])?.is_empty());
    Ok(())
}

#[test]
fn a_throttled_move_is_listed_until_it_is_cancelled() -> Result<()> {
    let oracle = CLUSTER.oracle();
    let topic = NewTopic::assigned("moved", &[[1]]).config("follower.replication.throttled.replicas", "*");
    oracle.create_topics(&[topic])?;
    oracle.produce("moved", Records::bytes(5_000_000))?;
    let sizes = oracle.replica_sizes()?;
    assert!(sizes.iter().any(|size| size.topic == "moved" && size.broker == 1 && size.bytes >= 5_000_000));

    oracle.set_broker_configs(2, &[("follower.replication.throttled.rate", Some("1"))])?;
    assert_eq!(oracle.broker_overrides(2)?["follower.replication.throttled.rate"], "1");
    oracle.reassign("moved", 0, &[2])?;
    let moves = oracle.reassignments()?;
    assert_eq!((&moves[0].adding[..], &moves[0].removing[..]), (&[2][..], &[1][..]));

    oracle.cancel_reassignment("moved", 0)?;
    assert_eq!(oracle.wait_until_in_sync(&["moved"])?["moved"].assignment(), [[1]]);
    Ok(())
}

#[test]
fn groups_commit_and_consume() -> Result<()> {
    let oracle = CLUSTER.oracle();
    oracle.create_topics(&[NewTopic::new("consumed", 2, 1)])?;
    oracle.produce("consumed", Records::count(10))?;
    oracle.produce("consumed", Records::count(1).in_partition(1))?;
    assert_eq!(oracle.end_offsets("consumed")?, [5, 6]);

    oracle.commit_offsets("readers", "consumed", &[2, 3])?;
    assert_eq!(oracle.committed_offsets("readers", "consumed")?, BTreeMap::from([(0, 2), (1, 3)]));

    let consumer = oracle.start_consumer("readers", &["consumed"], &[("group.protocol", "consumer")])?;
    wait_for("the rest of the records", || Ok((consumer.records_read()? == 6).then_some(())))?;
    drop(consumer);
    assert_eq!(oracle.committed_offsets("readers", "consumed")?, BTreeMap::from([(0, 5), (1, 6)]));

    let properties = CLUSTER.folder().join("visitor.properties");
    fs::write(&properties, "client.id=visitor\n")?;
    oracle.write_as(&properties, &CLUSTER.bootstrap(), "consumed")?;
    oracle.read_as(&properties, &CLUSTER.bootstrap(), "consumed", "readers")
}

#[test]
fn the_audit_counts_records_that_are_gone() -> Result<()> {
    let oracle = CLUSTER.oracle();
    let topic = [NewTopic::new("audited", 1, 1)];
    oracle.create_topics(&topic)?;
    let intact = oracle.start_writer(&["audited"])?.audit()?;
    assert!(intact.acknowledged > 0);
    assert_eq!((intact.lost, intact.duplicated, intact.failed), (0, 0, 0));

    let writer = oracle.start_writer(&["audited"])?;
    oracle.delete_topics(&["audited"])?;
    oracle.create_topics(&topic)?;
    assert!(writer.audit()?.lost > 0);
    Ok(())
}

#[test]
fn acls_are_listed_until_they_are_deleted() -> Result<()> {
    let oracle = CLUSTER.oracle();
    let acls =
        [Acl::allow("User:a", "READ", "TOPIC", "x"), Acl::allow("User:b", "READ", "GROUP", "g").prefixed().denied()];
    oracle.create_acls(&acls)?;
    assert_eq!(oracle.acls()?, BTreeSet::from(acls.clone()));
    oracle.delete_acls(&acls)?;
    assert!(oracle.acls()?.is_empty());
    Ok(())
}

#[test]
fn a_refusal_names_kafkas_exception() {
    let error = CLUSTER.oracle().create_topics(&[NewTopic::new("too-wide", 1, 9)]).unwrap_err();
    assert!(error.to_string().contains("InvalidReplicationFactorException"), "{error}");
}
