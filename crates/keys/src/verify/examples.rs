//! Turns sightings into the examples of a report. A scan keeps no key, so a key's text is fetched again.

use std::collections::HashMap;

use retopic_engine::Result;
use retopic_kafka::{Client, ReadLimits, ReadRange, Until};
use retopic_model::{KeyLabel, PartitionId, Regression, SplitKey, TopicName, TopicPartition, VersionAt};

use super::order::Order;
use super::spill::Sighting;
use crate::hash::fingerprint;
use crate::label::{self, KeyText};

pub(super) async fn of(
    client: &Client,
    topic: &TopicName,
    order: &Order,
    key_text: KeyText,
) -> Result<(Vec<SplitKey>, Vec<Regression>)> {
    let wanted =
        order.split_examples.iter().map(|firsts| &firsts[0]).chain(order.regressions.iter().map(|pair| &pair.1));
    let texts = match key_text {
        KeyText::Shown => texts(client, topic, wanted).await?,
        KeyText::Hidden => HashMap::new(),
    };
    let label =
        |it: &Sighting| KeyLabel { place: label::place(partition(it), it.offset), text: texts.get(&it.key).cloned() };
    let version = |it: &Sighting| VersionAt {
        partition: partition(it),
        offset: it.offset,
        version: (key_text == KeyText::Shown).then_some(it.version),
    };
    let split = order.split_examples.iter();
    let split =
        split.map(|firsts| SplitKey { key: label(&firsts[0]), partitions: firsts.iter().map(partition).collect() });
    let regressions = order.regressions.iter().map(|(earlier, later)| Regression {
        key: label(later),
        crosses_partitions: earlier.partition != later.partition,
        earlier: version(earlier),
        later: version(later),
    });
    Ok((split.collect(), regressions.collect()))
}

fn partition(sighting: &Sighting) -> PartitionId {
    PartitionId(sighting.partition.cast_signed())
}

/// By fingerprint.
async fn texts(
    client: &Client,
    topic: &TopicName,
    wanted: impl Iterator<Item = &Sighting>,
) -> Result<HashMap<u64, String>> {
    let ranges = wanted.map(|it| ReadRange {
        partition: TopicPartition::new(topic, partition(it)),
        from: it.offset,
        until: Until::OffsetOrBytes(it.offset + 1, 1),
    });
    let mut reader = client.read_retained(&ranges.collect::<Vec<_>>(), ReadLimits::default()).await?;
    let (mut texts, mut scratch) = (HashMap::new(), Vec::new());
    while let Some(chunk) = reader.next().await? {
        chunk.for_each_record(&mut scratch, |record| {
            texts.extend(record.key.and_then(|key| Some((fingerprint(key), KeyText::Shown.of(key)?))));
            Result::Ok(())
        })?;
    }
    Ok(texts)
}
