//! Transactions and commits of offsets.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use retopic_kafka::batch::{BatchBuilder, Codec, SealedBatch};
use retopic_kafka::{ErrorKind, Outcome};
use retopic_model::{GroupId, Operation};
use retopic_testkit::{KafkaVersion, NewTopic, Result};

use crate::matrix::on_every_version;
use crate::{at, eventually, verdicts};

pub(crate) fn batch(records: usize, codec: Codec) -> Result<SealedBatch> {
    let now_ms = UNIX_EPOCH.elapsed()?.as_millis().try_into()?;
    let mut builder = BatchBuilder::new();
    (0..records).for_each(|_| builder.push(now_ms, Some(b"key"), Some(&[7; 1000])));
    Ok(SealedBatch::new(builder, codec)?)
}

#[tokio::test]
async fn a_successor_fences_a_producer_and_aborts_what_it_left_open() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        oracle.create_topics(&[NewTopic::new("transacted", 1, 2)])?;
        let mut first = client.producer("transacting").await?;
        for (place, codec) in (0..).zip([Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd]) {
            assert_eq!(first.send(vec![(at("transacted", 0), batch(100, codec)?)]).await?, [place * 100]);
        }
        first.commit().await?;
        first.send(vec![(at("transacted", 0), batch(7, Codec::None)?)]).await?;

        let mut second = client.producer("transacting").await?;
        assert_eq!(first.commit().await.map_err(|error| error.kind), Err(ErrorKind::Fenced));
        second.send(vec![(at("transacted", 0), batch(1, Codec::None)?)]).await?;
        second.commit().await?;

        let settings = [("isolation.level", "read_committed"), ("auto.offset.reset", "earliest")];
        let reader = oracle.start_consumer("transacted", &["transacted"], &settings)?;
        eventually("the committed records", async || reader.records_read().unwrap() > 500).await;
        assert_eq!(reader.records_read()?, 501);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn only_a_transaction_commits_for_a_live_group() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        oracle.create_topics(&[NewTopic::new("subscribed", 1, 1), NewTopic::new("seeded", 2, 1)])?;
        let (both, offsets) = ([at("seeded", 0), at("seeded", 1)], [(at("seeded", 1), 3)]);
        let idle = GroupId::from("seeded-idle");
        assert_eq!(client.committed(&idle, &both).await?, [None, None]);
        assert_eq!(client.commit_offsets(&idle, &offsets).await, Outcome::Applied);
        assert_eq!(oracle.committed_offsets(&idle, "seeded")?, BTreeMap::from([(1, 3)]));
        assert_eq!(client.committed(&idle, &both).await?, [None, Some(3)]);

        let mut producer = client.producer("seeding").await?;
        let mut protocols = vec!["classic"];
        protocols.extend((cluster.version() == KafkaVersion::V4_4).then_some("consumer"));
        for protocol in protocols {
            let group = GroupId::from(format!("seeded-{protocol}"));
            let _member = oracle.start_consumer(&group, &["subscribed"], &[("group.protocol", protocol)])?;
            assert!(client.group_rights(std::slice::from_ref(&group)).await[&group].contains(&Operation::Read));
            assert_eq!(verdicts(&[client.commit_offsets(&group, &offsets).await]), [Some(ErrorKind::GroupLive)]);
            producer.commit_group_offsets(&group, &offsets).await?;
            eventually("the commit", async || oracle.committed_offsets(&group, "seeded").unwrap().get(&1) == Some(&3))
                .await;
        }
        Ok(())
    })
    .await
}
