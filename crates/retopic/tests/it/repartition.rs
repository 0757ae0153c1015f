//! `repartition`, from start to cutover or abort, and what stops it.

use std::collections::BTreeSet;

use anyhow::Result;
use retopic_testkit::{Acl, Cluster, KafkaVersion, NewTopic, Records, Run, wait_for};
use serde_json::{Value, json};

use crate::impact::codes;
use crate::support::{Operator, retopic, verdict};

impl Operator<'_> {
    /// The JSON report of `retopic repartition ARGUMENTS`, which must exit with `code`.
    pub(crate) fn repartition(&self, arguments: &str, code: i32) -> Result<Value> {
        self.write(self.retopic(&format!("repartition {arguments}")), code)
    }

    /// The code and message of the error that `retopic repartition ARGUMENTS` stops with.
    pub(crate) fn stop(&self, arguments: &str) -> Result<String> {
        let report = self.repartition(arguments, 4)?;
        let error = report["findings"].as_array().into_iter().flatten().find(|it| it["severity"] == "error");
        let text = |field: &str| error.and_then(|error| error[field].as_str()).unwrap_or_default();
        assert!(!text("nextStep").is_empty(), "no next step in {report:#}");
        Ok(format!("{}: {}", text("code"), text("message")))
    }

    /// A topic that took half of its records under 4 partitions, and the rest under 6.
    pub(crate) fn grown_topic(&self, topic: NewTopic, records: i64) -> Result<()> {
        let name = topic.name.clone();
        self.oracle.create_topics(&[topic])?;
        self.oracle.write_history(&name, 0..records / 2, "lz4")?;
        self.oracle.add_partitions(&name, 6)?;
        self.oracle.write_history(&name, records / 2..records, "none")
    }
}

#[track_caller]
pub(crate) fn assert_starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "{text}");
}

#[test]
fn a_cutover_moves_groups_configs_and_acls_and_then_watches_the_source() -> Result<()> {
    let (operator, source, target) = (Operator::shared(), "moved", "moved-v2");
    let oracle = operator.oracle;
    let topic = NewTopic::new(source, 4, 2).config("retention.ms", 86_400_000).config("retention.bytes", 5_000_000);
    operator.grown_topic(topic, 3000)?;
    let original = oracle.topic_overrides(source)?;
    oracle.create_acls(&[Acl::allow("User:mover", "READ", "TOPIC", source)])?;
    let halfway = oracle.end_offsets(source)?;
    oracle.commit_offsets("moved-late", source, &halfway)?;
    let live = oracle.start_consumer("moved-live", &[source], &[("isolation.level", "read_committed")])?;

    let start = "repartition start moved --to moved-v2 --partitions 5 --yes --follow";
    let follower = operator.retopic(start).spawn()?;
    follower.wait_for_stderr("following until")?;
    assert_eq!(oracle.topic_overrides(source)?["retention.ms"], "-1");
    let manifest = "topics: [{name: moved, config: {segment.ms: 2h}}, {name: moved-v2, state: absent}]";
    let blocked = operator.apply(manifest, "--allow-delete", 4)?;
    assert_eq!(verdict(&blocked, source)?, "blocked repartitioning");
    assert_starts(&verdict(&blocked, target)?, "blocked");
    oracle.write_history(source, 3000..4000, "zstd")?;
    let ends = oracle.end_offsets(source)?;
    wait_for("the live group to drain", || {
        Ok(oracle.committed_offsets("moved-live", source)?.into_values().eq(ends.iter().copied()).then_some(()))
    })?;

    let report = operator.repartition("cutover moved --quiet-for 100ms", 0)?;
    follower.wait()?.exited(0)?;
    drop(live);
    oracle.require_history(target, 0..4000)?;
    let [late, drained] = [&report["groups"][0], &report["groups"][1]];
    assert_eq!((&drained["unread"], &drained["offsets"]), (&json!(0), &report["copy"]["seam"]), "{report:#}");
    assert_eq!(oracle.audit_history(target, Some("moved-live"))?.serials, [0; 0]);
    assert_eq!((&late["unread"], &late["replay"]), (&json!(1000), &json!(0)), "{report:#}");
    assert_eq!(oracle.audit_history(target, Some("moved-late"))?.serials, Vec::from_iter(3000..4000));

    assert_eq!(oracle.topic_overrides(source)?, original);
    let mut scaled = original;
    scaled.insert("retention.bytes".into(), "6000000".into());
    assert_eq!(oracle.topic_overrides(target)?, scaled);
    let acls = oracle.acls()?;
    assert!(acls.contains(&Acl::allow("User:mover", "READ", "TOPIC", target)));
    assert!(acls.contains(&Acl::allow("User:*", "WRITE", "TOPIC", source).denied()));
    let comparison = operator.retopic("verify moved-v2 --against moved --format json").run()?.exited(0)?.json()?;
    assert_eq!((&comparison["sourceRecords"], &comparison["targetRecords"]), (&json!(4000), &json!(4000)));

    // A group that starts far back in one partition replays, as many records as were counted, until it has drained.
    let mut stalled = ends.clone();
    stalled[2] = 0;
    oracle.commit_offsets("moved-stalled", source, &stalled)?;
    assert_starts(&operator.stop("cutover moved --max-replay 10")?, "group-not-moved");
    assert!(oracle.committed_offsets("moved-stalled", target)?.is_empty());
    let stalled = &operator.repartition("cutover moved", 0)?["groups"][2];
    let unread = BTreeSet::from_iter(oracle.audit_history(source, Some("moved-stalled"))?.serials);
    let to_read = BTreeSet::from_iter(oracle.audit_history(target, Some("moved-stalled"))?.serials);
    assert!(to_read.is_superset(&unread) && to_read.len() > unread.len());
    assert_eq!((&stalled["unread"], &stalled["replay"]), (&json!(unread.len()), &json!(to_read.len() - unread.len())));
    oracle.commit_offsets("moved-stalled", source, &ends)?;
    operator.repartition("cutover moved", 0)?;
    assert_eq!(oracle.audit_history(target, Some("moved-stalled"))?.serials, [0; 0]);

    oracle.produce(target, Records::count(1))?;
    assert_starts(&operator.stop("abort moved")?, "foreign-records: from offset");
    oracle.produce(source, Records::count(1).in_partition(3))?;
    let late_write = format!("late-writes: moved-3 took records after the cutover, from offset {} on", ends[3]);
    assert_eq!(operator.stop("status moved")?, late_write);
    oracle.commit_offsets("moved-last", source, &ends)?;
    assert_eq!(operator.stop("cutover moved")?, late_write);
    assert_eq!(
        json!(Vec::from_iter(oracle.committed_offsets("moved-last", target)?.into_values())),
        report["copy"]["seam"]
    );
    let comparison = operator.retopic("verify moved-v2 --against moved --format json").run()?.exited(3)?.json()?;
    assert_eq!(codes(&comparison, "error"), ["late-writes"]);
    Ok(())
}

