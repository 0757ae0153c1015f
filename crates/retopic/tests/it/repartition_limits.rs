//! `repartition` with few rights, and on records that are damaged or gone.

use std::fs;

use anyhow::Result;
use retopic_testkit::{Acl, NewTopic, wait_for};

use crate::impact::codes;
use crate::repartition::assert_starts;
use crate::support::Operator;
use crate::unreadable::{CLUSTER, GUEST_LOGIN};

#[test]
fn the_documented_rights_are_enough_and_a_missing_one_leaves_nothing_behind() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("granted", 3, 1), NewTopic::new("granted-grown", 1, 1)])?;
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
        grant("GROUP", "*", &["DESCRIBE"]),
        grant("CLUSTER", "kafka-cluster", &["DESCRIBE"]),
        grant("TOPIC", "granted-grown", &["READ", "DESCRIBE_CONFIGS", "ALTER"]),
    ];
    oracle.create_acls(&rights.concat())?;
    let login = format!("-b {} {}", CLUSTER.listener_bootstrap("GUEST"), GUEST_LOGIN.replace("guest", "copier"));
    let start = format!("start granted --to granted-v2 --partitions 2 {login}");
    let denied = operator.retopic(&format!("repartition {start} --yes")).run()?.exited(1)?;
    assert!(denied.stderr.contains("needs Write on transactional id `retopic-"), "{denied}");
    assert!(!oracle.topic_names()?.contains(&operator.state_topic));

    oracle.create_acls(&[Acl::allow("User:copier", "WRITE", "TRANSACTIONAL_ID", "retopic-").prefixed()])?;
    operator.repartition(&start, 0)?;
    let grow = format!("start granted-grown --in-place --partitions 2 --quiet-for 100ms {login}");
    assert_eq!(codes(&operator.repartition(&grow, 0)?, "warning"), ["not-fenced", "remains-unsafe"]);

    let cutover = format!("cutover granted --quiet-for 100ms {login}");
    assert_eq!(operator.stop(&cutover)?, "unavailable: this principal needs Alter on the cluster");
    oracle.delete_acls(&grant("CLUSTER", "kafka-cluster", &["DESCRIBE"]))?;
    let denied = operator.retopic(&format!("repartition {cutover} --yes")).run()?.exited(1)?;
    assert!(denied.stderr.contains("needs Describe on the cluster"), "{denied}");
    assert_eq!(operator.repartition("status granted", 0)?["copy"]["phase"], "copying");
    oracle.create_acls(&grant("CLUSTER", "kafka-cluster", &["DESCRIBE", "ALTER"]))?;
    operator.repartition(&cutover, 0)?;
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

#[test]
fn a_long_scan_shows_life_keeps_to_its_time_and_takes_no_target_that_appeared_meanwhile() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("slow", 2, 1)])?;
    oracle.write_history("slow", 0..3000, "none")?;
    let start = "start slow --to slow-v2 --partitions 3";
    let slowly = format!("{start} --throttle 10kB/s");
    let scanning = operator.retopic(&format!("repartition {slowly} --yes --lease 4s")).spawn()?;
    scanning.wait_for_stderr("scanning: ")?;
    let state = oracle.end_offsets(&operator.state_topic)?;
    wait_for("a sign of life", || Ok((oracle.end_offsets(&operator.state_topic)? != state).then_some(())))?;
    assert!(!oracle.topic_names()?.contains("slow-v2"));
    drop(scanning);
    assert_eq!(operator.stop(&format!("{slowly} --timeout 2s"))?, "stopped: the time limit has passed");

    oracle.create_topics(&[NewTopic::new("slow-v2", 3, 1)])?;
    assert_starts(&operator.stop(start)?, "target-exists");
    assert_eq!((oracle.end_offsets("slow-v2")?, oracle.topic_overrides("slow-v2")?.len()), (vec![0; 3], 0));
    operator.repartition("abort slow", 0).map(drop)
}

#[test]
fn compaction_stops_a_running_copy_and_no_group_is_moved_past_dropped_records() -> Result<()> {
    let (operator, source, target) = (Operator::on(&CLUSTER), "overtaken", "overtaken-v2");
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new(source, 2, 1)])?;
    oracle.write_history(source, 0..500, "none")?;
    let start = "start overtaken --to overtaken-v2 --partitions 3";
    let follower = operator.retopic(&format!("repartition {start} --yes --follow")).spawn()?;
    follower.wait_for_stderr("following until")?;
    oracle.set_topic_configs(source, &[("cleanup.policy", Some("compact"))])?;
    assert!(follower.wait()?.exited(4)?.stdout.contains("topic-changed"));
    assert_starts(&operator.stop(start)?, "topic-changed: somebody changed `cleanup.policy` on `overtaken`");
    oracle.set_topic_configs(source, &[("cleanup.policy", None)])?;

    oracle.write_history(source, 500..600, "none")?;
    let comparison =
        operator.retopic("verify overtaken-v2 --against overtaken --format json").run()?.exited(0)?.json()?;
    assert_eq!(comparison["sourceRecords"], 500);
    assert_eq!(codes(&comparison, "warning"), ["copy-unfinished"]);

    oracle.commit_offsets("overtaken-behind", source, &[10, 100])?;
    oracle.commit_offsets("overtaken-ahead", source, &[50, 100])?;
    let unread = oracle.audit_history(source, Some("overtaken-ahead"))?.serials;
    oracle.delete_records(source, 0, 50)?;
    assert_starts(&operator.stop("cutover overtaken --quiet-for 100ms")?, "records-gone: the source has dropped");
    assert!(oracle.committed_offsets("overtaken-behind", target)?.is_empty());
    let to_read = oracle.audit_history(target, Some("overtaken-ahead"))?.serials;
    assert!(unread.iter().all(|serial| to_read.binary_search(serial).is_ok()));
    oracle.require_history(target, 0..600)
}
