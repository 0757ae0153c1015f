//! `verify`, and the whole story of a growth that goes wrong.

use anyhow::Result;
use retopic_testkit::{ApiKey, Consumer, Ending, Fault, NewTopic, Orders, Records, Rule, wait_for};
use serde_json::{Value, json};

use crate::impact::{assert_near, codes, kcat};
use crate::support::{Operator, verdict};

fn verify(operator: &Operator<'_>, arguments: &str, code: i32) -> Result<Value> {
    operator.retopic(&format!("verify {arguments} --format json")).run()?.exited(code)?.json()
}

const STORY: &str = "
topics:
  - name: story
    partitions: 36
    allowPartitionIncrease: true
    keyOrder: required
    consumers: [{name: billing, group: story-billing, instances: 36, downstreamLimit: 24}]
";

#[test]
fn an_order_topic_grows_from_12_to_36() -> Result<()> {
    let operator = Operator::shared();
    let oracle = operator.oracle;
    let orders = |versions| Orders { hot_every: 5, ..Orders::new(5000, versions) };
    oracle.create_topics(&[NewTopic::new("story", 12, 1)])?;
    let settings =
        [("auto.offset.reset", "latest"), ("metadata.max.age.ms", "10000"), ("heartbeat.interval.ms", "300")];
    let members = twelve_members(&operator, &settings)?;
    let read = || members.iter().map(|member| member.records_read()).sum::<Result<u64>>();
    oracle.produce_orders("story", &orders(1..=2))?;

    let impact = operator.retopic("impact story --partitions 36 --manifest - --watch 1s --format json");
    let impact = impact.stdin(STORY).run()?.exited(3)?.json()?;
    assert_eq!([&impact["partitioner"], &impact["verdict"][0]["action"]], ["murmur2", "fix-hot-key"]);
    assert_near(&impact["movedKeyShare"], 2.0 / 3.0, 0.02);
    assert_near(&impact["parallelismCeiling"], 5.0, 0.01);
    assert_eq!([&impact["groups"][0]["concurrencyNow"], &impact["groups"][0]["concurrencyAfter"]], [12, 36]);
    assert_eq!(codes(&impact, "error"), ["breaks-key-order", "downstream-limit"]);

    assert_eq!(verdict(&operator.apply(STORY, "", 4)?, "story")?, "blocked breaks-key-order");
    assert_eq!(verdict(&operator.apply(STORY, "--accept breaks-key-order=36", 0)?, "story")?, "applied");
    oracle.produce_orders("story", &orders(3..=3))?;
    // Twenty records of an old version, from a producer that has not noticed the growth.
    oracle.produce_orders("story", &Orders { stale_count: Some(12), ..Orders::new(20, 2..=2) })?;
    let all = oracle.scan_keys("story", None, None)?;
    wait_for("the group to read every record", || Ok((read()? >= all.records).then_some(())))?;

    let report = verify(&operator, "story --version-field /version --show-keys", 3)?;
    assert_eq!(
        [&report["read"]["records"], &report["keys"], &report["splitKeys"]],
        [all.records, all.keys, all.split_keys]
    );
    assert_eq!([&report["growth"]["source"], &report["growth"]["from"]], [&json!("journal"), &json!(12)]);
    assert_eq!(codes(&report, "error"), ["stale-producer", "version-regression"]);
    // Four of the twenty keys had given all their earlier turns to the hot key.
    let versions = &report["versions"];
    assert_eq!(versions["regressedKeys"], 16);
    let example = &versions["examples"][0];
    assert_eq!([&example["crossesPartitions"], &example["earlier"]["version"]], [&json!(true), &json!(3)]);
    assert!(example["key"]["text"].as_str().is_some_and(|key| key.starts_with("order-")), "{example}");
    assert_eq!(report["groups"][0]["skipped"], "nothing");
    Ok(())
}

/// Twelve members of `story-billing`, once each knows where it starts.
fn twelve_members<'o>(operator: &Operator<'o>, settings: &[(&str, &str)]) -> Result<Vec<Consumer<'o>>> {
    let oracle = operator.oracle;
    oracle.commit_offsets("story-billing", "story", &[0; 12])?;
    let members = std::thread::scope(|scope| {
        let starting = Vec::from_iter(
            (0..12).map(|_| scope.spawn(|| oracle.start_consumer("story-billing", &["story"], settings))),
        );
        starting.into_iter().map(|member| member.join().expect("a member starts")).collect::<Result<Vec<_>>>()
    })?;
    wait_for("all twelve to have a partition", || {
        let impact = operator.retopic("impact story --partitions 12 --watch 0 --format json").run()?.json()?;
        Ok((impact["groups"][0]["concurrencyNow"] == 12).then_some(()))
    })?;
    Ok(members)
}

