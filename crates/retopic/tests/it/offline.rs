//! The commands that need no cluster: `lint`, `size`, `schema`, `import`, and `export` of a snapshot.

use std::fs;

use anyhow::Result;
use retopic_testkit::{Outcome, Run};
use serde_json::json;
use tempfile::TempDir;

use crate::support::retopic;

const SNAPSHOT: &str = r#"{"format": "retopic.snapshot", "version": 1, "clusterId": "demo",
  "brokers": [{"id": 1}, {"id": 2}],
  "topics": [
    {"name": "_retopic_state", "partitions": [{"id": 0, "leader": 1, "replicas": [1], "isr": [1]}]},
    {"name": "orders", "config": {"retention.ms": "259200000", "cleanup.policy": "delete,compact", "vendor.key": null},
     "partitions": [{"id": 0, "leader": 1, "replicas": [1, 2], "isr": [1, 2]}]},
    {"name": "users", "partitions": [{"id": 0, "leader": 2, "replicas": [2, 1], "isr": [2, 1]}]}],
  "access": {"acls": [
    {"resourceType": "Topic", "resource": "orders", "pattern": "Literal", "principal": "User:shop", "host": "*",
     "operation": "Write", "permission": "Allow"}]}}"#;

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Result<Self> {
        let folder = Self(TempDir::new()?);
        files.iter().try_for_each(|(name, text)| folder.write(name, text))?;
        Ok(folder)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.0.path().join(name), text)?)
    }

    fn command(&self, arguments: &str) -> Run {
        retopic(arguments).current_dir(self.0.path())
    }

    fn exits(&self, code: i32, arguments: &str) -> Result<Outcome> {
        self.command(arguments).run()?.exited(code)
    }
}

#[test]
fn lint_warns_without_a_policy_and_fails_with_one() -> Result<()> {
    let folder = Folder::with(&[("topics.yaml", "topics:\n  - name: orders\n    replicationFactor: 1\n")])?;
    let lenient = folder.exits(0, "lint .")?.stdout;
    assert!(lenient.contains("warning[min-isr-headroom] orders") && lenient.contains("topics.yaml:3"), "{lenient}");

    folder.write("policy.yaml", "policy: {preset: test}")?;
    let report = folder.exits(3, "lint . --format json")?.json()?;
    assert_eq!(
        (&report["format"], &report["findings"][0]["code"]),
        (&json!("retopic.lint"), &json!("replication-factor"))
    );
    Ok(())
}

#[test]
fn a_baseline_passes_old_debt_and_fails_new() -> Result<()> {
    let folder = Folder::with(&[("old.yaml", "policy: {require: [owner]}\ntopics: [{name: orders}]")])?;
    folder.exits(0, "lint . --write-baseline baseline.json")?;
    assert!(folder.exits(0, "lint . --baseline baseline.json")?.stdout.contains("hides 1 finding"));

    folder.write("new.yaml", "topics: [{name: users}]")?;
    let findings = folder.exits(3, "lint . --baseline baseline.json --format json")?.json()?["findings"].take();
    assert_eq!((findings.as_array().map(Vec::len), &findings[0]["subject"]), (Some(1), &json!("users")));
    Ok(())
}

#[test]
fn a_client_is_checked_against_a_matched_topic_and_its_secrets_stay_out() -> Result<()> {
    let folder = Folder::with(&[
        ("topics.yaml", "policy: {}\ntopics: [{match: 'logs.*', config: {min.insync.replicas: 2}}]"),
        ("app.properties", "acks = 1\r\nssl.key.password=hunter2\r\n"),
    ])?;
    let Outcome { stdout, stderr, .. } =
        folder.exits(3, "lint . --topic logs.app --client-config app.properties -v")?;
    assert!(
        stdout.contains("error[client-acks] logs.app") && !format!("{stdout}{stderr}").contains("hunter2"),
        "{stdout}"
    );
    Ok(())
}

#[test]
fn size_gives_the_same_from_flags_and_from_the_entry_that_it_prints() -> Result<()> {
    let folder = Folder::with(&[])?;
    let flags = "size --name payments --peak-throughput 50MB/s --consumer-throughput 8MB/s --messages-per-day 2e8 \
                 --message-size 1KB --retention 3d --brokers 6 --format json";
    let sizing = folder.exits(0, flags)?.json()?["topics"][0].take();
    let figures = ["consumers", "partitions", "diskBytes"].map(|figure| sizing[figure].as_u64());
    assert_eq!(figures, [Some(7), Some(12), Some(1_800_000_000_000)]);

    let manifest = format!("topics:\n{}", sizing["entry"].as_str().unwrap_or_default());
    let again = folder.command("size - --brokers 6 --format json").stdin(manifest).run()?.exited(0)?.json()?;
    assert_eq!(again["topics"][0], sizing);
    Ok(())
}

#[test]
fn many_topics_are_sized_in_one_table() -> Result<()> {
    let manifest = "defaults: {workload: {messagesPerDay: 1e6, messageSize: 1KB}}\n\
                    topics: [{name: a}, {name: b}, {name: c}, {name: d, workload: {peakThroughput: 40MB/s}}]";
    let folder = Folder::with(&[("topics.yaml", manifest)])?;
    let brief = folder.exits(0, "size .")?.stdout;
    assert!(
        brief.contains("d               6  21.0 GB\n\n4 topics need 12 partitions and 84.0 GB of disk."),
        "{brief}"
    );
    assert_eq!(folder.exits(0, "size . --verbose")?.stdout.matches("ARITHMETIC").count(), 4);
    Ok(())
}

