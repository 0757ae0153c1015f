//! `impact`, on topics that Java's producer and librdkafka wrote.

use anyhow::Result;
use retopic_testkit::{NewTopic, Orders, Run, wait_for};
use serde_json::{Value, json};

use crate::support::{Operator, retopic};

pub(crate) fn codes(report: &Value, severity: &str) -> Vec<String> {
    let findings = report["findings"].as_array().into_iter().flatten().filter(|it| it["severity"] == severity);
    findings.filter_map(|finding| finding["code"].as_str().map(String::from)).collect()
}

#[track_caller]
pub(crate) fn assert_near(found: &Value, expected: f64, margin: f64) {
    assert!(found.as_f64().is_some_and(|found| (found - expected).abs() <= margin), "{found} is not near {expected}");
}

/// Sends `KEY:VALUE` lines with librdkafka.
pub(crate) fn kcat(operator: &Operator<'_>, topic: &str, flags: &str, lines: impl Into<Vec<u8>>) -> Result<()> {
    let kcat =
        Run::new("kcat").args(["-F", "/dev/null", "-P", "-K:", "-t", topic, "-b"]).arg(operator.cluster.bootstrap());
    kcat.args(flags.split_whitespace()).stdin(lines).run()?.exited(0).map(drop)
}

fn impact(operator: &Operator<'_>, arguments: &str, code: i32) -> Result<Value> {
    operator.retopic(&format!("impact {arguments} --format json")).run()?.exited(code)?.json()
}

fn lines(keys: std::ops::Range<usize>) -> String {
    keys.map(|key| format!("user-{key}:not json\n")).collect()
}

#[test]
fn names_the_partitioner_of_real_clients() -> Result<()> {
    let operator = Operator::shared();
    let by_kcat = [
        ("consistent_random", "crc32"),
        ("murmur2_random", "murmur2"),
        ("fnv1a", "fnv1a-abs"),
        ("random", "round-robin"),
    ];
    let names = by_kcat.iter().map(|(name, _)| *name).chain(["mixed"]);
    operator.oracle.create_topics(&Vec::from_iter(names.map(|name| NewTopic::new(format!("detect-{name}"), 3, 1))))?;
    for (name, expected) in by_kcat {
        let flags = format!("-z snappy -X partitioner={name} -X sticky.partitioning.linger.ms=0");
        kcat(&operator, &format!("detect-{name}"), &flags, lines(0..200).repeat(5))?;
        assert_eq!(impact(&operator, &format!("detect-{name} --partitions 6"), 0)?["partitioner"], expected);
    }

    kcat(&operator, "detect-mixed", "", lines(0..200))?;
    operator.oracle.produce_orders("detect-mixed", &Orders::new(600, 1..=1))?;
    let report = impact(&operator, "detect-mixed --partitions 6", 0)?;
    assert_eq!(
        (&report["partitioner"], codes(&report, "warning")),
        (&json!("mixed"), vec!["mixed-partitioners".into()])
    );
    Ok(())
}

#[test]
fn a_bounded_sample_in_every_codec_agrees_with_a_full_scan() -> Result<()> {
    let (operator, budget) = (Operator::shared(), 1_000_000);
    operator.oracle.create_topics(&[NewTopic::new("sampled", 3, 1)])?;
    for (version, codec) in (1..).zip(["none", "gzip", "snappy", "lz4", "zstd"]) {
        let orders = Orders { hot_every: 4, value_bytes: 60, ..Orders::new(20_000, version..=version) };
        operator
            .oracle
            .produce_orders("sampled", &orders.setting("compression.type", codec).setting("batch.size", 4096))?;
    }
    let all = operator.oracle.scan_keys("sampled", None, Some(8))?;
    let report = impact(&operator, &format!("sampled --partitions 8 --sample {budget}B"), 0)?;
    assert_eq!((&report["partitioner"], &report["sample"]["complete"]), (&json!("murmur2"), &json!(false)));
    assert!(report["sample"]["fetchedBytes"].as_u64() <= Some(budget), "{}", report["sample"]);
    assert_near(&report["movedKeyShare"], all.moved_keys as f64 / all.keys as f64, 0.02);
    assert_near(&report["movedRecordShare"], all.moved_records as f64 / all.records as f64, 0.02);
    assert_near(&report["hotKeys"][0]["share"], 0.25, 0.02);
    assert!(!report.to_string().contains("hot-customer"));

    let verified = operator.retopic("verify sampled --format json").run()?.exited(0)?.json()?;
    assert_eq!([&verified["read"]["records"], &verified["keys"], &verified["splitKeys"]], [all.records, all.keys, 0]);
    Ok(())
}

