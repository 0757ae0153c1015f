//! Plans made from a snapshot: how they read, and what happens to damaged files.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use anyhow::Result;
use retopic_testkit::Outcome;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{BINARY, retopic};

/// Three brokers in three racks, and `topics` topics of two partitions at factor 2.
fn cluster(topics: usize) -> Value {
    let broker = |(id, rack)| json!({"id": id, "rack": rack, "logDirs": [{"path": "/data", "totalBytes": 9_000_000_000_000_u64, "usableBytes": 8_000_000_000_000_u64}]});
    let partition = |id: usize| json!({"id": id, "leader": id + 1, "replicas": [id + 1, id + 2], "isr": [id + 1, id + 2], "sizeBytes": 1_000_000_000});
    let topic = |index| json!({"name": format!("topic-{index}"), "partitions": [partition(0), partition(1)]});
    json!({
        "format": "retopic.snapshot", "version": 1, "clusterId": "demo", "groups": [],
        "brokers": ([(1, "a"), (2, "b"), (3, "c")].map(broker)), "topics": (0..topics).map(topic).collect::<Vec<_>>(),
    })
}

fn folder_with(snapshot: impl AsRef<[u8]>, manifest: &str) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("cluster.json"), snapshot)?;
    fs::write(folder.path().join("topics.yaml"), manifest)?;
    Ok(folder)
}

const PLAN: &str = "plan topics.yaml --snapshot cluster.json";
const WIDEN_ALL: &str = "topics: [{match: '*', replicationFactor: 3}]";

fn plan(snapshot: impl AsRef<[u8]>, manifest: &str, flags: &str) -> Result<Outcome> {
    let folder = folder_with(snapshot, manifest)?;
    retopic(&format!("{PLAN} {flags}")).current_dir(folder.path()).run()
}

#[test]
fn a_small_plan_shows_changes_risks_and_what_to_do() -> Result<()> {
    let manifest = "topics:
  - {name: topic-0, partitions: 6, replicationFactor: 3, allowPartitionIncrease: true}
  - {name: topic-1, config: {retention.ms: 3d}}
  - {name: topic-2, partitions: 2}
";
    assert_eq!(plan(cluster(3).to_string(), manifest, "")?.exited(4)?.stdout, include_str!("small_plan.txt"));
    Ok(())
}

#[test]
fn a_plan_of_thousands_of_topics_fits_a_screen() -> Result<()> {
    let text = plan(cluster(3000).to_string(), WIDEN_ALL, "")?.exited(0)?.stdout;
    assert!(text.lines().count() < 25 && text.contains("topic-0 and 2999 more"), "{text}");
    assert!(text.contains("Copies 6000 replicas (6.0 TB, 100% of it across racks), in about 16 h 40 min"), "{text}");
    Ok(())
}

#[test]
fn a_snapshot_reads_the_same_however_it_was_typed_or_saved() -> Result<()> {
    let clean = serde_json::to_string_pretty(&cluster(2))?;
    let typed = clean.replace("\"sizeBytes\": 1000000000", "\"SIZEBYTES\": 1e9").replace("\"rack\"", "\"Rack\"");
    let quoted = typed.replace("\"version\": 1", "\"version\": \"1\"").replace("\"leader\": 1", "\"leader\": \"1\"");
    let utf16: Vec<u8> =
        format!("\u{feff}{}", quoted.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = plan(&clean, WIDEN_ALL, "--format json")?.exited(0)?.stdout;
    assert_eq!(plan(utf16, WIDEN_ALL, "--format json")?.exited(0)?.stdout, expected);
    Ok(())
}

#[test]
fn a_damaged_snapshot_exits_2_with_the_place() -> Result<()> {
    let clean = cluster(1).to_string();
    let cases = [
        (
            clean.replace("\"replicas\":[1,2]", "\"replicas\":[1,9]"),
            "topic topic-0, partition 0: replica 9 is not in `brokers`",
        ),
        (clean.replace("\"isr\":[2,3]", "\"isr\":[3]"), "partition 1: leader 2 is not in `isr`"),
        (clean.replace("\"version\":1", "\"version\":2"), "it has version 2"),
        (clean.replace("retopic.snapshot", "retopic.plan"), "`retopic.snapshot` is needed"),
        (clean.replace("\"leader\":1", "\"leader\":1.5"), "expected a whole number"),
        (clean.replace("\"id\":1", "\"id\":null"), "null, expected a whole number"),
        (clean[..100].to_owned(), "at cluster.json:1:100"),
        (format!("{{\"extra\": {}", "[".repeat(100_000)), "cluster.json"),
    ];
    for (snapshot, cause) in cases {
        let outcome = plan(snapshot, WIDEN_ALL, "")?.exited(2)?;
        assert!(outcome.stderr.contains(cause), "{outcome}");
    }
    Ok(())
}

#[test]
fn a_damaged_plan_or_reassignment_file_is_refused_before_connecting() -> Result<()> {
    let saved = plan(cluster(1).to_string(), WIDEN_ALL, "--format json")?.exited(0)?.stdout;
    let moves = |entries: &str| format!("{{\"version\":1,\"partitions\":[{entries}]}}");
    let entry = r#"{"topic":"t","partition":0,"replicas":[1,2]}"#;
    let cases = [
        ("--plan", saved.replace("\"reassign\"", "\"teleport\""), "unknown variant `teleport`"),
        ("--plan", saved.replace("\"version\":1", "\"version\":7"), "it has version 7"),
        ("--reassignment", moves(&format!("{entry},{entry}")), "t-0 is listed twice"),
        ("--reassignment", moves(&entry.replace("1,2", "1,1")), "different brokers"),
        (
            "--reassignment",
            moves(&entry.replace("]}", r#"],"log_dirs":["/a","any"]}"#)),
            "does not choose log directories",
        ),
        ("--reassignment", moves(""), "lists no partitions"),
    ];
    for (flag, text, cause) in cases {
        let outcome = retopic(&format!("apply {flag} - --yes")).stdin(text).run()?.exited(2)?;
        assert!(outcome.stderr.contains(cause), "{outcome}");
    }
    Ok(())
}

#[test]
fn an_output_never_overwrites_an_input() -> Result<()> {
    for flags in ["--out topics.yaml", "--report json=./cluster.json"] {
        assert!(plan(cluster(1).to_string(), WIDEN_ALL, flags)?.exited(2)?.stderr.contains("would be overwritten"));
    }
    plan(cluster(1).to_string(), WIDEN_ALL, "--out p.json --report markdown=p.json")?.exited(2)?;
    Ok(())
}

#[test]
fn a_closed_pipe_is_no_error() -> Result<()> {
    let folder = folder_with(cluster(3000).to_string(), WIDEN_ALL)?;
    let mut command = Command::new(BINARY);
    command.args(PLAN.split(' ')).args(["--format", "json"]).current_dir(folder.path());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdout.take().map(|mut stdout| stdout.read_exact(&mut [0])).transpose()?;
    let outcome = child.wait_with_output()?;
    assert_eq!((outcome.status.code(), outcome.stderr), (Some(0), Vec::new()));
    Ok(())
}