#[test]
fn what_cannot_be_copied_right_stops_the_copy_and_abort_restores_the_source() -> Result<()> {
    let operator = Operator::shared();
    let oracle = operator.oracle;
    let topics =
        [NewTopic::new("halted", 3, 1).config("max.message.bytes", 100_000), NewTopic::new("halted-taken", 2, 1)];
    oracle.create_topics(&topics)?;
    let start = "start halted --to halted-v2 --partitions 2";
    let unknown = operator.retopic(&format!("repartition {start} --yes")).run()?.exited(2)?;
    assert!(unknown.stderr.contains("--partitioner"), "{unknown}");
    oracle.write_history("halted", 0..1000, "gzip")?;
    assert_starts(&operator.stop("start halted --to halted-taken --partitions 2")?, "target-exists");
    assert_starts(&operator.stop(&format!("{start} --max-disk-percent 1"))?, "target-too-big");
    let original = oracle.topic_overrides("halted")?;
    assert_starts(
        &operator.stop(&format!("{start} --partitioner crc32"))?,
        "order-unknown: the order of the record at",
    );
    assert_eq!(oracle.topic_overrides("halted")?, original);
    assert!(!oracle.topic_names()?.contains("halted-v2"));

    operator.repartition(start, 0)?;
    oracle.require_history("halted-v2", 0..1000)?;
    let end = oracle.end_offsets("halted")?[1];
    oracle.produce("halted", Records::bytes(200_000).in_partition(1))?;
    assert_starts(&operator.stop(start)?, "order-unknown");
    oracle.set_topic_configs("halted-v2", &[("max.message.bytes", Some("5000"))])?;
    let too_large = operator.stop(&format!("{start} --accept order-unknown"))?;
    let names = |offset| too_large.starts_with(&format!("record-too-large: the record at offset {offset} of halted-1"));
    assert!((end..end + 20).any(names), "{too_large}");
    oracle.set_topic_configs("halted-v2", &[("max.message.bytes", Some("50000"))])?;
    let accepted = operator.repartition(start, 0)?;
    assert_eq!(accepted["copy"]["recordsCopied"], 1020);
    assert_eq!(codes(&accepted, "warning"), ["order-unknown"]);

    oracle.set_topic_configs("halted-v2", &[("cleanup.policy", Some("compact"))])?;
    let unpinned = operator.stop("cutover halted --quiet-for 100ms")?;
    assert_starts(&unpinned, "topic-changed: somebody changed `cleanup.policy` on `halted-v2`");
    oracle.set_topic_configs("halted-v2", &[("cleanup.policy", Some("delete"))])?;

    let writer = oracle.start_writer(&["halted"])?;
    assert_starts(&operator.stop("cutover halted")?, "still-writing");
    drop(writer);
    oracle.add_partitions("halted", 4)?;
    assert_eq!(operator.stop(start)?, "topic-changed: `halted` has 4 partitions, and had 3");
    assert_eq!(operator.repartition("abort halted", 0)?["copy"]["phase"], "aborted");
    assert_eq!(oracle.topic_overrides("halted")?, original);
    assert!(oracle.topic_names()?.contains("halted-v2"));
    operator.apply("topics: [{name: halted, config: {segment.ms: 2h}}]", "", 0).map(drop)
}

