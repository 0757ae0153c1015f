use itertools::Itertools;
use retopic_model::{Finding, Manifest, Snapshot};

use super::*;

fn manifest(text: &str, env: Option<&str>) -> Manifest {
    retopic_manifest::from_text("topics.yaml", text, env).unwrap().manifest
}

fn findings_of(manifest: &Manifest) -> Vec<Finding> {
    lint(manifest, &Selection::default(), &[]).unwrap().findings
}

/// The codes in order, with `!` after each error.
fn codes(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{}{}", finding.code, if finding.is_error() { "!" } else { "" })).join(" ")
}

fn one_topic(policy: &str, topic: &str) -> Manifest {
    let defaults = "{partitions: 6, replicationFactor: 3, owner: me, config: {min.insync.replicas: 2}}";
    manifest(
        &format!("{policy}\nenvironments: {{pre-prod: {{}}}}\ndefaults: {defaults}\ntopics: [{{{topic}}}]"),
        Some("pre-prod"),
    )
}

#[test]
fn each_rule_finds_its_own_fault_under_a_policy() {
    let policy = "policy: {preset: production, partitions: {min: 2, max: 50}, retention: {min: 1h, max: 30d}, \
                  messageSize: {max: 2MiB}}";
    for (fields, expected) in [
        ("", ""),
        ("owner: ' '", "missing-field!"),
        ("replicationFactor: 2", "replication-factor! min-isr-headroom!"),
        ("config: {min.insync.replicas: 1}", "min-isr!"),
        ("config: {min.insync.replicas: null}", "min-isr!"),
        ("config: {min.insync.replicas: 3}", "min-isr-headroom!"),
        ("config: {unclean.leader.election.enable: true}", "unclean-election!"),
        ("partitions: 50", ""),
        ("partitions: 51", "partition-bounds!"),
        ("consumers: [{name: app, instances: 6}]", ""),
        ("consumers: [{name: app, instances: 7}]", "idle-consumers!"),
        ("config: {retention.ms: 30d}", ""),
        ("config: {retention.ms: 59m}", "retention-bounds!"),
        ("config: {retention.ms: -1}", "retention-bounds!"),
        ("config: {retention.ms: -1, cleanup.policy: compact}", ""),
        ("config: {max.message.bytes: 3MiB}", "message-size-bounds!"),
        ("sensitive: true, externalAccess: true", "sensitive-external!"),
        ("workload: {peakThroughput: 48MB/s, consumerThroughput: 8MB/s}", ""),
        ("workload: {peakThroughput: 50MB/s, consumerThroughput: 8MB/s}", "workload-exceeds-shape!"),
        ("workload: {messageSize: 2MB}", "workload-exceeds-shape!"),
        (
            "workload: {messagesPerDay: 1e7, messageSize: 1KB}, config: {retention.ms: 1d, retention.bytes: 1GB}",
            "workload-exceeds-shape",
        ),
        ("state: absent, replicationFactor: 1", ""),
    ] {
        assert_eq!(codes(&findings_of(&one_topic(policy, &format!("name: orders, {fields}")))), expected, "{fields}");
    }
}

#[test]
fn names_follow_the_template_and_say_something() {
    for (template, name, expected) in [
        ("<domain>.<event>.<env>", "lab.test-result.pre-prod", ""),
        ("<domain>.<event>.<env>", "order.created.prod", "name-environment!"),
        ("<domain>.<event>.<env>", "order.pre-prod", "name-template!"),
        ("<domain>.<event>.<env>", "order..pre-prod", "name-template!"),
        ("<domain>.<event>.<env>", "a.b.c.pre-prod", "name-template!"),
        ("<domain>.<event>.<env>", "Order.created.pre-prod", "name-characters!"),
        ("<domain>.<event>.<env>", "my.topic1.pre-prod", "throwaway-name!"),
        ("<domain>.<event>.<env>", "__consumer_offsets, replicationFactor: 3", ""),
        ("<env>-<event>-log", "pre-prod-audit-log-log", ""),
        ("<event>", "test", "throwaway-name!"),
    ] {
        let manifest = one_topic(&format!("policy: {{naming: '{template}'}}"), &format!("name: {name}"));
        assert_eq!(codes(&findings_of(&manifest)), expected, "{name}");
    }
}

#[test]
fn presets_and_severities_decide_what_is_an_error() {
    for (policy, expected) in [
        ("", "min-isr-headroom throwaway-name"),
        ("policy: {preset: local}", "throwaway-name"),
        ("policy: {preset: test}", "replication-factor! min-isr-headroom! throwaway-name!"),
        (
            "policy: {preset: local, require: [labels.tier], severity: {throwaway-name: error}}",
            "throwaway-name! missing-field!",
        ),
        (
            "policy: {preset: test, severity: {replication-factor: info, min-isr-headroom: off}}",
            "replication-factor throwaway-name!",
        ),
    ] {
        let manifest = one_topic(policy, "name: tmp, replicationFactor: 1, config: {min.insync.replicas: 1}");
        assert_eq!(codes(&findings_of(&manifest)), expected, "{policy}");
    }
}

#[test]
fn a_match_is_judged_on_what_it_states() {
    let findings =
        findings_of(&manifest("policy: {preset: production}\ntopics:\n- match: Logs*\n  replicationFactor: 2", None));
    assert_eq!(codes(&findings), "replication-factor!");
    assert_eq!((findings[0].subject.as_deref(), findings[0].location.as_ref().unwrap().line), (Some("Logs*"), 4));
}

