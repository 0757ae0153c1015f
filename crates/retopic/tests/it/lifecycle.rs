//! Creating, configuring, granting and deleting.

use anyhow::Result;
use retopic_testkit::{Acl, NewTopic, Records};

use crate::support::{Operator, topic, verdict};

#[test]
fn a_topic_is_created_with_its_final_placement_and_plans_clean() -> Result<()> {
    let operator = Operator::shared();
    let manifest = "topics:
  - name: born
    partitions: 6
    replicationFactor: 3
    allowCreate: true
    config:
      retention.ms: 3650d
      retention.bytes: 10GiB
      flush.ms: 9223372036854775807
      cleanup.policy: 'delete, compact'
      min.cleanable.dirty.ratio: 0.0001
      preallocate: FALSE
      segment.ms: null
  - {name: born-refused, partitions: 1, replicationFactor: 1, allowCreate: true, config: {made.up.by.a.vendor: 1}}";
    let report = operator.apply(manifest, "", 4)?;
    assert_eq!(
        (verdict(&report, "born")?, verdict(&report, "born-refused")?),
        ("applied".into(), "blocked rejected".into())
    );

    let born = operator.oracle.topic("born")?;
    assert!(
        born.partitions.len() == 6 && born.partitions.iter().all(|partition| partition.racks.len() == 3),
        "{born:?}"
    );
    let overrides = operator.oracle.topic_overrides("born")?;
    assert_eq!(
        [&overrides["retention.ms"], &overrides["retention.bytes"], &overrides["flush.ms"]],
        ["315360000000", "10737418240", "9223372036854775807"]
    );
    operator.plan(manifest, "--check --topic born", 0).map(drop)
}

#[test]
fn configs_change_key_by_key_and_roll_back() -> Result<()> {
    let operator = Operator::shared();
    let oracle = operator.oracle;
    let tuned = NewTopic::new("tuned", 1, 1)
        .config("cleanup.policy", "compact,delete")
        .config("retention.ms", 2_592_000_000_u64);
    oracle.create_topics(&[tuned.config("segment.ms", 86_400_000)])?;
    oracle.produce("tuned", Records::count(1))?;
    let before = oracle.topic_overrides("tuned")?;
    let manifest = "topics: [{match: 'tune?', config: {retention.ms: null, compression.type: zstd, segment.ms: 2d}}]";

    let plan = operator.plan(manifest, "--accept drops-records=3d", 4)?;
    assert_eq!(topic(&plan, "tuned")?["findings"][0]["accept"], "drops-records=7d", "what it would inherit");
    operator.apply(manifest, "--accept drops-records=168h", 0)?;
    let expected = [("cleanup.policy", "compact,delete"), ("compression.type", "zstd"), ("segment.ms", "172800000")];
    assert_eq!(oracle.topic_overrides("tuned")?, expected.map(|(key, value)| (key.into(), value.into())).into());
    operator.plan(manifest, "--check", 0)?;

    oracle.set_topic_configs("tuned", &[("segment.ms", Some("3600000"))])?;
    let report = operator.write(operator.retopic("rollback"), 0)?;
    assert!(report.to_string().contains("`segment.ms` has been changed since"), "{report:#}");
    assert_eq!(
        oracle.topic_overrides("tuned")?,
        before.into_iter().chain([("segment.ms".into(), "3600000".into())]).collect()
    );
    Ok(())
}

#[test]
fn the_factor_rises_before_the_minimum_isr_and_falls_after_it() -> Result<()> {
    let operator = Operator::alone();
    operator.oracle.create_topics(&[NewTopic::new("stepped", 2, 1)])?;
    let writer = operator.oracle.start_writer(&["stepped"])?;
    let actions = |plan: &serde_json::Value| -> Result<Vec<_>> {
        Ok(topic(plan, "stepped")?["steps"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|step| step["action"].clone())
            .collect())
    };
    let manifest = "topics: [{name: stepped, partitions: 3, replicationFactor: 3, allowPartitionIncrease: true, config: {min.insync.replicas: 2}}]";
    assert_eq!(actions(&operator.plan(manifest, "", 0)?)?, ["reassign", "set-config", "add-partitions"]);
    operator.apply(manifest, "", 0)?;

    let blocked = operator.write(operator.retopic("rollback"), 4)?;
    assert_eq!(verdict(&blocked, "stepped")?, "blocked no-spare-replica");
    let rollback = "rollback --accept no-spare-replica=1";
    assert_eq!(
        actions(&operator.retopic(&format!("{rollback} --dry-run --format json")).run()?.exited(0)?.json()?)?,
        ["set-config", "reassign"]
    );
    let report = operator.write(operator.retopic(rollback), 0)?;
    assert!(report.to_string().contains("the topic keeps 3 partitions"), "{report:#}");
    assert_eq!(operator.oracle.topic("stepped")?.factor(), Some(1), "the added partition takes the old factor too");
    let audit = writer.audit()?;
    assert_eq!((audit.lost, audit.failed), (0, 0));
    Ok(())
}

