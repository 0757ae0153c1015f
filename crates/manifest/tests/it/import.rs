//! Other tools' files.

use retopic_model::{Finding, Presence, TopicSpec};

use crate::files::folder;
use crate::{configs, resolved, shape};

fn import(text: &str) -> Result<retopic_manifest::Written, Vec<Finding>> {
    retopic_manifest::import(&[folder(&[("in.yaml", text.as_bytes())]).path().into()])
}

/// The topics as the written manifest reads back, and the warnings.
fn imported(text: &str) -> (Vec<TopicSpec>, Vec<String>) {
    let written = import(text).unwrap();
    (resolved(&written.text, None, &[]), written.findings.into_iter().map(|finding| finding.message).collect())
}

#[test]
fn strimzi_topics_and_users() {
    let (topics, warnings) = imported(
        "
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata: {name: invoices, labels: {strimzi.io/cluster: main, '<<': '${team}'}}
spec: {topicName: billing_invoices, partitions: 12, config: {retention.ms: 86400000, cleanup.policy: [compact, delete]}}
status: {observedGeneration: 3}
---
apiVersion: v1
kind: List
items:
- apiVersion: kafka.strimzi.io/v1
  kind: KafkaTopic
  metadata: {name: manual, annotations: {strimzi.io/managed: 'false'}}
- apiVersion: kafka.strimzi.io/v1
  kind: KafkaUser
  metadata: {name: ledger}
  spec:
    authentication: {type: tls}
    authorization:
      acls:
      - {resource: {type: topic, name: billing_invoices}, operations: [Read, Describe, Create]}
      - {resource: {type: group, name: ledger}, operation: Read}",
    );
    let [topic] = &topics[..] else { panic!() };
    assert_eq!((topic.name.as_str(), shape(topic)), ("billing_invoices", (Some(12), None)));
    assert_eq!(configs(topic), "cleanup.policy=compact,delete retention.ms=86400000");
    assert_eq!(topic.settings.labels["<<"], "${team}");
    assert_eq!(topic.settings.consumers[0].identity(), [Some("User:CN=ledger"), Some("ledger")]);
    assert_eq!(
        warnings,
        [
            "a topic that Strimzi is told to leave alone is left out, for manual",
            "`spec.authentication` is left out, for User:CN=ledger",
            "ACL left out: Allow Create on Topic `billing_invoices`",
        ]
    );
}

#[test]
fn jikkou_config_maps_win_and_annotations_are_obeyed() {
    let (topics, warnings) = imported(
        "
apiVersion: kafka.jikkou.io/v1beta2
kind: KafkaTopicList
metadata: {labels: {team: billing}}
items:
- metadata: {name: a}
  spec: {partitions: -1, replicas: 3, configs: {retention.ms: 1, segment.ms: 1}, configMapRefs: [first, second]}
- {metadata: {name: b, annotations: {jikkou.io/delete: true}}, spec: {partitions: 3}}
- {metadata: {name: c, annotations: {jikkou.io/ignore: true}}}
---
{apiVersion: core.jikkou.io/v1, kind: ConfigMap, metadata: {name: first}, data: {retention.ms: 2, flush.ms: 2}}
---
{apiVersion: core.jikkou.io/v1, kind: ConfigMap, metadata: {name: second}, data: {flush.ms: 3}}",
    );
    let [a, b] = &topics[..] else { panic!() };
    assert_eq!((shape(a), configs(a).as_str()), ((None, Some(3)), "flush.ms=3 retention.ms=2 segment.ms=1"));
    assert_eq!((a.settings.labels["team"].as_str(), b.state), ("billing", Presence::Absent));
    assert_eq!(warnings, ["a topic that Jikkou is told to ignore is left out, for c"]);
}

#[test]
fn topicctl_minutes_become_milliseconds_and_each_loss_is_told_once() {
    let topic = |name: &str| {
        format!(
            "---\nmeta: {{name: {name}, description: \"Two\\nlines\\n\", consumers: [ledger]}}\n\
             spec: {{partitions: 9, replicationFactor: 2, retentionMinutes: 1440, placement: {{strategy: in-rack}}, \
             settings: {{leader.replication.throttled.replicas: ['0:1']}}}}\n"
        )
    };
    let (topics, warnings) =
        imported(&[topic("a"), topic("b"), "---\nmeta: {name: eu}\nspec: {zkAddrs: [z]}".into()].concat());
    assert_eq!((shape(&topics[1]), configs(&topics[1]).as_str()), ((Some(9), Some(2)), "retention.ms=86400000"));
    assert_eq!(topics[0].settings.description.as_deref(), Some("Two\nlines"));
    assert_eq!(topics[0].settings.consumers[0].name.as_deref(), Some("ledger"));
    assert_eq!((warnings.len(), warnings[1].as_str()), (3, "`spec.placement` is left out, for a, b"));
}

#[test]
fn kdef_definitions_in_a_json_array() {
    let (topics, warnings) = imported(
        r#"[{"apiVersion": "v1", "kind": "Topic", "metadata": {"name": "a"},
             "spec": {"partitions": 3, "replicationFactor": 2, "configs": {"retention.ms": "9223372036854775807"},
                      "deleteUndefinedConfigs": true}},
            {"apiVersion": "v1", "kind": "acl", "metadata": {"name": "a", "type": "topic"},
             "spec": {"acls": [{"hosts": ["*"], "operations": ["WRITE"], "permissionType": "ALLOW",
                                "principals": ["User:x", "User:y"]}]}}]"#,
    );
    assert_eq!(
        (shape(&topics[0]), configs(&topics[0]).as_str()),
        ((Some(3), Some(2)), "retention.ms=9223372036854775807")
    );
    assert_eq!(topics[0].settings.producers.len(), 2);
    assert_eq!(warnings, ["`spec.deleteUndefinedConfigs` is left out, for a"]);
}

#[test]
fn what_would_import_wrongly_is_refused() {
    let jikkou = "apiVersion: kafka.jikkou.io/v1\nkind: KafkaTopic\nmetadata: {name: a}\n";
    for (text, words) in [
        (format!("{jikkou}spec: {{configMapRefs: [lost]}}"), "no ConfigMap `lost`"),
        (format!("{jikkou}spec:\n  partitions: {{{{ values.count }}}}"), "render it first"),
        (format!("{jikkou}spec: {{partitions: many}}"), "`partitions`: `many`"),
        (format!("{jikkou}spec: {{partitions: 1}}\n---\n{jikkou}spec: {{partitions: 2}}"), "stated twice"),
        ("meta: {name: a}\nspec: {retentionMinutes: 1, settings: {retention.ms: 1}}".into(), "both stated"),
        ("meta: {cluster: a}".into(), "`meta.name` is missing"),
        ("apiVersion: apps/v1\nkind: Deployment".into(), "define no topic"),
    ] {
        let said = format!("{:?}", import(&text).unwrap_err());
        assert!(said.contains(words), "{text}\n{said}");
    }
}
