//! Every admin call, on every version.

use std::collections::BTreeMap;

use retopic_kafka::ErrorKind::{AlreadyExists, Invalid, NoReassignment, Unavailable, UnknownTopic, Unsupported};
use retopic_kafka::{Layout, NewPartitions, NewTopic, RunningMove};
use retopic_model::config::{self, FOLLOWER_THROTTLED_RATE, FOLLOWER_THROTTLED_REPLICAS, Kind};
use retopic_model::{Acl, Broker, BrokerId, Operation, Overrides, ResourceType, TopicName};
use retopic_testkit::{self as kit, KafkaVersion, Records, Result};

use crate::matrix::{clusters, on_every_version};
use crate::{at, connect, eventually, on, verdicts};

pub(crate) fn new_topic(name: &str, partitions: usize, factor: usize) -> NewTopic {
    NewTopic { name: name.into(), layout: Layout::Counts { partitions, factor }, config: BTreeMap::new() }
}

fn edit(key: &str, value: Option<&str>) -> (String, Option<String>) {
    (key.into(), value.map(Into::into))
}

#[tokio::test]
async fn metadata_matches_the_java_client_and_creates_nothing() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        oracle.create_topics(&[kit::NewTopic::assigned("seen", &[[2, 1], [1, 2], [2, 1]])])?;

        let metadata = client.metadata(Some(&["unseen".into(), "seen".into()])).await?;
        assert_eq!(metadata.cluster_id.as_str(), oracle.cluster_id()?);
        assert_eq!(
            metadata.brokers,
            [(1, "a"), (2, "b")].map(|(id, rack)| Broker::live(BrokerId(id), Some(rack.into())))
        );
        let [topic] = &metadata.topics[..] else { panic!("{metadata:?}") };
        let replicas: Vec<_> = topic.partitions.iter().map(|partition| partition.replicas.clone()).collect();
        assert_eq!(replicas, [on(&[2, 1]), on(&[1, 2]), on(&[2, 1])]);
        assert_eq!(topic.partitions[0].leader, Some(BrokerId(2)));
        let id = (cluster.version() != KafkaVersion::V2_4).then_some(oracle.topic("seen")?.id);
        assert_eq!(topic.id.as_deref(), id.as_deref());
        assert_eq!((metadata.errors[0].0.as_str(), metadata.errors[0].1.kind), ("unseen", UnknownTopic));

        let rights = client.rights(&["seen".into(), "unseen".into()]).await?;
        assert!(rights.cluster.is_some_and(|granted| granted.contains(&Operation::Alter)));
        assert!(rights.topics["seen"].contains(&Operation::AlterConfigs));
        let fenced = client.fenced_brokers().await.map_err(|error| error.kind);
        assert_eq!(fenced, if cluster.version() == KafkaVersion::V4_4 { Ok(vec![]) } else { Err(Unsupported) });

        assert!(client.metadata(None).await?.topics.contains(topic));
        oracle.wait_for_metadata()?;
        assert!(!oracle.topic_names()?.contains("unseen"));
        Ok(())
    })
    .await
}

/// With ZooKeeper only one of the two is the controller, and the other refuses.
#[tokio::test]
async fn a_topic_is_created_grown_and_deleted_through_either_broker() -> Result<()> {
    for (cluster, broker) in clusters().flat_map(|cluster| [(cluster, 1), (cluster, 2)]) {
        let (oracle, client) = (cluster.oracle(), connect(&cluster.address(broker)?, &[]).await?);
        let name = TopicName::from(format!("life-{broker}"));
        let exact = NewTopic {
            name: name.clone(),
            layout: Layout::Exact(vec![on(&[2, 1])]),
            config: [("retention.ms".into(), "315360000000".into())].into(),
        };
        let topics = [new_topic("too-wide", 1, 3), exact.clone(), exact];
        assert_eq!(verdicts(&client.validate_topics(&topics).await), [Some(Invalid), None, None]);
        assert_eq!(verdicts(&client.create_topics(&topics).await), [Some(Invalid), None, Some(AlreadyExists)]);
        oracle.wait_until_in_sync(&[&*name])?;
        oracle.wait_for_metadata()?;
        assert_eq!(oracle.topic_overrides(&name)?["retention.ms"], "315360000000");

        let grow = |topic: &str| NewPartitions { topic: topic.into(), total: 2, assignment: vec![on(&[1, 2])] };
        assert_eq!(verdicts(&client.add_partitions(&[grow("absent"), grow(&name)]).await), [Some(UnknownTopic), None]);
        oracle.wait_for_metadata()?;
        assert_eq!(oracle.topic(&name)?.assignment(), [[2, 1], [1, 2]]);

        let id = client.metadata(Some(std::slice::from_ref(&name))).await?.topics[0].id.clone();
        if id.is_some() {
            let earlier_life = (name.clone(), Some("q1Sh-9_ISia_zwGINzRvyQ".into()));
            assert_eq!(verdicts(&client.delete_topics(&[earlier_life]).await), [Some(UnknownTopic)]);
        }
        let deleted = client.delete_topics(&[(name.clone(), id), ("absent".into(), None)]).await;
        assert_eq!(verdicts(&deleted), [None, Some(UnknownTopic)]);
        oracle.wait_for_metadata()?;
        assert!(!oracle.topic_names()?.contains(&*name));
    }
    Ok(())
}

