//! Throttles, the lock, and stopping, resuming and undoing a run.

use std::fs;

use anyhow::{Context, Result};
use retopic_testkit::{ApiKey, BrokerId, Fault, NewTopic, Records, Rule, Run, Running, Signal, wait_for};
use serde_json::json;

use crate::support::{Operator, topic, verdict};

const LEADER_RATE: &str = "leader.replication.throttled.rate";
const FOLLOWER_RATE: &str = "follower.replication.throttled.rate";
const LEADER_LIST: &str = "leader.replication.throttled.replicas";
const FOLLOWER_LIST: &str = "follower.replication.throttled.replicas";
/// At this rate the test topics take minutes.
const CRAWL: &str = "--throttle 20kB/s";

/// Creates a topic of two partitions on racks `a` and `b`, and returns the manifest that gives it a third replica.
fn widening(operator: &Operator, name: &str) -> Result<String> {
    operator.oracle.create_topics(&[NewTopic::assigned(name, &[[1, 2], [2, 1]])])?;
    operator.oracle.produce(name, Records::bytes(24_000_000))?;
    Ok(format!("cluster: {{excludeBrokers: [6]}}\ntopics: [{{name: {name}, replicationFactor: 3}}]"))
}

fn start_moving(operator: &Operator, run: Run) -> Result<Running> {
    let running = run.args(["--yes", "--format", "json"]).spawn()?;
    wait_for("a move to start", || {
        Ok((!operator.oracle.reassignments()?.is_empty() || running.has_ended()).then_some(()))
    })?;
    operator.oracle.wait_for_metadata()?;
    Ok(running)
}

fn layout(operator: &Operator, name: &str) -> Result<Vec<Vec<BrokerId>>> {
    Ok(operator.oracle.topic(name)?.assignment())
}

#[test]
fn a_killed_move_is_shown_resumed_and_rolled_back_from_other_folders() -> Result<()> {
    let operator = Operator::alone();
    let (oracle, manifest) = (operator.oracle, widening(&operator, "outlived")?);
    oracle.set_broker_configs(3, &[(FOLLOWER_RATE, Some("77000000"))])?;
    oracle.set_topic_configs("outlived", &[(LEADER_LIST, Some("0:1,7:7"))])?;
    let writer = oracle.start_writer(&["outlived"])?;

    let run = operator.retopic(&format!("apply - {CRAWL} --lease 6s")).stdin(&*manifest);
    let running = start_moving(&operator, run)?;
    running.signal(Signal::Kill);
    running.wait()?;
    let lists = oracle.topic_overrides("outlived")?;
    assert_eq!((lists[LEADER_LIST].as_str(), lists[FOLLOWER_LIST].as_str()), ("0:1,7:7,0:2,1:2,1:1", "0:3,1:3"));
    assert!(oracle.broker_overrides(3)?[FOLLOWER_RATE].parse::<u64>()? < 1_000_000);
    assert!(oracle.broker_overrides(1)?.contains_key(LEADER_RATE));

    let status = operator.retopic("status --format json").run()?.exited(0)?.json()?;
    assert_eq!((&status["locks"][0]["alive"], &status["throttledBrokers"]), (&json!(false), &json!([1, 2, 3])));
    assert_eq!((&status["moves"][0]["to"], &status["moves"][0]["run"]), (&json!([1, 2, 3]), &status["runs"][0]["id"]));
    let resuming = operator.plan(&manifest, "--check", 3)?;
    assert_eq!(verdict(&resuming, "outlived")?, "change");
    assert_eq!(resuming["cost"]["throttle"], json!({"bytesPerSecond": 20_000}), "the default never speeds a copy up");

    let report = operator.apply(&manifest, "--throttle 50MB/s", 0)?;
    assert_eq!(topic(&report, "outlived")?["before"]["replicationFactor"], 2);
    assert!(oracle.topic("outlived")?.is_in_sync());
    assert_eq!(layout(&operator, "outlived")?, [[1, 2, 3], [2, 1, 3]]);
    assert_eq!(oracle.topic_overrides("outlived")?, [(LEADER_LIST.into(), "0:1,7:7".into())].into());
    assert_eq!(oracle.broker_overrides(3)?, [(FOLLOWER_RATE.into(), "77000000".into())].into());
    oracle.set_broker_configs(3, &[(FOLLOWER_RATE, None)])?;
    oracle.set_topic_configs("outlived", &[(LEADER_LIST, None)])?;

    operator.write(operator.retopic("rollback"), 0)?;
    assert_eq!(layout(&operator, "outlived")?, [[1, 2], [2, 1]]);
    assert_eq!(writer.audit()?.lost, 0);
    operator.require_nothing_left(&["outlived"])
}