#[test]
fn a_properties_file_in_place_of_json_is_not_quoted() -> Result<()> {
    let folder = Folder::with(&[("a.yaml", "topics: [{name: a}]"), ("secret", "ssl.key.password=hunter2")])?;
    for command in ["plan a.yaml --snapshot", "apply --plan", "apply --reassignment", "lint a.yaml --baseline"] {
        let said = folder.exits(2, &format!("{command} secret"))?.stderr;
        assert!(said.contains("secret cannot be read as a ") && !said.contains("hunter2"), "{said}");
    }
    Ok(())
}

#[test]
fn a_blocked_row_says_that_it_would_create_or_delete() -> Result<()> {
    let manifest =
        "topics: [{name: users, state: absent}, {name: new, allowCreate: true, partitions: 1, replicationFactor: 3}]";
    let folder = Folder::with(&[("cluster.json", SNAPSHOT), ("topics.yaml", manifest)])?;
    let plan = folder.exits(4, "plan topics.yaml --snapshot cluster.json")?.stdout;
    assert!(plan.contains("3  create\n") && plan.contains("2  delete\n"), "{plan}");
    Ok(())
}

#[test]
fn an_export_plans_clean() -> Result<()> {
    let folder = Folder::with(&[("cluster.json", SNAPSHOT)])?;
    let Outcome { stdout, stderr, .. } = folder.exits(0, "export --snapshot cluster.json")?;
    assert!(
        stdout.contains("retention.ms: 3d") && stdout.contains("User:shop") && !stdout.contains("_retopic"),
        "{stdout}"
    );
    assert!(stderr.contains("`vendor.key` left out"), "{stderr}");
    folder.write("topics.yaml", &stdout)?;
    folder.exits(0, "plan topics.yaml --snapshot cluster.json --check")?;
    Ok(())
}

#[test]
fn an_import_from_stdin_plans_clean() -> Result<()> {
    let folder = Folder::with(&[("cluster.json", SNAPSHOT)])?;
    let topicctl = "meta: {name: orders}\nspec: {partitions: 1, replicationFactor: 2, retentionMinutes: 4320}";
    let manifest = folder.command("import -").stdin(topicctl).run()?.exited(0)?.stdout;
    assert!(manifest.contains("retention.ms: 3d"), "{manifest}");
    folder.command("plan - --snapshot cluster.json --check").stdin(manifest).run()?.exited(0)?;
    Ok(())
}

#[test]
fn schema_prints_json() -> Result<()> {
    assert_eq!(Folder::with(&[])?.exits(0, "schema")?.json()?["properties"]["topics"]["type"], "array");
    Ok(())
}

#[test]
fn bad_input_exits_2_and_names_its_cause() -> Result<()> {
    let folder = Folder::with(&[
        ("good.yaml", "topics: [{name: orders}]"),
        ("typo.yaml", "topics: [{name: orders, ownr: me}]"),
        ("clash.yaml", "topics: [{name: ab}, {match: 'a*', owner: a}, {match: '*b', owner: b}]"),
        ("cluster.json", SNAPSHOT),
    ])?;
    for (arguments, words) in [
        ("lint typo.yaml", "did you mean `owner`?"),
        ("lint clash.yaml", "disagree on `owner`"),
        ("lint good.yaml --topic users", "matches no topic"),
        ("lint good.yaml --baseline cluster.json", "`retopic.baseline` is needed"),
        ("lint good.yaml --write-baseline good.yaml", "would be overwritten"),
        ("lint good.yaml --client-config good.yaml", "producer or a consumer"),
        ("size", "nothing to size from"),
        ("size good.yaml", "has a `workload`"),
        ("size --peak-throughput 50", "has no unit"),
        ("size --peak-throughput 50MB/s --retention 3", "such as `3d`"),
        ("size --peak-throughput 50MB/s --name a\"b", "a topic name takes only"),
        ("lint good.yaml --write-baseline new.json --report json=new.json", "two reports"),
        ("lint cluster.json", "`--snapshot` takes it"),
        ("schema --format json", "always prints a JSON Schema"),
        ("export --snapshot cluster.json --report json=x", "always prints a YAML manifest"),
        ("health --snapshot good.yaml", "good.yaml cannot be read as a snapshot"),
        ("import good.yaml", "define no topic"),
        ("export --snapshot cluster.json --topic logs.*", "matches no topic"),
    ] {
        let Outcome { stdout, stderr, .. } = folder.exits(2, arguments)?;
        assert!(stdout.is_empty() && stderr.contains(words), "{arguments}\n{stderr}");
    }
    Ok(())
}

#[test]
fn the_manuals_full_example_lints_clean_in_each_environment() -> Result<()> {
    let folder = Folder::with(&[("topics.yaml", include_str!("../../../manifest/tests/it/everything.yaml"))])?;
    for environment in ["test", "prod"] {
        let report = folder.exits(0, &format!("lint . --env {environment} --format json"))?.json()?;
        assert_eq!((&report["checked"], &report["findings"]), (&json!(3), &json!([])));
    }
    Ok(())
}