#[test]
fn deleting_needs_the_entry_the_flag_and_for_records_the_topics_id() -> Result<()> {
    let operator = Operator::shared();
    let oracle = operator.oracle;
    oracle.create_topics(&["doomed-empty", "doomed-full", "doomed-unlisted"].map(|name| NewTopic::new(name, 1, 1)))?;
    oracle.produce("doomed-full", Records::count(5))?;
    let manifest = "topics: [{name: doomed-empty, state: absent}, {name: doomed-full, state: absent}]";
    let left = || {
        Ok::<_, anyhow::Error>(
            oracle.topic_names()?.into_iter().filter(|name| name.starts_with("doomed-")).collect::<Vec<_>>(),
        )
    };

    assert_eq!(verdict(&operator.apply(manifest, "", 4)?, "doomed-empty")?, "blocked delete-not-allowed");
    let saved = operator.plan(manifest, "--allow-delete --topic *-empty", 0)?.to_string();
    operator.retopic("apply --plan - --yes").stdin(&*saved).run()?.exited(2)?;
    let report = operator.apply(manifest, "--allow-delete --accept deletes-records=AnotherTopicsId", 4)?;
    assert_eq!(verdict(&report, "doomed-full")?, "blocked deletes-records");
    assert_eq!(left()?, ["doomed-full", "doomed-unlisted"]);

    operator.apply(
        manifest,
        &format!("--allow-delete --accept deletes-records={}", oracle.topic("doomed-full")?.id),
        0,
    )?;
    assert_eq!(left()?, ["doomed-unlisted"]);

    let saved = operator.plan("topics: [{name: doomed-unlisted, state: absent}]", "--allow-delete", 0)?.to_string();
    oracle.produce("doomed-unlisted", Records::count(1))?;
    let stale = operator.retopic("apply --plan - --yes --allow-delete").stdin(saved).run()?.exited(5)?;
    assert!(stale.stderr.contains("was empty, and now holds records"), "{stale}");
    Ok(())
}

#[test]
fn revoking_keeps_what_another_entry_needs_and_rolls_back() -> Result<()> {
    let operator = Operator::shared();
    operator.oracle.create_topics(&["granted-a", "granted-b"].map(|name| NewTopic::new(name, 1, 1)))?;
    let manifest = |state: &str| {
        format!(
            "topics:
  - name: granted-a
    producers: [{{principal: 'User:CN=granted,O=Shop'}}, {{name: documented-only}}]
    consumers: [{{principal: 'User:granted', group: granted, state: {state}}}]
  - {{name: granted-b, consumers: [{{principal: 'User:granted', group: granted}}]}}"
        )
    };
    let held = || {
        Ok::<_, anyhow::Error>(
            operator
                .oracle
                .acls()?
                .into_iter()
                .filter(|acl| format!("{acl:?}").contains("granted"))
                .collect::<Vec<_>>(),
        )
    };
    let reads_a = Acl::allow("User:granted", "READ", "TOPIC", "granted-a");
    let mut all = vec![
        Acl::allow("User:CN=granted,O=Shop", "WRITE", "TOPIC", "granted-a"),
        Acl::allow("User:granted", "READ", "TOPIC", "granted-b"),
        Acl::allow("User:granted", "READ", "GROUP", "granted"),
        reads_a.clone(),
    ];
    all.sort();

    operator.apply(&manifest("present"), "", 0)?;
    assert_eq!(held()?, all);
    operator.apply(&manifest("absent"), "--topic granted-a", 0)?;
    assert_eq!(held()?, all.iter().filter(|acl| **acl != reads_a).cloned().collect::<Vec<_>>());
    operator.plan(&manifest("absent"), "--check", 0)?;
    operator.write(operator.retopic("rollback"), 0)?;
    assert_eq!(held()?, all);
    Ok(())
}

#[test]
fn a_rollback_that_was_narrowed_or_blocked_goes_on_where_it_stopped() -> Result<()> {
    let operator = Operator::shared();
    let names = ["undone-canary", "undone-kept", "undone-plain"];
    operator.oracle.create_topics(&names.map(|name| NewTopic::new(name, 1, 1)))?;
    operator.oracle.produce("undone-kept", Records::count(1))?;
    operator.apply("topics: [{match: 'undone-*', config: {retention.ms: 30d}}]", "", 0)?;
    let still_set = || {
        Ok::<_, anyhow::Error>(
            operator.oracle.overrides_by_topic(&names)?.values().map(|set| set.len()).collect::<Vec<_>>(),
        )
    };

    operator.retopic("rollback --yes --topic undnoe-*").run()?.exited(2)?;
    operator.write(operator.retopic("rollback --topic *-canary"), 0)?;
    assert_eq!(still_set()?, [0, 1, 1]);
    operator.write(operator.retopic("rollback"), 4)?;
    assert_eq!(still_set()?, [0, 1, 0]);
    operator.write(operator.retopic("rollback --accept drops-records=7d"), 0)?;
    assert_eq!(still_set()?, [0, 0, 0]);
    Ok(())
}
