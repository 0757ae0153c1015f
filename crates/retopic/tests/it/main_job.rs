//! Partition counts and factors, from a manifest, on a healthy cluster.

use std::fs;

use anyhow::Result;
use retopic_testkit::{ApiKey, NewTopic, Ports, Records, Tool};
use serde_json::json;

use crate::support::{Operator, retopic, topic, verdict};

#[test]
fn twenty_topics_reach_their_manifest_under_a_producer() -> Result<()> {
    let operator = Operator::alone();
    let oracle = operator.oracle;
    let names: Vec<_> = (0..20).map(|index| format!("batch-{index:02}")).collect();
    // 15 grow. 8 change factor: six rise, and two fall.
    let factors = |index: usize| match index {
        12..18 => (2, 3),
        18.. => (3, 2),
        _ => (2, 2),
    };
    let partitions = |index: usize| if index < 15 { 4 } else { 2 };
    oracle.create_topics(
        &names.iter().enumerate().map(|(index, name)| NewTopic::new(name, 2, factors(index).0)).collect::<Vec<_>>(),
    )?;
    let before = oracle.describe_topics(&names)?;
    let entry = |(index, name): (usize, &String)| json!({"name": name, "partitions": partitions(index), "replicationFactor": factors(index).1});
    let manifest = json!({"defaults": {"allowPartitionIncrease": true}, "topics": names.iter().enumerate().map(entry).collect::<Vec<_>>()}).to_string();
    let writer = oracle.start_writer(&names)?;

    operator.plan(&manifest, "--check", 3)?;
    let report = operator.apply(&manifest, "", 0)?;

    let after = oracle.describe_topics(&names)?;
    for (index, name) in names.iter().enumerate() {
        let (found, factor) = (&after[name], factors(index).1);
        assert_eq!(
            (found.partitions.len(), found.factor(), found.is_in_sync()),
            (partitions(index), Some(factor), true),
            "{name}"
        );
        assert!(found.partitions.iter().all(|partition| partition.racks.len() == factor), "{name}: {found:?}");
        for (old, new) in before[name].partitions.iter().zip(&found.partitions) {
            assert_eq!(old.replicas[0], new.replicas[0], "{name} keeps its preferred leaders");
        }
        let reported = topic(&report, name)?;
        assert_eq!(reported["status"], "applied");
        assert_eq!(reported["after"], json!({"partitions": partitions(index), "replicationFactor": factor}));
        assert!(reported["durationMs"].is_u64());
    }
    let audit = writer.audit()?;
    assert!(audit.acknowledged > 0 && audit.lost == 0 && audit.failed == 0, "{audit:?}");
    operator.plan(&manifest, "--check", 0)?;
    operator.require_nothing_left(&names.iter().map(String::as_str).collect::<Vec<_>>())?;

    let proxy = operator.cluster.proxy();
    let again = operator.apply(&manifest, &format!("-b {}", proxy.bootstrap()), 0)?;
    assert_eq!(verdict(&again, "batch-13")?, "unchanged");
    assert_eq!(proxy.take_traffic().requests.iter().filter(|request| request.api.writes()).count(), 0);
    Ok(())
}

#[test]
fn a_blocked_topic_stops_no_other_and_a_canary_goes_alone() -> Result<()> {
    let operator = Operator::shared();
    let names = ["mixed-shrinks", "mixed-too-wide", "mixed-not-allowed", "mixed-canary", "mixed-grows"];
    operator.oracle.create_topics(&names.map(|name| NewTopic::new(name, 2, 1)))?;
    let manifest = "topics:
  - {name: mixed-shrinks, partitions: 1}
  - {name: mixed-too-wide, replicationFactor: 7}
  - {name: mixed-not-allowed, partitions: 3}
  - {name: mixed-canary, partitions: 3, allowPartitionIncrease: true}
  - {name: mixed-grows, partitions: 3, allowPartitionIncrease: true}";
    let counts = || {
        Ok::<_, anyhow::Error>(operator.oracle.describe_topics(&names)?)
            .map(|found| names.map(|name| found[name].partitions.len()))
    };

    operator.apply(manifest, "--topic *-canary", 0)?;
    assert_eq!(counts()?, [2, 2, 2, 3, 2]);

    let report = operator.apply(manifest, "", 4)?;
    let verdicts: Vec<_> = names.iter().map(|name| verdict(&report, name)).collect::<Result<_>>()?;
    assert_eq!(
        verdicts,
        ["blocked shrink", "blocked too-few-brokers", "blocked growth-not-allowed", "unchanged", "applied"]
    );
    assert_eq!(counts()?, [2, 2, 2, 3, 3]);
    Ok(())
}

#[test]
fn mistakes_and_a_missing_yes_exit_2_before_any_write() -> Result<()> {
    let operator = Operator::shared();
    operator.oracle.create_topics(&[NewTopic::new("mistaken-orders", 1, 1)])?;
    let growth = "  - {name: mistaken-orders, partitions: 2, allowPartitionIncrease: true}\n";
    let proxy = operator.cluster.proxy();
    let cases = [
        (format!("topics:\n{growth}  - {{name: mistaken-ordres}}"), "--yes", "did you mean `mistaken-orders`?"),
        (format!("cluster: {{id: another}}\ntopics:\n{growth}"), "--yes", "the manifest is for cluster another"),
        (format!("topics:\n{growth}  - {{name: {}}}", operator.state_topic), "--yes", "lock and journal"),
        (format!("topics:\n{growth}"), "--yes --topic nothing*", "matches no topic"),
        (format!("topics:\n{growth}"), "--yes --throttle 50", "has no unit"),
        (format!("topics:\n{growth}"), "--yes --accept shrink", "cannot be accepted"),
        (format!("topics:\n{growth}"), "", "pass `--yes`"),
    ];
    for (manifest, flags, cause) in cases {
        let outcome =
            operator.retopic(&format!("apply - -b {} {flags}", proxy.bootstrap())).stdin(manifest).run()?.exited(2)?;
        assert!(outcome.stderr.contains(cause), "{outcome}");
    }
    let unwritable =
        operator.retopic(&format!("apply - --yes -b {} --report json=no/such/folder.json", proxy.bootstrap()));
    unwritable.stdin(format!("topics:\n{growth}")).run()?.exited(1)?;
    operator
        .retopic(&format!("apply - --dry-run -b {}", proxy.bootstrap()))
        .stdin(format!("topics:\n{growth}"))
        .run()?
        .exited(0)?;
    assert_eq!(proxy.take_traffic().requests.iter().filter(|request| request.api.writes()).count(), 0);
    assert!(!operator.oracle.topic_names()?.contains("mistaken-ordres"));
    Ok(())
}