#[tokio::test]
async fn configs_change_key_by_key_and_keep_their_source() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        oracle.create_topics(&[kit::NewTopic::new("tuned", 1, 1)
            .config("cleanup.policy", "compact")
            .config("flush.ms", 9)])?;
        let good = ("tuned".into(), vec![edit("segment.ms", Some("7000")), edit("flush.ms", None)]);
        let bad = ("tuned".into(), vec![edit("segment.ms", Some("soon"))]);
        let endless = ("tuned".into(), vec![edit("segment.ms", Some(&"1".repeat(32_768)))]);
        let edits = [good, bad, endless];
        assert_eq!(verdicts(&client.validate_topic_configs(&edits).await), [None, Some(Invalid), Some(Invalid)]);
        assert!(oracle.topic_overrides("tuned")?.contains_key("flush.ms"));
        assert_eq!(verdicts(&client.alter_topic_configs(&edits).await), [None, Some(Invalid), Some(Invalid)]);

        let expected = Overrides::from([edit("cleanup.policy", Some("compact")), edit("segment.ms", Some("7000"))]);
        let some_keys = Some(vec!["segment.ms".into(), "retention.ms".into()]);
        let asked = [("tuned".into(), None), ("absent".into(), None), ("tuned".into(), some_keys)];
        eventually("the new config", async || {
            client.topic_configs(&asked).await[0].as_ref().is_ok_and(|config| config.overrides == expected)
        })
        .await;
        let [Ok(all), Err(absent), Ok(some)] = &client.topic_configs(&asked).await[..] else { panic!() };
        assert_eq!(absent.kind, UnknownTopic);
        assert_eq!(some.overrides, [edit("segment.ms", Some("7000"))].into());
        assert_eq!(some.inherited, [edit("retention.ms", Some("5400000"))].into());

        let mut defaults = client.topic_defaults().await?;
        defaults.retain(|key, _| !expected.contains_key(key));
        assert!(defaults.len() > 15, "{defaults:?}");
        for (key, value) in &defaults {
            assert_eq!(all.inherited.get(key), Some(value), "{key}");
        }
        Ok(())
    })
    .await
}