#[test]
fn a_live_holder_keeps_rivals_out_lets_others_work_and_can_be_cancelled() -> Result<()> {
    let operator = Operator::alone();
    widening(&operator, "contested")?;
    let moves =
        json!({"version": 1, "partitions": [{"topic": "contested", "partition": 0, "replicas": [3, 2]}]}).to_string();
    let running = start_moving(&operator, operator.retopic(&format!("apply --reassignment - {CRAWL}")).stdin(&*moves))?;

    let rival = operator.retopic("apply --reassignment - --yes").stdin(moves).run()?.exited(5)?;
    assert!(rival.stderr.contains("holds the lock"), "{rival}");
    operator.apply(
        "topics: [{name: beside-contested, partitions: 1, replicationFactor: 1, allowCreate: true}]",
        "",
        0,
    )?;
    assert!(operator.oracle.topic_overrides("contested")?.contains_key(FOLLOWER_LIST));

    let report = operator.write(operator.retopic("cancel"), 0)?;
    assert_eq!(verdict(&report, "contested")?, "applied");
    assert_eq!(verdict(&running.wait()?.exited(4)?.json()?, "contested")?, "unfinished");
    assert_eq!(layout(&operator, "contested")?, [[1, 2], [2, 1]], "Kafka's own cancel would leave [2, 1] for both");
    operator.require_nothing_left(&["contested"])
}

#[test]
fn a_timeout_and_ctrl_c_leave_moves_throttled_and_a_rollback_cancels_them() -> Result<()> {
    let operator = Operator::alone();
    let manifest = widening(&operator, "impatient")?;
    let report = operator.apply(&manifest, &format!("{CRAWL} --timeout 5s --max-moves 1"), 4)?;
    assert_eq!(verdict(&report, "impatient")?, "unfinished");
    assert!(report.to_string().contains("with 1 move not begun"), "{report:#}");
    assert_eq!(operator.oracle.reassignments()?.len(), 1);

    let running = operator.retopic(&format!("apply - --yes {CRAWL}")).stdin(manifest).spawn()?;
    running.wait_for_stderr("(2 running)")?;
    running.signal(Signal::Interrupt);
    let outcome = running.wait()?.exited(130)?;
    assert!(outcome.stdout.contains("still moving partitions 0, 1"), "{outcome}");
    assert_eq!(operator.oracle.topic_overrides("impatient")?[FOLLOWER_LIST], "0:3,1:3");

    operator.write(operator.retopic("rollback"), 0)?;
    assert_eq!(layout(&operator, "impatient")?, [[1, 2], [2, 1]]);
    operator.require_nothing_left(&["impatient"])
}

#[test]
fn a_pause_finishes_what_runs_and_the_half_applied_plan_resumes() -> Result<()> {
    let (operator, folder) = (Operator::alone(), tempfile::tempdir()?);
    let (manifest, saved) = (widening(&operator, "paused")?, folder.path().join("plan.json"));
    operator.plan(&manifest, &format!("--out {}", saved.display()), 0)?;
    let apply = |flags: &str| operator.retopic(&format!("apply --plan {} {flags}", saved.display()));

    let running = start_moving(&operator, apply(&format!("{CRAWL} --max-moves 1 --lease 10s")))?;
    operator.retopic("pause --yes").run()?.exited(0)?;
    running.wait_for_stderr("paused")?;
    operator.oracle.set_topic_configs("paused", &[(LEADER_LIST, None), (FOLLOWER_LIST, None)])?;
    let report = running.wait()?.exited(4)?.json()?;
    assert_eq!(
        topic(&report, "paused")?["after"],
        json!({"partitions": 2, "replicationFactor": 2, "highestReplicationFactor": 3})
    );
    retopic_testkit::soak::require_no_throttle(operator.oracle, &["paused"])?;
    assert_eq!(verdict(&operator.plan(&manifest, "", 0)?, "paused")?, "change", "our own mixed factors block nothing");
    assert_eq!(verdict(&operator.write(apply("--stop-after 0"), 4)?, "paused")?, "unfinished");

    operator.write(apply(""), 0)?;
    assert_eq!(layout(&operator, "paused")?, [[1, 2, 3], [2, 1, 3]]);
    assert_eq!(verdict(&operator.write(apply(""), 0)?, "paused")?, "unchanged");
    operator.require_nothing_left(&["paused"])
}

