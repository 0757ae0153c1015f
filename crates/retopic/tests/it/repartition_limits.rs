//! `repartition` with few rights, and on records that are damaged or gone.

use std::fs;

use anyhow::Result;
use retopic_testkit::{Acl, NewTopic};

use crate::support::Operator;
use crate::unreadable::{CLUSTER, GUEST_LOGIN};

#[test]
fn the_documented_rights_are_enough_and_a_missing_one_leaves_nothing_behind() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("granted", 3, 1)])?;
    oracle.write_history("granted", 0..500, "none")?;
    oracle.commit_offsets("granted", "granted", &oracle.end_offsets("granted")?)?;
    let grant = |kind, name: &str, operations: &[&str]| -> Vec<_> {
        operations.iter().map(|operation| Acl::allow("User:copier", operation, kind, name)).collect()
    };
    let rights = [
        grant("TOPIC", "granted", &["READ", "DESCRIBE_CONFIGS", "ALTER_CONFIGS"]),
        grant("TOPIC", "granted-v2", &["CREATE", "READ", "WRITE", "DESCRIBE_CONFIGS", "ALTER_CONFIGS"]),
        grant("TOPIC", &operator.state_topic, &["CREATE", "READ", "WRITE"]),
        grant("GROUP", "granted", &["READ"]),
        grant("CLUSTER", "kafka-cluster", &["DESCRIBE", "ALTER"]),
    ];
    oracle.create_acls(&rights.concat())?;
    let login = format!("-b {} {}", CLUSTER.listener_bootstrap("GUEST"), GUEST_LOGIN.replace("guest", "copier"));
    let start = format!("start granted --to granted-v2 --partitions 2 {login}");
    let denied = operator.retopic(&format!("repartition {start} --yes")).run()?.exited(1)?;
    assert!(denied.stderr.contains("needs Write on transactional id `retopic-"), "{denied}");
    assert!(!oracle.topic_names()?.contains(&operator.state_topic));

    oracle.create_acls(&[Acl::allow("User:copier", "WRITE", "TRANSACTIONAL_ID", "retopic-").prefixed()])?;
    operator.repartition(&start, 0)?;
    operator.repartition(&format!("cutover granted --quiet-for 100ms {login}"), 0)?;
    oracle.require_history("granted-v2", 0..500)?;
    assert_eq!(oracle.audit_history("granted-v2", Some("granted"))?.serials, [0; 0]);
    Ok(())
}

#[test]
fn damaged_deleted_or_replaced_records_are_never_skipped() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("frail", 2, 1)])?;
    oracle.write_history("frail", 0..500, "none")?;
    let start = "start frail --to frail-v2 --partitions 3 --partitioner murmur2";
    let segment = CLUSTER.folder().join("1.data/frail-1/00000000000000000000.log");
    let sound = fs::read(&segment)?;
    let mut damaged = sound.clone();
    damaged[sound.len() - 4] ^= 1;
    fs::write(&segment, damaged)?;
    let marker = oracle.end_offsets("frail")?[1] - 1;
    let unreadable = format!("unreadable-records: partition frail-1: the batch at offset {marker} fails its checksum");
    assert_eq!(operator.stop(start)?, unreadable);
    fs::write(&segment, sound)?;
    operator.repartition(start, 0)?;
    oracle.require_history("frail-v2", 0..500)?;

    oracle.write_history("frail", 500..1000, "none")?;
    oracle.delete_records("frail", 1, marker + 50)?;
    let gone = operator.stop(start)?;
    assert!(
        gone.starts_with(&format!("records-gone: partition frail-1 no longer has offset {}", marker + 1)),
        "{gone}"
    );

    oracle.delete_topics(&["frail"])?;
    oracle.create_topics(&[NewTopic::new("frail", 2, 1)])?;
    oracle.write_history("frail", 0..2000, "none")?;
    assert_eq!(operator.stop(start)?, "topic-changed: `frail` was deleted, or deleted and created again");
    operator.repartition("abort frail", 0).map(drop)
}
