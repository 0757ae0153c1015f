//! Valid manifests, as people and programs write them.

use retopic_model::{BrokerId, KeyOrder, Partitioner, Presence, Preset, Rate, Size, Workload};

use crate::{EVERYTHING, configs, manifest, resolved, shape};

#[test]
fn every_field_is_read() {
    let whole = manifest(EVERYTHING, Some("prod"));
    assert_eq!(whole.cluster.id.unwrap().as_str(), "4L6g3nShT-eMCtK--X86sw");
    assert_eq!(whole.cluster.exclude_brokers[0].value, BrokerId(7));
    let policy = whole.policy.unwrap();
    assert_eq!(policy.preset, Some(Preset::Production));
    assert_eq!(policy.naming.unwrap().to_string(), "<domain>.<service>.<event>.<env>");
    assert_eq!(policy.require.unwrap().len(), 2);

    let [logs, created, legacy] = &resolved(EVERYTHING, Some("prod"), &["logs.app", "logs.tmp.1"])[..] else {
        panic!()
    };
    assert_eq!(configs(logs), "compression.type=zstd min.insync.replicas=2");
    assert_eq!((legacy.name.as_str(), legacy.state), ("order.payment.legacy.prod", Presence::Absent));
    assert_eq!(shape(created), (Some(12), Some(3)));
    assert_eq!(
        configs(created),
        "min.insync.replicas=2 retention.bytes=53687091200 retention.ms=259200000 segment.ms=null"
    );
    let settings = &created.settings;
    assert_eq!((settings.allow_create, settings.allow_partition_increase), (Some(true), Some(true)));
    assert_eq!((settings.key_order, settings.partitioner), (Some(KeyOrder::Required), Some(Partitioner::Murmur2)));
    assert_eq!(settings.co_partitioned_with[0].as_str(), "order.refund.created.prod");
    assert_eq!(settings.accept[0].value.as_deref(), Some("3d"));
    assert_eq!(
        (settings.sensitive, settings.deletable, settings.external_access),
        (Some(true), Some(false), Some(false))
    );
    assert_eq!((settings.owner.as_deref(), settings.labels["tier"].as_str()), (Some("payments"), "core"));
    assert_eq!(settings.producers[0].principal.as_deref(), Some("User:app-order"));
    let [billing, old] = &settings.consumers[..] else { panic!() };
    assert_eq!((billing.instances, billing.downstream_limit, old.state), (Some(8), Some(24), Presence::Absent));
    let workload = Workload {
        messages_per_day: Some(200_000_000),
        message_size: Some(Size(1000)),
        peak_throughput: Some(Rate(50_000_000)),
        consumer_throughput: Some(Rate(8_000_000)),
    };
    assert_eq!(settings.workload.as_deref(), Some(&workload));
}

#[test]
fn other_spellings_give_the_clean_result() {
    for text in [
        "topics:\n- name: a\n  partitions: 12\n  allowCreate: true\n  config: {retention.ms: 10000000000}",
        "\u{feff}topics:\r\n- name: a\r\n  partitions: '12'\r\n  allowCreate: \"TRUE\"\r\n  config: {retention.ms: 1e10}\r\n",
        "Topics:\n- NAME: ' a '\n  owner:\n  Partitions: 12.0\n  allowcreate: yes\n  config: {Retention.MS: 10_000_000_000}",
        "{\"$schema\": \"s.json\",\n\t\"topics\": [{\"name\": \"a\", \"partitions\": 1.2e1, \"allowCreate\": true,\n\
         \t\t\"config\": {\"retention.ms\": 1.0E+10}}]}",
        "---\n# nothing\n---\ntopics:\n---\ntopics: [{name: a, partitions: !!int 12, allowCreate: on, \
         config: {retention.ms: 10000000s}}]\n...\n",
        "x-big: &big {partitions: 12, allowCreate: false}\nx-long: &long {partitions: 1, config: {retention.ms: 1e10}}\n\
         topics:\n- {allowCreate: true, <<: [*big, *long], name: a}",
    ] {
        let [topic] = &resolved(text, None, &[])[..] else { panic!("{text}") };
        assert_eq!((topic.name.as_str(), shape(topic)), ("a", (Some(12), None)), "{text}");
        assert_eq!((topic.settings.allow_create, configs(topic).as_str()), (Some(true), "retention.ms=10000000000"));
    }
}

#[test]
fn text_stays_as_typed() {
    let text = "topics:\n- name: 1e3\n  owner: no\n  description: costs $${price} in ${env}\n  labels: {v: 1.10}\n  \
                config: {vendor.mode: 'null', cleanup.policy: [compact, delete]}\n  \
                producers: [{principal: 'user:CN=app,O=Acme Inc'}]";
    let [topic] = &resolved(text, Some("test"), &[])[..] else { panic!() };
    assert_eq!((topic.name.as_str(), topic.settings.owner.as_deref()), ("1e3", Some("no")));
    assert_eq!(topic.settings.description.as_deref(), Some("costs ${price} in test"));
    assert_eq!(topic.settings.labels["v"], "1.10");
    assert_eq!(configs(topic), "cleanup.policy=compact,delete vendor.mode=null");
    assert_eq!(topic.settings.producers[0].principal.as_deref(), Some("User:CN=app,O=Acme Inc"));
}

#[test]
fn a_likely_slip_in_a_config_key_warns_and_passes_through() {
    let text = "topics: [{name: a, config: {retension.ms: 1, confluent.placement.constraints: x}}]";
    let loaded = retopic_manifest::from_text("topics.yaml", text, None).unwrap();
    let [warning] = &loaded.warnings[..] else { panic!("{:?}", loaded.warnings) };
    assert_eq!(warning.next_step.as_deref(), Some("did you mean `retention.ms`?"));
    assert_eq!(configs(&loaded.manifest.topics[0]), "confluent.placement.constraints=x retension.ms=1");
}

#[test]
fn a_hundred_thousand_topics_share_one_anchor() {
    let topics: String = (0..100_000).map(|index| format!("- {{<<: *a, name: t{index}}}\n")).collect();
    let topics = resolved(&format!("x-a: &a {{partitions: 3, replicationFactor: 2}}\ntopics:\n{topics}"), None, &[]);
    assert_eq!((topics.len(), shape(&topics[99_999])), (100_000, (Some(3), Some(2))));
}
