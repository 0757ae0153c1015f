//! Brokers and controllers that die, on a cluster of its own.

use retopic_kafka::{ErrorKind, OffsetKind};
use retopic_model::{Broker, BrokerId};
use retopic_testkit::{ApiKey, Cluster, KafkaVersion, NewTopic, Result};

use crate::admin::new_topic;
use crate::{at, connect, matrix, on, verdicts};

#[tokio::test]
async fn calls_outlive_the_broker_that_served_them() -> Result<()> {
    for version in matrix::versions() {
        println!("on Kafka {version}");
        let cluster = Cluster::builder().version(version).racks(&["a", "b"]).start()?;
        // With ZooKeeper this is the controller, so the one death is that of controller, leader and home broker.
        let doomed = {
            let proxy = cluster.proxy();
            connect(proxy.bootstrap(), &[]).await?.reassignments().await?;
            let mut requests = proxy.take_traffic().requests.into_iter();
            requests.rfind(|request| request.api == ApiKey::ListPartitionReassignments).unwrap().broker
        };
        let survivor = 3 - doomed;
        let topics =
            [NewTopic::assigned("state", &[[doomed, survivor]]), NewTopic::assigned("lonely", &[[doomed], [survivor]])];
        cluster.oracle().create_topics(&topics)?;
        let client = connect(&cluster.address(doomed)?, &[]).await?;
        assert_eq!(client.acls().await.unwrap_err().kind, ErrorKind::Unsupported, "there is no authorizer");
        let (state, record) = (at("state", 0), [("k".to_owned(), None)]);
        assert_eq!(client.append(&state, &record).await?, 1);

        cluster.kill_broker(doomed)?;
        let [Err(dead), Ok(_)] = &client.log_dirs(&on(&[doomed, survivor]), None).await[..] else { panic!() };
        assert!(dead.message.contains(&format!("broker {doomed}")), "{dead}");
        let (appended, listed) = tokio::join!(client.append(&state, &record), client.reassignments());
        assert_eq!((appended?, listed?), (2, vec![]));
        assert_eq!(client.read_to_end(&state, 0).await?.1, 2);
        assert_eq!(verdicts(&client.elect_preferred(&[state]).await), [Some(ErrorKind::Unavailable)]);

        cluster.wait_until_gone(doomed)?;
        let offsets = client.offsets(&[at("lonely", 0), at("lonely", 1)], OffsetKind::Latest).await;
        assert_eq!(
            (offsets[0].as_ref().unwrap_err().message.as_str(), &offsets[1]),
            ("partition lonely-0 has no leader", &Ok(0))
        );
        let leaderless = &client.metadata(Some(&["lonely".into()])).await?.topics[0].partitions[0];
        assert_eq!(
            (leaderless.leader, &leaderless.replicas, &leaderless.offline),
            (None, &on(&[doomed]), &on(&[doomed]))
        );

        if version == KafkaVersion::V4_4 {
            let rack = Some(["a", "b"][doomed as usize - 1].into());
            assert_eq!(
                client.fenced_brokers().await?,
                [Broker { live: false, ..Broker::live(BrokerId(doomed), rack) }]
            );
        }
        if !version.uses_zookeeper() {
            cluster.kill_controller();
            let listed = tokio::spawn({
                let client = client.clone();
                async move { client.reassignments().await }
            });
            tokio::task::yield_now().await;
            cluster.restart_controller()?;
            assert_eq!(listed.await??, []);
        }
        assert_eq!(verdicts(&client.create_topics(&[new_topic("after", 1, 1)]).await), [None]);
    }
    Ok(())
}
