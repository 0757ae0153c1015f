//! What `export` writes reads back as the cluster that it came from.

use std::collections::BTreeSet;

use retopic_manifest::export;
use retopic_model::Operation::{All, Describe, Read, Write};
use retopic_model::ResourceType::{Group, Topic as OnTopic};
use retopic_model::{
    Access, Acl, BrokerId, Partition, PartitionId, PatternType, Permission, Selection, Snapshot, Topic, TopicSpec,
    config,
};

use crate::{resolved, shape};

fn topic(name: &str, factors: &[i32], config: &[(&str, Option<&str>)]) -> Topic {
    let partition = |(id, &factor)| Partition::in_sync(PartitionId(id), (0..factor).map(BrokerId).collect());
    let mut topic = Topic::new(name.into(), (0..).zip(factors).map(partition).collect());
    topic.config = config.iter().map(|(key, value)| (key.to_string(), value.map(Into::into))).collect();
    topic
}

fn cluster(topics: Vec<Topic>, acls: Vec<Acl>) -> Snapshot {
    Snapshot { access: Some(Access { acls, ..Access::default() }), ..Snapshot::new("c1".into(), Vec::new(), topics) }
}

fn granted(topics: &[TopicSpec]) -> BTreeSet<Acl> {
    let mut acls = BTreeSet::new();
    for topic in topics {
        for (operation, clients) in [(Write, &topic.settings.producers), (Read, &topic.settings.consumers)] {
            for client in clients {
                let principal = client.principal.as_ref().unwrap();
                acls.insert(Acl::allow(principal, operation, OnTopic, &topic.name));
                acls.extend(client.group.as_ref().map(|group| Acl::allow(principal, Read, Group, group)));
            }
        }
    }
    acls
}

#[test]
fn writes_readable_units_defaults_and_clients() {
    let min_isr = ("min.insync.replicas", Some("2"));
    let topics = vec![
        topic(
            "orders",
            &[3, 3],
            &[min_isr, ("retention.ms", Some("259200000")), ("leader.replication.throttled.replicas", Some("*"))],
        ),
        topic("users", &[3], &[min_isr, ("segment.bytes", Some("104857600"))]),
        topic("scratch", &[1], &[("min.insync.replicas", Some("1"))]),
        topic("__consumer_offsets", &[1], &[]),
        topic("_retopic_state", &[1], &[]),
    ];
    let acls = vec![
        Acl::allow("User:shop", Write, OnTopic, "orders"),
        Acl::allow("User:shop", Describe, OnTopic, "orders"),
        Acl::allow("User:billing", Read, OnTopic, "orders"),
        Acl::allow("User:billing", Read, Group, "billing"),
    ];
    let written = export(&cluster(topics, acls), &Selection::default(), &["_retopic_state".into()]);
    let expected = r#"
defaults:
  replicationFactor: 3
  config:
    min.insync.replicas: 2
topics:
  - name: orders
    partitions: 2
    config:
      retention.ms: 3d
    producers:
      - {principal: "User:shop"}
    consumers:
      - {principal: "User:billing", group: billing}
  - name: scratch
    partitions: 1
    replicationFactor: 1
    config:
      min.insync.replicas: 1
  - name: users
    partitions: 1
    config:
      segment.bytes: 100MiB
"#;
    assert!(written.text.ends_with(expected), "{}", written.text);
    assert_eq!(written.findings, []);
}