#[test]
fn a_comparison_finds_a_copy_that_ignored_a_growth() -> Result<()> {
    let operator = Operator::shared();
    let oracle = operator.oracle;
    operator.grown_topic(NewTopic::new("compared", 4, 1), 2000)?;
    oracle.create_topics(&[NewTopic::new("compared-naive", 5, 1)])?;
    oracle.write_history("compared-naive", 1000..2000, "none")?;
    oracle.write_history("compared-naive", 0..1000, "snappy")?;
    let verify = operator.retopic("verify compared-naive --against compared --format json");
    let comparison = verify.run()?.exited(3)?.json()?;
    assert_eq!(
        (&comparison["targetRecords"], &comparison["findings"][0]["code"]),
        (&json!(2000), &json!("copy-differs"))
    );
    Ok(())
}

#[test]
fn a_topic_that_grew_twice_is_joined_only_where_the_journal_shows_when_its_keys_came_back() -> Result<()> {
    let (operator, stranger) = (Operator::shared(), Operator::shared());
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("regrown", 2, 1)])?;
    oracle.write_history("regrown", 0..1000, "none")?;
    oracle.add_partitions("regrown", 4)?;
    oracle.write_history("regrown", 1000..2000, "none")?;
    operator.apply("topics: [{name: regrown, partitions: 6, allowPartitionIncrease: true}]", "", 0)?;
    oracle.write_history("regrown", 2000..3000, "none")?;

    let start = "start regrown --to regrown-v2 --partitions 5";
    let unknown = stranger.stop(start)?;
    assert!(unknown.starts_with("order-unknown") && unknown.contains("came back"), "{unknown}");
    let report = operator.repartition(start, 0)?;
    assert_eq!((&report["copy"]["grownFrom"], &report["findings"]), (&json!([2, 4]), &json!([])));
    oracle.require_history("regrown-v2", 0..3000)?;
    operator.retopic("verify regrown-v2 --against regrown").run()?.exited(0).map(drop)
}

#[test]
fn the_oldest_kafka_takes_a_copy_and_its_abort_after_the_cutover() -> Result<()> {
    let cluster = Cluster::builder().version(KafkaVersion::V2_4).brokers(1).authorizer().start()?;
    let operator = Operator::on(&cluster);
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("old", 3, 1)])?;
    oracle.write_history("old", 0..2000, "snappy")?;
    oracle.set_topic_configs(
        "old",
        &[("cleanup.policy", Some("compact")), ("message.timestamp.type", Some("LogAppendTime"))],
    )?;
    oracle.create_acls(&[Acl::allow("User:app", "WRITE", "TOPIC", "old")])?;
    let original = oracle.topic_overrides("old")?;
    operator.repartition("start old --to new --partitions 7", 0)?;
    assert!(oracle.topic_overrides("old")?.contains_key("min.compaction.lag.ms"));
    oracle.require_history("new", 0..2000)?;
    operator.repartition("cutover old --quiet-for 100ms", 0)?;
    assert_eq!([oracle.topic_overrides("old")?, oracle.topic_overrides("new")?], [original.clone(), original]);
    let fence = Acl::allow("User:*", "WRITE", "TOPIC", "old").denied();
    assert!(oracle.acls()?.contains(&fence));
    operator.repartition("abort old", 0)?;
    assert!(!oracle.acls()?.contains(&fence));

    oracle.create_topics(&[NewTopic::new("ancient", 1, 1).config("message.format.version", "0.10.2")])?;
    // The oracle's producers are idempotent, which this format cannot hold.
    Run::new("kcat")
        .args(["-P", "-b", &cluster.bootstrap(), "-t", "ancient", "-K:"])
        .stdin("key:value\n")
        .run()?
        .exited(0)?;
    for partitioner in ["", "--partitioner murmur2"] {
        let unreadable = operator.stop(&format!("start ancient --to modern --partitions 2 {partitioner}"))?;
        assert_starts(
            &unreadable,
            "unreadable-records: partition ancient-0: the batch at offset 0 has message format v1",
        );
    }
    Ok(())
}

#[test]
fn the_kubernetes_job_passes_arguments_that_the_binary_takes() -> Result<()> {
    let job: Value = serde_norway::from_str(include_str!("../../../../deploy/kubernetes/repartition-job.yaml"))?;
    let (spec, shards) = (&job["spec"], &job["spec"]["completions"]);
    assert_eq!(&spec["parallelism"], shards);
    let arguments = spec["template"]["spec"]["containers"][0]["args"].as_array().into_iter().flatten();
    let arguments: Vec<_> =
        arguments.filter_map(Value::as_str).map(|it| it.replace("$(JOB_COMPLETION_INDEX)", "1")).collect();
    assert!(arguments.contains(&format!("--shard=1/{shards}")), "{arguments:?}");
    let outcome = retopic("").args(&arguments).run()?;
    assert!(outcome.stderr.contains("/etc/retopic/client.properties"), "{outcome}");
    Ok(())
}