#[test]
fn says_what_it_cannot_tell() -> Result<()> {
    let operator = Operator::shared();
    operator
        .oracle
        .create_topics(&["unsure-empty", "unsure-null", "unsure-few"].map(|name| NewTopic::new(name, 3, 1)))?;
    kcat(&operator, "unsure-null", "", "no key\n".repeat(100))?;
    kcat(&operator, "unsure-few", "", b"\xff\x1b\x01:a\n".repeat(100))?;

    let empty = impact(&operator, "unsure-empty --partitions 6", 0)?;
    assert_eq!(
        [&empty["partitioner"], &empty["movedKeyShare"], &empty["countedKeys"]],
        [&json!("unknown"), &json!(0.5), &json!(0)]
    );
    let null = impact(&operator, "unsure-null --partitions 6", 0)?;
    assert_eq!([&null["movedKeyShare"], &null["verdict"][0]["action"]], [&Value::Null, &json!("grow")]);
    let few = impact(&operator, "unsure-few --partitions 6 --show-keys", 0)?;
    assert_eq!([&few["partitioner"], &few["hotKeys"][0]["key"]["text"]], ["unknown", r"\xff\u{1b}\u{1}"]);
    assert_eq!(impact(&operator, "unsure-few --partitions 6 --partitioner crc32", 0)?["partitioner"], "crc32");

    let missing = operator.retopic("impact unsure-fev --partitions 6").run()?.exited(2)?;
    assert!(missing.stderr.contains("did you mean `unsure-few`?"), "{missing}");
    Ok(())
}

#[test]
fn compaction_streams_and_partners_are_errors() -> Result<()> {
    let operator = Operator::shared();
    let compacted = NewTopic::new("tied", 2, 1).config("cleanup.policy", "compact");
    let others = ["tied-partner", "tied-app-counts-changelog"].map(|name| NewTopic::new(name, 2, 1));
    operator.oracle.create_topics(&[&[compacted][..], &others].concat())?;
    kcat(&operator, "tied", "", lines(0..100))?;
    operator.oracle.commit_offsets("tied-app", "tied", &[0, 0])?;
    let manifest = "topics: [{name: tied-partner, coPartitionedWith: [tied]}]";
    let report = wait_for("the groups of other tests to settle", || {
        let run = operator.retopic("impact tied --partitions 4 --manifest - --format json").stdin(manifest);
        Ok(Some(run.run()?.exited(3)?.json()?).filter(|report| !report["groups"].is_null()))
    })?;
    assert_eq!(codes(&report, "error"), ["grows-compacted", "breaks-streams", "breaks-co-partitioning"]);
    assert_eq!([&report["groups"][0]["lag"], &report["verdict"][1]["action"]], [&json!(100), &json!("repartition")]);
    Ok(())
}

#[test]
fn a_key_file_needs_no_cluster() -> Result<()> {
    let run = |flags: &str, file: &[u8]| {
        retopic(&format!("impact orders --partitions 24 --keys - {flags}")).stdin(file).run()
    };
    let flags = "--from 12 --partitioner Murmur2 --format json";
    let keys: String = (0..5000).map(|key| format!("order-{key}\nhot\n")).collect();
    let clean = run(flags, keys.as_bytes())?.exited(0)?.json()?;
    assert_near(&clean["movedKeyShare"], 0.5, 0.02);
    assert_eq!([&clean["countedKeys"], &clean["parallelismCeiling"]], [&json!(5001), &json!(2.0)]);

    let windows = format!("\u{feff}{}\r\n", keys.replace('\n', "\r\n"));
    for saved in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(run(flags, &saved)?.json()?, clean);
    }
    assert_eq!(codes(&run(flags, b"a\nb \n")?.json()?, "warning"), ["padded-keys"]);
    assert_eq!(
        run("--from 12 --format json", keys.as_bytes())?.json()?["candidates"].as_array().map(Vec::len),
        Some(5)
    );
    assert!(run(flags, b"\n")?.exited(2)?.stderr.contains("holds no key"));
    assert!(run("", b"a\n")?.exited(2)?.stderr.contains("--from N"));
    Ok(())
}