#[test]
fn a_change_is_judged_with_what_the_cluster_has() {
    let snapshot: Snapshot = serde_json::from_str(
        r#"{"clusterId": "c", "brokers": [], "topicDefaults": {"min.insync.replicas": "1"},
            "topics": [{"name": "Old", "config": {"min.insync.replicas": "2"}, "partitions": [
              {"id": 0, "leader": 1, "replicas": [1, 2], "isr": [1, 2]},
              {"id": 1, "leader": 1, "replicas": [1, 2], "isr": [1, 2]}]}]}"#,
    )
    .unwrap();
    for (fields, expected) in [
        ("replicationFactor: 3", "name-characters partition-bounds"),
        ("replicationFactor: 3, config: {min.insync.replicas: null}", "min-isr! name-characters partition-bounds"),
        ("partitions: 3", "replication-factor! min-isr-headroom! name-characters partition-bounds!"),
    ] {
        let text = format!(
            "policy: {{preset: production, partitions: {{max: 1}}}}\ntopics: [{{name: Old, owner: me, {fields}}}]"
        );
        let Manifest { policy, topics, .. } = manifest(&text, None);
        let findings = enforce(&policy.unwrap(), None, &topics[0], &snapshot);
        assert_eq!(codes(&findings), expected, "{fields}");
    }
}

#[test]
fn a_new_topic_is_judged_with_what_it_would_inherit() {
    let policy = "policy: {preset: production, retention: {max: 30d}}";
    let Manifest { policy, topics, .. } =
        one_topic(policy, "name: orders, owner: me, config: {min.insync.replicas: 2}");
    for (key, inherited, expected) in [
        ("retention.ms", "1000", ""),
        ("retention.ms", "-1", "retention-bounds!"),
        ("unclean.leader.election.enable", "true", "unclean-election!"),
        ("min.insync.replicas", "1", ""),
    ] {
        let mut snapshot = Snapshot::new("c".into(), Vec::new(), Vec::new());
        snapshot.topic_defaults.insert(key.into(), Some(inherited.into()));
        assert_eq!(codes(&enforce(policy.as_ref().unwrap(), None, &topics[0], &snapshot)), expected, "{key}");
    }
}

#[test]
fn a_baseline_hides_old_debt_and_nothing_new() {
    let baseline = baseline_of(&findings_of(&manifest("topics: [{name: Old}, {name: tmp}]", None)));
    let later = manifest("topics: [{name: New-orders}, {name: Old, replicationFactor: 1}]", None);
    let less = |selection| less_baseline(lint(&later, &selection, &[]).unwrap(), &baseline, &selection);
    assert_eq!(less(Selection(vec!["Old".parse().unwrap()])).fixed, 0);
    let rest = less(Selection::default());
    assert_eq!(
        (codes(&rest.findings).as_str(), rest.baselined, rest.fixed),
        ("name-characters min-isr-headroom", 1, 1)
    );
}

fn client(properties: &str) -> Result<ClientConfig, Vec<Finding>> {
    let pairs = properties.split(' ').filter_map(|pair| pair.split_once('='));
    ClientConfig::new("app.properties", &pairs.map(|(key, value)| (key.into(), value.into())).collect())
}

#[test]
fn a_client_is_held_against_its_topic() {
    let careful = |more: &str| format!("enable.auto.commit=false auto.offset.reset=earliest {more}");
    for (properties, fields, expected) in [
        ("acks=ALL".into(), "", ""),
        ("acks=1".into(), "", "client-acks!"),
        ("acks=-1".into(), "config: {min.insync.replicas: 1}", "client-acks"),
        ("max.request.size=5000000".into(), "", "client-message-size!"),
        ("max.request.size=5000000".into(), "config: {max.message.bytes: 5MB}", ""),
        ("acks=all".into(), "config: {max.message.bytes: 5MB}", "client-message-size"),
        ("group.id=g".into(), "", "client-auto-commit client-offset-reset"),
        ("application.id=app".into(), "", "client-static-membership"),
        (
            "application.id=app group.instance.id=a".into(),
            "workload: {messageSize: 200KB, consumerThroughput: 1MB/s}",
            "client-poll-interval",
        ),
        (careful(""), "workload: {messageSize: 200KB, consumerThroughput: 1MB/s}", ""),
        ("group.id=g enable.auto.offset.store=false".into(), "", "client-offset-reset"),
        (careful("session.timeout.ms=9000"), "", ""),
        (careful("session.timeout.ms=8999"), "", "client-session-timeout!"),
        (careful("max.poll.interval.ms=10000"), "", "client-poll-interval"),
        (careful(""), "workload: {messageSize: 1MB, consumerThroughput: 1MB/s}", "client-poll-interval"),
        (careful(""), "config: {max.message.bytes: 5MB}", "client-message-size"),
        (careful(""), "config: {cleanup.policy: compact}", "client-static-membership"),
        (careful("group.instance.id=a"), "config: {cleanup.policy: compact}", ""),
    ] {
        let manifest = one_topic("policy: {}", &format!("name: orders, {fields}"));
        let mut findings = lint(&manifest, &Selection::default(), &[client(&properties).unwrap()]).unwrap().findings;
        findings.retain(|finding| finding.code.as_str().starts_with("client-"));
        assert_eq!(codes(&findings), expected, "{properties} {fields}");
    }
}

#[test]
fn properties_that_no_client_would_take_are_refused() {
    for properties in ["acks=2", "group.id=g session.timeout.ms=10s", "sasl.jaas.config=secret"] {
        let errors = client(properties).map(drop).unwrap_err();
        assert_eq!((codes(&errors).as_str(), errors[0].message.contains("secret")), ("bad-value!", false));
    }
}