#[test]
fn dead_bootstrap_addresses_are_skipped_or_named() -> Result<()> {
    let operator = Operator::shared();
    let ports = Ports::reserve()?;
    let [first, second] = [ports.take()?, ports.take()?].map(|port| format!("127.0.0.1:{port}"));
    let outcome = retopic(&format!("snapshot -b {first},{second}")).run()?.exited(1)?;
    assert!(outcome.stderr.contains(&first) && outcome.stderr.contains(&second), "{outcome}");

    let snapshot =
        retopic(&format!("snapshot -b {first},{}", operator.cluster.address(2)?)).run()?.exited(0)?.json()?;
    assert_eq!(snapshot["clusterId"], operator.oracle.cluster_id()?);
    Ok(())
}

#[test]
fn a_run_folder_holds_the_snapshot_from_before_the_plan_and_the_report() -> Result<()> {
    let (operator, folder) = (Operator::shared(), tempfile::tempdir()?);
    operator.oracle.create_topics(&[NewTopic::new("recorded", 1, 1)])?;
    let manifest = "topics: [{name: recorded, partitions: 2, allowPartitionIncrease: true}]";
    let report = operator.apply(manifest, &format!("--state local --state-dir {}", folder.path().display()), 0)?;

    let runs: Vec<_> = fs::read_dir(folder.path().join("runs"))?.collect::<Result<_, _>>()?;
    assert_eq!(runs.len(), 1);
    let read = |name: &str| {
        Ok::<_, anyhow::Error>(serde_json::from_slice::<serde_json::Value>(&fs::read(runs[0].path().join(name))?)?)
    };
    assert_eq!(read("report.json")?, report);
    assert_eq!(verdict(&read("plan.json")?, "recorded")?, "change");
    let replanned =
        retopic("plan - --format json --snapshot").arg(runs[0].path().join("snapshot.json")).stdin(manifest);
    assert_eq!(verdict(&replanned.run()?.exited(0)?.json()?, "recorded")?, "change");
    assert!(!operator.oracle.topic_names()?.contains(&operator.state_topic));
    Ok(())
}

#[test]
fn kafkas_own_tool_runs_the_reassignment_format() -> Result<()> {
    let (operator, folder) = (Operator::alone(), tempfile::tempdir()?);
    operator.oracle.create_topics(&[NewTopic::new("exported-moves", 2, 1)])?;
    operator.oracle.produce("exported-moves", Records::count(10))?;
    let (manifest, file) = ("topics: [{name: exported-moves, replicationFactor: 3}]", folder.path().join("moves.json"));
    operator.plan(manifest, &format!("--report reassignment={}", file.display()), 0)?;

    operator
        .cluster
        .run_tool(Tool::ReassignPartitions, &["--execute", "--reassignment-json-file", &file.to_string_lossy()])?;
    operator.oracle.wait_for_metadata()?;
    assert_eq!(operator.oracle.wait_until_in_sync(&["exported-moves"])?["exported-moves"].factor(), Some(3));
    operator.plan(manifest, "--check", 0).map(drop)
}

#[test]
fn a_missing_api_blocks_only_the_topics_that_need_it() -> Result<()> {
    let operator = Operator::shared();
    operator.oracle.create_topics(&["serverless-grows", "serverless-widens"].map(|name| NewTopic::new(name, 1, 1)))?;
    let manifest = "topics:
  - {name: serverless-grows, partitions: 2, allowPartitionIncrease: true}
  - {name: serverless-widens, replicationFactor: 2}";
    let proxy = operator.cluster.proxy();
    let through_proxy = format!("-b {}", proxy.bootstrap());

    proxy.hide_api(ApiKey::DescribeLogDirs);
    let plan = operator.retopic(&format!("plan - {through_proxy}")).stdin(manifest).run()?.exited(0)?;
    assert!(plan.stdout.contains("(size unknown), at 50.0 MB/s per broker; duration unknown"), "{plan}");

    proxy.hide_api(ApiKey::AlterPartitionReassignments);
    proxy.hide_api(ApiKey::ListPartitionReassignments);
    let report = operator.apply(manifest, &through_proxy, 4)?;
    assert_eq!(verdict(&report, "serverless-grows")?, "applied");
    assert_eq!(verdict(&report, "serverless-widens")?, "blocked unavailable");
    assert!(topic(&report, "serverless-widens")?.to_string().contains("AlterPartitionReassignments"));

    proxy.hide_api(ApiKey::DescribeConfigs);
    let plan = operator.plan("topics: [{name: serverless-grows, config: {retention.ms: 7d}}]", &through_proxy, 4)?;
    assert_eq!(verdict(&plan, "serverless-grows")?, "blocked unavailable");
    Ok(())
}
