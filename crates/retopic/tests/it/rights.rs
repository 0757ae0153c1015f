//! Proves the table of rights in `docs/connecting.md`: each row is enough, and a step needs each of its write rights.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use retopic_testkit::{Acl, Cluster, Listener, NewTopic, Outcome, Records, Run, SecurityProtocol, wait_for};

use crate::support::{retopic, verdict};

const USERS: usize = 60;
const READING: &[&str] = &["Describe cluster", "Describe topic", "DescribeConfigs topic"];
const STATE: &[&str] = &["Create state", "Read state", "Write state"];

static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    let users: String = (0..USERS).map(|number| format!(" user_u{number}=\"password\"")).collect();
    let module = format!("org.apache.kafka.common.security.plain.PlainLoginModule required{users};");
    let listener = Listener::new("USERS", SecurityProtocol::SaslPlaintext)
        .setting("sasl.enabled.mechanisms", "PLAIN")
        .setting("plain.sasl.jaas.config", module);
    Cluster::builder().racks(&["a", "b"]).authorizer().listener(listener).start().expect("the cluster starts")
});

/// A principal with rights on one topic, on the group of the same name and on a state topic of its own.
struct User {
    name: String,
    topic: String,
}

impl User {
    /// Each right is an operation and `cluster`, `topic`, `group`, `groups` (all), `state` or `transactions`.
    fn with(topic: &str, rights: &[&str]) -> Result<Self> {
        static TAKEN: AtomicUsize = AtomicUsize::new(0);
        let user = Self { name: format!("u{}", TAKEN.fetch_add(1, Ordering::Relaxed)), topic: topic.into() };
        user.grant(rights)?;
        Ok(user)
    }

    fn grant(&self, rights: &[&str]) -> Result<()> {
        CLUSTER.oracle().create_acls(&self.acls(rights)?)
    }

    fn acls(&self, rights: &[&str]) -> Result<Vec<Acl>> {
        let acl = |right: &&str| {
            let (operation, resource) = right.split_once(' ').context("not a right")?;
            let operation = operation.replace("Configs", "_CONFIGS").to_uppercase();
            let allow = |kind, name: &str| Acl::allow(&format!("User:{}", self.name), &operation, kind, name);
            Ok(match resource {
                "cluster" => allow("CLUSTER", "kafka-cluster"),
                "group" => allow("GROUP", &self.topic),
                "groups" => allow("GROUP", "*"),
                "state" => allow("TOPIC", &format!("_state-{}", self.topic)),
                "transactions" => allow("TRANSACTIONAL_ID", "retopic-").prefixed(),
                _ => allow("TOPIC", &self.topic),
            })
        };
        rights.iter().map(acl).collect()
    }

    fn run(&self, arguments: &str, manifest: &str) -> Result<Outcome> {
        CLUSTER.oracle().wait_for_metadata()?;
        self.retopic(arguments, manifest).run()
    }

    fn retopic(&self, arguments: &str, manifest: &str) -> Run {
        retopic(arguments)
            .env("RETOPIC_BOOTSTRAP_SERVER", CLUSTER.listener_bootstrap("USERS"))
            .env("RETOPIC_SECURITY_PROTOCOL", "SASL_PLAINTEXT")
            .env("RETOPIC_SASL_MECHANISM", "PLAIN")
            .env("RETOPIC_SASL_USERNAME", &self.name)
            .env("RETOPIC_SASL_PASSWORD", "password")
            .env("RETOPIC_STATE_TOPIC", format!("_state-{}", self.topic))
            .stdin(manifest)
    }
}

/// Applies `fields` to the topic: once without each of `writes`, which must fail and name it, and then with all.
fn prove(topic: &str, fields: &str, flags: &str, reads: &[&str], writes: &[&str]) -> Result<()> {
    let manifest = format!("topics: [{{name: {topic}, {fields}}}]");
    let apply = format!("apply - --yes --verbose --state local {flags}");
    let reads = [READING, reads].concat();
    let reader = User::with(topic, &reads)?;
    reader.run(&format!("plan - --check {flags}"), &manifest)?.exited(3)?;
    for missing in writes {
        let others: Vec<_> = reads.iter().chain(writes).filter(|right| *right != missing).copied().collect();
        let refusal = User::with(topic, &others)?.run(&apply, &manifest)?.exited(4).context(missing.to_string())?;
        let (operation, _) = missing.split_once(' ').context("not a right")?;
        let text = refusal.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        ensure!(text.contains(&format!("{operation} on ")), "{missing} is not named in:\n{}", refusal.stdout);
        reader.run(&format!("plan - --check {flags}"), &manifest)?.exited(3).context("something was changed")?;
    }
    User::with(topic, &[&reads[..], writes].concat())?.run(&apply, &manifest)?.exited(0)?;
    reader.run(&format!("plan - --check {flags}"), &manifest)?.exited(0).map(drop)
}

fn create(topic: &str) -> Result<()> {
    CLUSTER.oracle().create_topics(&[NewTopic::new(topic, 1, 1)])
}