#[test]
fn a_stale_or_foreign_plan_exits_5_and_names_the_change() -> Result<()> {
    let operator = Operator::alone();
    operator.oracle.create_topics(&[NewTopic::assigned("stale", &[[1, 2]])])?;
    let plan = operator.plan("topics: [{name: stale, replicationFactor: 3}]", "", 0)?.to_string();
    let refusal = |plan: &str| {
        Ok::<_, anyhow::Error>(operator.retopic("apply --plan - --yes").stdin(plan).run()?.exited(5)?.stderr)
    };

    assert!(refusal(&plan.replace(&operator.oracle.cluster_id()?, "other"))?.contains("the plan is for cluster other"));
    operator.oracle.reassign("stale", 0, &[2, 1])?;
    assert!(refusal(&plan)?.contains("stale: partition 0 is on [2,1], where the plan expects [1,2]"));
    operator.oracle.delete_topics(&["stale"])?;
    operator.oracle.create_topics(&[NewTopic::assigned("stale", &[[1, 2]])])?;
    assert!(refusal(&plan)?.contains("deleted and created again"));
    assert_eq!(layout(&operator, "stale")?, [[1, 2]]);
    Ok(())
}

#[test]
fn a_reorder_elects_the_new_first_replica() -> Result<()> {
    let operator = Operator::alone();
    operator.oracle.create_topics(&[NewTopic::assigned("reordered", &[[1, 2]])])?;
    let moves = json!({"version": 1, "partitions": [{"topic": "reordered", "partition": 0, "replicas": [2, 1], "log_dirs": ["any", "any"]}]});
    operator.write(operator.retopic("apply --reassignment -").stdin(moves.to_string()), 0)?;
    assert_eq!(operator.oracle.topic("reordered")?.partitions[0].leader, Some(2));
    operator.require_nothing_left(&["reordered"])
}

#[test]
fn somebody_elses_move_blocks_its_topic_and_is_not_taken_for_a_factor() -> Result<()> {
    let operator = Operator::alone();
    let (oracle, manifest) = (operator.oracle, widening(&operator, "theirs")?);
    oracle.set_broker_configs(4, &[(FOLLOWER_RATE, Some("1000"))])?;
    oracle.set_topic_configs("theirs", &[(FOLLOWER_LIST, Some("0:4"))])?;
    oracle.reassign("theirs", 0, &[4, 2])?;

    assert_eq!(verdict(&operator.apply(&manifest, "", 4)?, "theirs")?, "blocked move-in-progress");
    assert_eq!(
        verdict(&operator.apply("topics: [{name: theirs, replicationFactor: 2}]", "", 0)?, "theirs")?,
        "not-in-sync"
    );
    operator.write(operator.retopic("cancel"), 0)?;
    assert_eq!(oracle.reassignments()?.len(), 1);
    oracle.cancel_reassignment("theirs", 0)?;
    oracle.set_broker_configs(4, &[(FOLLOWER_RATE, None)])
}

#[test]
fn a_move_whose_throttle_list_is_refused_does_not_start() -> Result<()> {
    let operator = Operator::alone();
    let (oracle, manifest) = (operator.oracle, widening(&operator, "crowded")?);
    // 32,767 characters, the longest value that a controller stores.
    let theirs = Vec::from_iter((10_000..14_096).map(|partition| format!("{partition}:7"))).join(",");
    oracle.set_topic_configs("crowded", &[(LEADER_LIST, Some(&theirs))])?;

    let report = operator.apply(&manifest, &format!("{CRAWL} --timeout 60s"), 4)?;
    assert_eq!(verdict(&report, "crowded")?, "failed rejected");
    assert!(report.to_string().contains("at most 32767 characters"), "{report:#}");
    assert_eq!(layout(&operator, "crowded")?, [[1, 2], [2, 1]]);
    assert_eq!(oracle.topic_overrides("crowded")?.keys().collect::<Vec<_>>(), [LEADER_LIST]);
    oracle.set_topic_configs("crowded", &[(LEADER_LIST, None)])?;
    operator.require_nothing_left(&["crowded"])
}

