//! Reading committed records in bulk, on every version.

use std::time::Duration;

use retopic_kafka::batch::Codec;
use retopic_kafka::{BulkReader, Error, ErrorKind, OffsetKind, ReadLimits, ReadRange, Until};
use retopic_testkit::{NewTopic, Result};

use crate::matrix::{newest, on_every_version};
use crate::transactions::batch;
use crate::{at, connect};

fn range(topic: &str, partition: i32, end: i64) -> ReadRange {
    ReadRange { partition: at(topic, partition), from: 0, until: Until::Offset(end) }
}

async fn count(reader: &mut BulkReader, by_range: &mut [usize]) -> Result<(), Error> {
    while let Some(chunk) = reader.next().await? {
        chunk.for_each_record(&mut Vec::new(), |_| {
            by_range[chunk.range] += 1;
            Ok::<_, Error>(())
        })?;
    }
    Ok(())
}

#[tokio::test]
async fn aborted_records_are_left_out_and_an_open_transaction_is_waited_for() -> Result<()> {
    on_every_version(async |cluster, client| {
        const PARTITIONS: i32 = 6;
        cluster.oracle().create_topics(&[NewTopic::new("bulk", PARTITIONS as usize, 1)])?;
        // Partition n gets n + 1 times as many, so that an offset given to the wrong batch shows.
        let wave = |records: usize, codec| {
            let batches =
                (0..PARTITIONS).zip(1..).map(|(id, times)| Ok((at("bulk", id), batch(records * times, codec)?)));
            batches.collect::<Result<Vec<_>>>()
        };
        let mut producer = client.producer("bulk").await?;
        producer.send(wave(10, Codec::Lz4)?).await?;
        assert_eq!(producer.send(wave(10, Codec::Zstd)?).await?, [10, 20, 30, 40, 50, 60]);
        producer.commit().await?;
        producer.send(wave(100, Codec::Gzip)?).await?;
        producer.init().await?;
        producer.send(wave(1, Codec::None)?).await?;

        let partitions = Vec::from_iter((0..PARTITIONS).map(|id| at("bulk", id)));
        let ends = client.offsets(&partitions, OffsetKind::Latest).await;
        let ranges = (0..).zip(ends).map(|(id, end)| Ok(range("bulk", id, end?))).collect::<Result<Vec<_>>>()?;
        let (mut reader, mut read) = (client.read_committed(&ranges, ReadLimits::default()).await?, [0; 6]);
        assert!(tokio::time::timeout(Duration::from_secs(1), count(&mut reader, &mut read)).await.is_err());
        producer.commit().await?;
        count(&mut reader, &mut read).await?;
        assert_eq!(read, [21, 42, 63, 84, 105, 126]);
        assert_eq!(cluster.oracle().scan_keys("bulk", None, None)?.records, 21 * 21);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn a_transaction_that_stays_open_ends_the_read_with_its_place() -> Result<()> {
    newest().oracle().create_topics(&[NewTopic::new("held-up", 1, 1)])?;
    let client = connect(&newest().bootstrap(), &[]).await?;
    client.producer("holding-up").await?.send(vec![(at("held-up", 0), batch(3, Codec::None)?)]).await?;
    let mut reader = client.read_committed(&[range("held-up", 0, 3)], ReadLimits::default()).await?;
    let error = count(&mut reader, &mut [0]).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable);
    assert!(error.message.starts_with("partition held-up-0: a transaction is still open at offset 0"), "{error}");
    Ok(())
}