#[test]
fn creating_configuring_granting_and_deleting() -> Result<()> {
    prove("life", "partitions: 1, replicationFactor: 1, allowCreate: true", "", &[], &["Create topic"])?;
    prove("life", "config: {retention.ms: 30d}", "", &[], &["AlterConfigs topic"])?;
    let producer = "producers: [{principal: 'User:app'}]";
    prove("life", producer, "", &["DescribeConfigs cluster"], &["Alter cluster"])?;
    prove("life", "config: {retention.ms: null}", "", &["DescribeConfigs cluster"], &["AlterConfigs topic"])?;
    prove("life", "state: absent", "--allow-delete", &["Describe groups"], &["Delete topic"])
}

#[test]
fn growing_a_topic_that_a_live_group_reads() -> Result<()> {
    create("grown")?;
    let growth = |count| format!("partitions: {count}, allowPartitionIncrease: true");
    prove("grown", &growth(2), "", &["Describe groups"], &["Alter topic"])?;
    let _member = CLUSTER.oracle().start_consumer("grown", &["grown"], &[("enable.auto.commit", "false")])?;
    let writes = ["Alter topic", "Read topic", "Read group", "Write transactions"];
    prove("grown", &growth(3), "", &["Describe groups"], &writes)
}

#[test]
fn moving_replicas_with_and_without_a_throttle() -> Result<()> {
    create("moved")?;
    CLUSTER.oracle().produce("moved", Records::bytes(300_000))?;
    let writes = ["Alter cluster", "AlterConfigs cluster", "AlterConfigs topic"];
    prove("moved", "replicationFactor: 2", "--throttle 200kB/s", &[], &writes)?;
    create("rushed")?;
    prove("rushed", "replicationFactor: 2", "--throttle off", &[], &["Alter cluster"])?;
    // Here, since throttle rates belong to whole brokers.
    a_right_that_is_taken_in_mid_run_fails_its_topic_alone()?;
    a_run_that_may_no_longer_list_moves_stops_and_leaves_them_throttled()
}

fn a_run_that_may_no_longer_list_moves_stops_and_leaves_them_throttled() -> Result<()> {
    let (oracle, folder) = (CLUSTER.oracle(), tempfile::tempdir()?);
    create("blinded")?;
    oracle.produce("blinded", Records::bytes(12_000_000))?;
    let (on_moves, others) = (["Describe cluster", "Alter cluster"], ["AlterConfigs cluster", "AlterConfigs topic"]);
    let user = User::with("blinded", &[READING, &on_moves, &others].concat())?;
    let apply = |throttle: &str| {
        let arguments = format!("apply - --yes --state local --throttle {throttle} --format json --state-dir");
        user.retopic(&arguments, "topics: [{name: blinded, replicationFactor: 2}]").arg(folder.path())
    };
    oracle.wait_for_metadata()?;
    let running = apply("20kB/s").spawn()?;
    wait_for("the move", || Ok((oracle.reassignments()?.len() == 1 || running.has_ended()).then_some(())))?;
    oracle.delete_acls(&user.acls(&on_moves)?)?;

    let report = running.wait()?.exited(4)?;
    assert_eq!(verdict(&report.json()?, "blinded")?.split(' ').next(), Some("unfinished"));
    assert!(report.stdout.contains("needs Describe on the cluster"), "{report}");
    assert!(retopic_testkit::soak::require_no_throttle(oracle, &["blinded"]).is_err());
    user.grant(&on_moves)?;
    oracle.wait_for_metadata()?;
    assert_eq!(verdict(&apply("1GB/s").run()?.exited(0)?.json()?, "blinded")?, "applied");
    oracle.wait_for_metadata()?;
    retopic_testkit::soak::require_no_throttle(oracle, &["blinded"])
}

fn a_right_that_is_taken_in_mid_run_fails_its_topic_alone() -> Result<()> {
    let (oracle, names) = (CLUSTER.oracle(), ["disowned", "kept"]);
    let rights = [READING, &["Describe groups", "Alter cluster", "AlterConfigs cluster"]].concat();
    let user = User::with("disowned", &rights)?;
    for name in names {
        create(name)?;
        oracle.produce(name, Records::bytes(12_000_000))?;
        User { name: user.name.clone(), topic: name.into() }.grant(&["Alter topic", "AlterConfigs topic"])?;
    }
    let manifest = "defaults: {partitions: 2, replicationFactor: 2, allowPartitionIncrease: true}
topics: [{name: disowned}, {name: kept}]";
    let running = user.retopic("apply - --yes --state local --throttle 20kB/s --format json", manifest).spawn()?;
    wait_for("both moves", || Ok((oracle.reassignments()?.len() == 2 || running.has_ended()).then_some(())))?;
    oracle.delete_acls(&user.acls(&["Alter topic"])?)?;
    let lists = ["leader.replication.throttled.replicas", "follower.replication.throttled.replicas"];
    names.iter().try_for_each(|name| oracle.set_topic_configs(name, &lists.map(|key| (key, None))))?;

    let report = running.wait()?.exited(4)?;
    assert_eq!(verdict(&report.json()?, "disowned")?, "failed rejected");
    assert_eq!(verdict(&report.json()?, "kept")?, "applied");
    assert!(report.stdout.contains("needs Alter on topic `disowned`"), "{report}");
    oracle.wait_for_metadata()?;
    assert_eq!(oracle.topic("disowned")?.assignment().iter().map(Vec::len).collect::<Vec<_>>(), [2]);
    retopic_testkit::soak::require_no_throttle(oracle, &names)
}