#[test]
fn names_what_a_manifest_cannot_say() {
    let topics = vec![topic("a", &[2, 3], &[("vendor.secret", None)]), topic("b", &[3], &[]), topic("c", &[3], &[])];
    let acls = vec![
        Acl { pattern: PatternType::Prefixed, ..Acl::allow("User:x", Read, OnTopic, "a") },
        Acl { permission: Permission::Deny, ..Acl::allow("User:x", Read, OnTopic, "b") },
        Acl { host: "10.0.0.1".into(), ..Acl::allow("User:x", Write, OnTopic, "b") },
        Acl::allow("User:x", All, OnTopic, "c"),
        Acl::allow("User:x", Read, Group, "idle"),
    ];
    let snapshot = cluster(topics, acls);
    let written = export(&snapshot, &Selection::default(), &[]);
    assert_eq!(
        written.findings.iter().map(|finding| finding.message.as_str()).collect::<Vec<_>>(),
        [
            "`replicationFactor` left out: partitions have from 2 to 3 replicas",
            "`vendor.secret` left out: the broker hides its value",
            "ACL left out: Allow Read on Topic with prefix `a`",
            "ACL left out: Deny Read on Topic `b`",
            "ACL left out: Allow Write on Topic `b` from 10.0.0.1",
            "ACL left out: Allow All on Topic `c`",
            "ACL left out: Allow Read on Group `idle`",
        ]
    );
    let topics = resolved(&written.text, None, &[]);
    assert_eq!((shape(&topics[0]), granted(&topics).len()), ((Some(2), None), 0));

    let only_c = export(&snapshot, &Selection(vec!["c".parse().unwrap()]), &[]);
    assert_eq!((resolved(&only_c.text, None, &[]).len(), only_c.findings.len()), (1, 2));
}

#[test]
fn an_empty_cluster_gives_a_manifest_that_loads() {
    let written = export(&cluster(Vec::new(), Vec::new()), &Selection::default(), &[]);
    assert!(resolved(&written.text, None, &[]).is_empty());
}

#[test]
fn any_text_reads_back_as_itself() {
    let mut random = fastrand::Rng::with_seed(3);
    let names = ["a", "null", "No", "1e3", "010", "-", "---", "1.5", ".inf", "_", "2024-01-01"];
    let pieces = [
        "a", "null", "~", " ", "\n", "\"", "'", "\\", ": ", " #", "${env}", "$", "{", "}", "]", ",", "*", "&", "!",
        "<<", "é", "\u{85}", "\u{2028}", "\u{feff}", "\u{7f}", "\0", "\t", "😀", "1",
    ];
    for _ in 0..300 {
        let mut text = || (0..random.usize(..4)).map(|_| random.choice(pieces).unwrap()).collect::<String>();
        let (value, group, principal) = (text(), text(), format!("User:{}", text()));
        let topics = names.map(|name| {
            let retention = random.choice([-1, 1000, 86_400_000, 1_234_567, i64::MAX]).unwrap().to_string();
            let config = [
                ("vendor.note", Some(&*value)),
                ("min.cleanable.dirty.ratio", Some("1.0E-4")),
                ("retention.ms", Some(&retention)),
            ];
            topic(name, &[random.i32(2..4)], &config[..random.usize(2..4)])
        });
        let acls = vec![Acl::allow(&principal, Read, OnTopic, "null"), Acl::allow(&principal, Read, Group, &group)];
        let snapshot = cluster(topics.into(), acls.clone());
        let written = export(&snapshot, &Selection::default(), &[]);
        let specs = resolved(&written.text, None, &[]);
        assert_eq!(specs.len(), names.len());
        for (spec, topic) in specs.iter().zip(&snapshot.topics) {
            assert_eq!((&spec.name, shape(spec)), (&topic.name, (Some(1), Some(topic.factors().0))));
            assert!(spec.settings.config.keys().eq(topic.config.keys()), "{}", written.text);
            assert_eq!(spec.settings.config["vendor.note"].as_deref(), Some(&*value));
            for (key, stated) in &spec.settings.config {
                assert!(config::same(key, stated.as_ref().unwrap(), topic.config[key].as_ref().unwrap()));
            }
        }
        let granted = granted(&specs);
        assert!(granted.iter().all(|acl| acls.contains(acl)), "{}", written.text);
        assert_eq!(granted.len() + written.findings.len(), acls.len());
    }
}
