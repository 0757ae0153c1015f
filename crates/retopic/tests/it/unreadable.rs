//! `impact` and `verify` on records that are forbidden, compacted away or damaged on disk.

use std::fs;
use std::io::{Seek, SeekFrom, Write};
use std::sync::LazyLock;

use anyhow::Result;
use retopic_testkit::{Acl, Cluster, Listener, NewTopic, Orders, SecurityProtocol, wait_for};
use serde_json::json;

use crate::impact::{assert_near, codes};
use crate::support::Operator;

pub(crate) const GUEST_LOGIN: &str =
    "-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN -X sasl.username=guest -X sasl.password=guest";

/// One broker, with an eager cleaner and two users who start with no rights.
pub(crate) static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    let login = "org.apache.kafka.common.security.plain.PlainLoginModule required \
                 user_guest=\"guest\" user_copier=\"copier\";";
    let guests = Listener::new("GUEST", SecurityProtocol::SaslPlaintext)
        .setting("sasl.enabled.mechanisms", "PLAIN")
        .setting("plain.sasl.jaas.config", login);
    let builder = Cluster::builder().racks(&["a"]).authorizer().listener(guests);
    builder.setting("log.cleaner.backoff.ms", 200).start().expect("the cluster starts")
});

#[test]
fn without_the_right_to_read_only_the_arithmetic_is_left() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    operator.oracle.create_topics(&[NewTopic::new("private", 2, 1)])?;
    operator.oracle.produce_orders("private", &Orders::new(100, 1..=1))?;
    let bootstrap = CLUSTER.listener_bootstrap("GUEST");
    let as_guest = |command: &str| operator.retopic(&format!("{command} -b {bootstrap} {GUEST_LOGIN}")).run();
    assert!(as_guest("verify private")?.exited(1)?.stderr.contains("needs Describe on topic `private`"));

    operator.oracle.create_acls(&[Acl::allow("User:guest", "DESCRIBE", "TOPIC", "private")])?;
    assert!(as_guest("verify private")?.exited(1)?.stderr.contains("needs Read on topic `private`"));
    let report = as_guest("impact private --partitions 4 --format json")?.exited(0)?.json()?;
    assert_eq!(
        [&report["partitioner"], &report["movedKeyShare"], &report["groups"]],
        [&json!("unknown"), &json!(0.5), &json!(null)]
    );
    assert_eq!(codes(&report, "warning").iter().filter(|code| *code == "not-checked").count(), 3);
    Ok(())
}

#[test]
fn gaps_from_compaction_are_stepped_over_and_do_not_hide_a_hot_key() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    let oracle = operator.oracle;
    let topic = NewTopic::new("cleaned", 1, 1).config("cleanup.policy", "compact");
    oracle.create_topics(&[topic.config("min.cleanable.dirty.ratio", "0.01").config("segment.ms", 1)])?;
    oracle
        .produce_orders("cleaned", &Orders { hot_every: 2, ..Orders::new(4000, 1..=1) }.setting("linger.ms", 60_000))?;
    oracle.produce_orders("cleaned", &Orders::new(1, 4..=4))?;
    wait_for("the cleaner", || Ok((oracle.scan_keys("cleaned", None, None)?.records == 2002).then_some(())))?;
    oracle.set_topic_configs("cleaned", &[("segment.ms", None), ("min.cleanable.dirty.ratio", Some("1"))])?;
    oracle.produce_orders("cleaned", &Orders { hot_every: 4, ..Orders::new(400, 5..=5) })?;

    let json = |command: &str, code| operator.retopic(&format!("{command} --format json")).run()?.exited(code)?.json();
    let verified = json("verify cleaned --version-field /version", 0)?;
    assert_eq!([&verified["read"]["records"], &verified["keys"]], [2402, 2102]);
    assert_near(&json("impact cleaned --partitions 8", 3)?["hotKeys"][0]["share"], 0.25, 0.02);
    Ok(())
}

#[test]
fn a_damaged_batch_is_refused_with_its_place() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    operator.oracle.create_topics(&[NewTopic::new("damaged", 1, 1)])?;
    for version in 1..=2 {
        operator.oracle.produce_orders("damaged", &Orders::new(10, version..=version).setting("linger.ms", 60_000))?;
    }
    let segment = CLUSTER.folder().join("1.data/damaged-0/00000000000000000000.log");
    let mut file = fs::OpenOptions::new().write(true).open(segment)?;
    file.seek(SeekFrom::End(-4))?;
    file.write_all(b"!")?;
    for command in ["verify damaged", "impact damaged --partitions 2"] {
        let refused = operator.retopic(command).run()?.exited(1)?;
        assert!(refused.stderr.contains("partition damaged-0: the batch at offset 10 fails its checksum"), "{refused}");
    }
    Ok(())
}