#[test]
fn a_live_group_that_is_seen_blocks_a_growth_where_other_groups_are_hidden() -> Result<()> {
    create("half-seen")?;
    CLUSTER.oracle().commit_offsets("somebody-elses", "half-seen", &[0])?;
    let user = User::with("half-seen", &[READING, &["Alter topic", "Describe group"]].concat())?;
    let grow = |count: usize, flags: &str, code| {
        let manifest = format!("topics: [{{name: half-seen, partitions: {count}, allowPartitionIncrease: true}}]");
        let report = user.run(&format!("apply - --yes --state local --format json {flags}"), &manifest)?;
        verdict(&report.exited(code)?.json()?, "half-seen")
    };
    assert_eq!(grow(2, "", 0)?, "applied");
    let _member = CLUSTER.oracle().start_consumer("half-seen", &["half-seen"], &[])?;
    assert_eq!(grow(3, "", 4)?, "blocked unseeded-groups");
    assert_eq!(CLUSTER.oracle().topic("half-seen")?.partitions.len(), 2);
    assert_eq!(grow(3, "--accept unseeded-groups=3", 0)?, "applied");
    Ok(())
}

#[test]
fn the_state_topic_status_and_rollback() -> Result<()> {
    create("journalled")?;
    let manifest = "topics: [{name: journalled, config: {segment.ms: 1d}}]";
    let user = User::with("journalled", &[READING, &["AlterConfigs topic"]].concat())?;
    for right in ["Describe state", "Create state"] {
        let refusal = user.run("apply - --yes", manifest)?.exited(1)?.stderr;
        assert!(refusal.contains(&right.replace("state", "on topic `_state-journalled`")), "{refusal}");
        user.grant(&[right])?;
    }
    assert!(CLUSTER.oracle().topic_overrides("journalled")?.is_empty());

    let operator = User::with("journalled", &[READING, STATE, &["AlterConfigs topic"]].concat())?;
    operator.run("apply - --yes", manifest)?.exited(0)?;
    let status = User::with("journalled", &["Describe cluster", "Read state"])?.run("status", "")?.exited(0)?;
    assert!(status.stdout.contains("apply"), "{}", status.stdout);
    operator.run("rollback --yes", "")?.exited(0)?;
    CLUSTER.oracle().wait_for_metadata()?;
    assert!(CLUSTER.oracle().topic_overrides("journalled")?.is_empty());
    Ok(())
}

#[test]
fn the_reading_commands_miss_nothing() -> Result<()> {
    CLUSTER.oracle().create_topics(&[NewTopic::new("audited", 2, 2).config("retention.ms", 86_400_000)])?;
    CLUSTER.oracle().commit_offsets("audited", "audited", &[0, 0])?;
    let auditor = User::with("audited", &[READING, &["DescribeConfigs cluster", "Describe groups"]].concat())?;
    let snapshot = auditor.run("snapshot", "")?.exited(0)?.json()?;
    assert!(snapshot["gaps"].is_null() && snapshot["groups"].to_string().contains("audited"), "{snapshot:#}");
    assert!(auditor.run("export", "")?.exited(0)?.stdout.contains("retention.ms: 1d"));
    let health = auditor.run("health --format json", "")?;
    assert!(health.json()?["findings"].is_array() && !health.stdout.contains("not authorized"), "{}", health.stdout);

    let narrow = User::with("audited", &["Describe topic"])?.run("snapshot", "")?.exited(0)?.json()?;
    assert!(narrow["gaps"].to_string().contains("needs DescribeConfigs on topic `audited`"), "{narrow:#}");
    Ok(())
}

#[test]
fn a_missing_right_blocks_only_the_topic_that_needs_it() -> Result<()> {
    ["mine", "theirs", "hidden"].into_iter().try_for_each(create)?;
    let user = User::with("mine", &[READING, &["AlterConfigs topic"]].concat())?;
    User { name: user.name.clone(), topic: "theirs".into() }.grant(READING)?;
    let manifest = "defaults: {config: {segment.ms: 1d}}\ntopics: [{name: mine}, {name: theirs}, {name: hidden}]";
    let report = user.run("apply - --yes --state local --format json", manifest)?.exited(4)?;
    let verdicts = ["mine", "theirs", "hidden"].map(|name| verdict(&report.json().unwrap(), name).unwrap());
    assert_eq!(verdicts, ["applied", "blocked unavailable", "blocked unavailable"]);
    assert!(report.stdout.contains("needs Describe on topic `hidden`"), "{}", report.stdout);
    Ok(())
}