#[test]
fn infers_a_growth_that_somebody_else_made() -> Result<()> {
    let operator = Operator::shared();
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("foreign", 2, 1)])?;
    oracle.produce_orders("foreign", &Orders::new(500, 1..=1))?;
    oracle.commit_offsets("foreign-reader", "foreign", &[100, 100])?;
    assert_eq!(codes(&verify(&operator, "foreign", 0)?, "info"), ["no-growth-seen"]);

    oracle.add_partitions("foreign", 3)?;
    assert!(codes(&verify(&operator, "foreign", 0)?, "warning").contains(&"idle-partitions".into()));
    oracle.produce_orders("foreign", &Orders::new(500, 2..=2))?;
    let report = verify(&operator, "foreign --version-field /version", 3)?;
    assert_eq!([&report["growth"]["source"], &report["growth"]["from"]], [&json!("records"), &json!(2)]);
    assert_eq!([&report["staleRecords"], &report["versions"]["regressedKeys"]], [0, 0]);
    assert_eq!(report["splitKeys"], oracle.scan_keys("foreign", None, None)?.split_keys);
    assert_eq!((codes(&report, "error"), &report["groups"][0]["uncommitted"]), (vec!["may-skip".into()], &json!([2])));
    assert!(report["groups"][0]["oldBacklog"].as_u64() >= Some(300));
    assert!(!report.to_string().contains("order-"));
    Ok(())
}

#[test]
fn reads_only_what_is_committed_through_a_lost_reply() -> Result<()> {
    let operator = Operator::shared();
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("aborted", 2, 1)])?;
    for (version, ending) in [(2, Ending::Commit), (1, Ending::Abort), (3, Ending::Commit), (1, Ending::Abort)] {
        oracle
            .produce_orders("aborted", &Orders { transaction: Some(ending), ..Orders::new(100, version..=version) })?;
    }
    let proxy = operator.cluster.proxy();
    let lost = proxy.add_rule(Rule::first(ApiKey::Fetch).fault(Fault::LoseReply));
    let report = verify(&operator, &format!("aborted --version-field /version -b {}", proxy.bootstrap()), 0)?;
    assert!(lost.get());
    assert_eq!([&report["read"]["records"], &report["versions"]["regressedKeys"]], [200, 0]);
    Ok(())
}

#[test]
fn outlasts_retention_and_a_new_leader() -> Result<()> {
    let operator = Operator::alone();
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::assigned("shifting", &[[1, 2]])])?;
    oracle.produce("shifting", Records::bytes(12_000_000))?;
    let proxy = operator.cluster.proxy();
    let shifted = proxy.add_rule(Rule::first(ApiKey::Fetch).before_request(move || {
        oracle.delete_records("shifting", 0, 150).unwrap();
        oracle.reassign("shifting", 0, &[2, 1]).unwrap();
        oracle.elect_preferred_leaders(&["shifting"]).unwrap();
    }));
    let read = &verify(&operator, &format!("shifting -b {}", proxy.bootstrap()), 0)?["read"];
    assert!(shifted.get());
    assert_eq!([&read["records"], &read["complete"]], [&json!(1050), &json!(true)]);
    Ok(())
}

#[test]
fn takes_versions_from_a_header_and_admits_to_values_without_one() -> Result<()> {
    let operator = Operator::shared();
    operator.oracle.create_topics(&[NewTopic::new("headed", 1, 1)])?;
    assert_eq!(verify(&operator, "headed", 0)?["read"]["records"], 0);
    kcat(&operator, "headed", "-H v=0 -H v=10", "a:text\nb:text\n")?;
    kcat(&operator, "headed", "-H v=9", "a:text\n")?;
    let versions = &verify(&operator, "headed --version-field header:v", 3)?["versions"];
    assert_eq!([&versions["regressedKeys"], &versions["regressedAcrossPartitions"]], [1, 0]);
    assert_eq!(codes(&verify(&operator, "headed --version-field /v", 3)?, "error"), ["version-unreadable"]);
    Ok(())
}