#[tokio::test]
async fn the_catalogue_has_each_topic_config_with_its_default_and_refuses_nothing_valid() -> Result<()> {
    on_every_version(async |cluster, client| {
        cluster.oracle().create_topics(&[kit::NewTopic::new("catalogued", 1, 1)])?;
        let inherited = client.topic_configs(&[("catalogued".into(), None)]).await.remove(0)?.inherited;
        let mut differing = vec![];
        for (name, value) in &inherited {
            let key = config::known(name).unwrap_or_else(|| panic!("`{name}` is not in the catalogue"));
            let value = value.as_deref().unwrap_or_default();
            assert_eq!(config::parse(name, value).as_deref(), Ok(value), "{name}");
            differing.extend(key.default.is_some_and(|default| default != value).then_some(key.name));
            let (min, max) = match key.kind {
                Kind::Whole { min, max } | Kind::Bytes { min, max } => (min, max),
                Kind::Millis { min } => (min, i64::MAX),
                _ => continue,
            };
            let outside = [i128::from(min) - 1, i128::from(max) + 1]
                .map(|value| ("catalogued".into(), vec![edit(name, Some(&value.to_string()))]));
            assert_eq!(verdicts(&client.validate_topic_configs(&outside).await), [Some(Invalid); 2], "{name}");
        }
        differing.retain(|&name| (name, cluster.version()) != ("max.message.bytes", KafkaVersion::V2_4));
        assert_eq!(differing, ["retention.ms", "segment.index.bytes"], "the two that this cluster sets");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn a_throttled_move_is_listed_sized_and_cancelled() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        oracle.create_topics(&[kit::NewTopic::assigned("moved", &[[1]]).config(FOLLOWER_THROTTLED_REPLICAS, "*")])?;
        oracle.produce("moved", Records::bytes(5_000_000))?;
        let throttle = |rate| [2, 9].map(|id| (BrokerId(id), vec![edit(FOLLOWER_THROTTLED_RATE, rate)]));
        assert_eq!(verdicts(&client.alter_broker_configs(&throttle(Some("1"))).await), [None, Some(Unavailable)]);
        let rate = (cluster.version() != KafkaVersion::V2_4).then_some("1");
        let expected = [Overrides::new(), [edit(FOLLOWER_THROTTLED_RATE, rate)].into()];
        eventually("the throttle", async || {
            let configs = client.broker_configs(&on(&[1, 2]), &[FOLLOWER_THROTTLED_RATE, "broker.rack"]).await;
            assert_eq!(configs[1].as_ref().unwrap().effective["broker.rack"].as_deref(), Some("b"));
            configs.into_iter().map(|config| config.unwrap().overrides).eq(expected.clone())
        })
        .await;

        let moves = [(at("moved", 0), Some(on(&[2]))), (at("moved", 7), Some(on(&[2])))];
        assert_eq!(verdicts(&client.reassign(&moves).await), [None, Some(UnknownTopic)]);
        let running = RunningMove { at: at("moved", 0), replicas: on(&[2, 1]), adding: on(&[2]), removing: on(&[1]) };
        assert!(client.reassignments().await?.contains(&running));
        assert!(oracle.reassignments()?.iter().any(|running| running.topic == "moved" && running.adding == [2]));

        let sizes = oracle.replica_sizes()?;
        let bytes = sizes.iter().find(|size| size.topic == "moved" && size.broker == 1).unwrap().bytes;
        let [Ok(disks), Err(down)] = &client.log_dirs(&on(&[1, 9]), Some(&[at("moved", 0)])).await[..] else {
            panic!()
        };
        assert_eq!((&disks.sizes[..], down.kind), (&[(at("moved", 0), retopic_model::Size(bytes))][..], Unavailable));
        assert_eq!(disks.dirs[0].total_bytes.is_some(), !cluster.version().uses_zookeeper());
        assert!(client.log_dirs(&on(&[1]), None).await.remove(0)?.sizes.contains(&disks.sizes[0]));

        let cancel = [(at("moved", 0), None)];
        assert_eq!(verdicts(&client.reassign(&cancel).await), [None]);
        assert_eq!(verdicts(&client.reassign(&cancel).await), [Some(NoReassignment)]);
        assert_eq!(verdicts(&client.alter_broker_configs(&throttle(None)[..1]).await), [None]);
        assert_eq!(oracle.wait_until_in_sync(&["moved"])?["moved"].assignment(), [[1]]);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn an_election_follows_a_reorder_and_calls_follow_the_leader() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        oracle.create_topics(&[kit::NewTopic::assigned("elected", &[[1, 2], [1, 2]])])?;
        let record = [("k".to_owned(), None)];
        assert_eq!(client.append(&at("elected", 0), &record).await?, 1);
        assert_eq!(verdicts(&client.reassign(&[(at("elected", 0), Some(on(&[2, 1])))]).await), [None]);
        let elections = client.elect_preferred(&[at("elected", 0), at("elected", 1), at("absent", 0)]).await;
        assert_eq!(verdicts(&elections), [None, None, Some(UnknownTopic)]);
        oracle.wait_for_metadata()?;
        assert_eq!(oracle.topic("elected")?.partitions[0].leader, Some(2));
        assert_eq!(client.append(&at("elected", 0), &record).await?, 2);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn acls_are_created_listed_and_deleted_exactly() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        let read = Acl::allow("User:CN=a,O=b", Operation::Read, ResourceType::Topic, "guarded");
        let write = Acl { operation: Operation::Write, ..read.clone() };
        assert_eq!(verdicts(&client.create_acls(&[read.clone(), write.clone()]).await), [None, None]);
        assert_eq!(verdicts(&client.delete_acls(&[write.clone(), write]).await), [None, None]);
        eventually("the ACLs", async || client.acls().await.unwrap() == [read.clone()]).await;
        oracle.wait_for_metadata()?;
        assert_eq!(oracle.acls()?, [kit::Acl::allow("User:CN=a,O=b", "READ", "TOPIC", "guarded")].into());
        Ok(())
    })
    .await
}
