//! Appending and reading, on every version.

use retopic_kafka::{ErrorKind, OffsetKind};
use retopic_testkit::{NewTopic, Records, Result};

use crate::admin::new_topic;
use crate::matrix::on_every_version;
use crate::{at, verdicts};

#[tokio::test]
async fn what_is_appended_to_a_new_topic_reads_back_in_order() -> Result<()> {
    on_every_version(async |cluster, client| {
        let journal = at("journal", 0);
        assert_eq!(client.read_to_end(&journal, 0).await.unwrap_err().kind, ErrorKind::UnknownTopic);
        assert_eq!(verdicts(&client.create_topics(&[new_topic("journal", 1, 2)]).await), [None]);
        // Three megabytes need several batches.
        let value = |n: u8| (!n.is_multiple_of(7)).then(|| vec![n; 35_000]);
        let written: Vec<_> = (0..100).map(|n| (format!("key-{n}"), value(n))).collect();
        assert_eq!(client.append(&journal, &written).await?, 100);
        assert_eq!(cluster.oracle().end_offsets("journal")?, [100]);

        for from in [0, 41, 100] {
            let (read, next) = client.dedicated().read_to_end(&journal, from).await?;
            assert_eq!(next, 100);
            assert!(read.iter().map(|record| record.offset).eq(from..100));
            for (record, (key, value)) in read.iter().zip(&written[from as usize..]) {
                assert_eq!((record.key.as_deref(), record.value.as_deref()), (Some(key.as_bytes()), value.as_deref()));
            }
        }
        assert_eq!(client.read_to_end(&journal, 101).await.unwrap_err().kind, ErrorKind::Invalid);
        let oversized = client.append(&journal, &[("big".into(), Some(vec![0; 2 << 20]))]).await.unwrap_err();
        assert!(oversized.message.contains("MESSAGE_TOO_LARGE"), "{oversized}");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn batches_that_the_broker_compressed_and_stamped_read_back() -> Result<()> {
    on_every_version(async |cluster, client| {
        let codecs = ["gzip", "snappy", "lz4", "zstd"];
        let topic = |codec: &str| {
            NewTopic::new(codec, 1, 1)
                .config("compression.type", codec)
                .config("message.timestamp.type", "LogAppendTime")
        };
        cluster.oracle().create_topics(&codecs.map(topic))?;
        let written: Vec<_> = (0..5000).map(|n| (n.to_string(), Some(format!("{n:0100}").into_bytes()))).collect();
        for codec in codecs {
            client.append(&at(codec, 0), &written).await?;
            let (read, _) = client.read_to_end(&at(codec, 0), 0).await?;
            assert!(read.iter().map(|r| r.value.as_deref()).eq(written.iter().map(|(_, value)| value.as_deref())));
            let sizes = cluster.oracle().replica_sizes()?;
            assert!(sizes.iter().any(|size| size.topic == codec && size.bytes < 200_000), "{codec} did not compress");
        }
        Ok(())
    })
    .await
}

#[tokio::test]
async fn offsets_come_from_each_leader_in_the_order_asked() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        oracle.create_topics(&[NewTopic::assigned("counted", &[[1], [2]])])?;
        oracle.produce("counted", Records::count(10))?;
        oracle.produce("counted", Records::count(1).in_partition(1))?;
        let asked = [at("counted", 1), at("counted", 2), at("counted", 0), at("absent", 0), at("counted", 1)];
        let unknown = Err(ErrorKind::UnknownTopic);
        for (kind, [first, second]) in
            [(OffsetKind::Earliest, [0, 0]), (OffsetKind::Latest, [5, 6]), (OffsetKind::LastStable, [5, 6])]
        {
            let offsets: Vec<_> =
                client.offsets(&asked, kind).await.into_iter().map(|r| r.map_err(|e| e.kind)).collect();
            assert_eq!(offsets, [Ok(second), unknown, Ok(first), unknown, Ok(second)]);
        }
        let (read, next) = client.read_to_end(&at("counted", 1), 0).await?;
        assert_eq!((read.len(), next), (6, 6));
        assert!(read.iter().all(|record| record.value.as_ref().is_some_and(|value| value.len() == 100)));
        Ok(())
    })
    .await
}