#[test]
fn a_move_waits_for_a_throttle_that_does_not_get_through_and_says_so() -> Result<()> {
    let operator = Operator::alone();
    let manifest = widening(&operator, "unthrottled")?;
    let proxy = operator.cluster.proxy();
    proxy.add_rule(Rule::every(ApiKey::IncrementalAlterConfigs).fault(Fault::DropRequest));
    let flags = format!("--yes --throttle 5MB/s -b {}", proxy.bootstrap());
    let running = operator.retopic(&format!("apply - {flags}")).stdin(manifest).spawn()?;
    running.wait_for_stderr("unthrottled waits for its throttle to be set")?;
    assert_eq!(layout(&operator, "unthrottled")?, [[1, 2], [2, 1]]);
    proxy.clear_rules();
    running.wait()?.exited(0)?;
    // The journal keeps the rates, since a write that got no reply may still land.
    retopic_testkit::soak::require_no_throttle(operator.oracle, &["unthrottled"])
}

#[test]
fn a_factor_rises_from_below_the_minimum_isr_while_writes_go_on() -> Result<()> {
    let operator = Operator::alone();
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::assigned("lonely", &[[1]]).config("min.insync.replicas", 2)])?;
    oracle.produce("lonely", Records::bytes(12_000_000))?;
    let manifest = "topics: [{name: lonely, replicationFactor: 3}]";

    let running = start_moving(&operator, operator.retopic(&format!("apply - {CRAWL}")).stdin(manifest))?;
    oracle.produce("lonely", Records::count(10))?;
    assert_eq!(oracle.topic("lonely")?.partitions[0].isr.len(), 1, "the write went through before any copy caught up");
    running.signal(Signal::Terminate);
    running.wait()?.exited(130)?;
    assert_eq!(oracle.topic_overrides("lonely")?["min.insync.replicas"], "1");

    oracle.set_topic_configs("lonely", &[(LEADER_LIST, None), (FOLLOWER_LIST, None)])?;
    oracle.wait_until_in_sync(&["lonely"])?;
    let drift = operator.plan(manifest, "--check", 3)?;
    assert!(drift.to_string().contains("a lower `min.insync.replicas` stays on topic lonely"), "{drift:#}");
    operator.apply(manifest, "", 0)?;
    assert_eq!(oracle.topic_overrides("lonely")?["min.insync.replicas"], "2");
    assert_eq!(oracle.topic("lonely")?.partitions[0].isr.len(), 3);
    operator.require_nothing_left(&["lonely"])
}

#[test]
fn a_move_converges_under_writes_that_are_faster_than_the_throttle() -> Result<()> {
    let operator = Operator::alone();
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::assigned("busy", &[[1, 2]])])?;
    oracle.produce("busy", Records::bytes(4_000_000))?;
    let manifest = "topics: [{name: busy, replicationFactor: 3}]";
    let running = operator.retopic("apply - --yes --throttle 500kB/s --timeout 120s").stdin(manifest).spawn()?;
    while !running.has_ended() {
        oracle.produce("busy", Records::bytes(200_000))?;
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    running.wait()?.exited(0)?;
    operator.require_nothing_left(&["busy"])
}

#[test]
fn a_journal_that_cannot_be_read_is_never_taken_for_empty() -> Result<()> {
    let (operator, folder) = (Operator::shared(), tempfile::tempdir()?);
    let manifest =
        |name: &str| format!("topics: [{{name: {name}, partitions: 1, replicationFactor: 1, allowCreate: true}}]");
    let local = format!("--state local --state-dir {}", folder.path().display());
    let refusal = |flags: &str| {
        let outcome =
            operator.retopic(&format!("apply - --yes {flags}")).stdin(manifest("after-damage")).run()?.exited(1)?;
        Ok::<_, anyhow::Error>(outcome.stderr)
    };
    operator.apply(&manifest("before-damage"), "", 0)?;
    operator.oracle.produce(&operator.state_topic, Records::count(1).in_partition(0))?;
    assert!(refusal("")?.contains("is damaged"));
    assert!(refusal("--state-topic before-damage")?.contains("`--state local`"));

    operator.apply(&manifest("before-local-damage"), &local, 0)?;
    let journal = fs::read_dir(folder.path().join("state"))?.next().context("no state")??.path().join("journal.json");
    fs::write(&journal, fs::read_to_string(&journal)?.replacen("\"version\":1", "\"version\":2", 1))?;
    assert!(refusal(&local)?.contains("has version 2"));
    assert!(!operator.oracle.topic_names()?.contains("after-damage"));
    Ok(())
}
