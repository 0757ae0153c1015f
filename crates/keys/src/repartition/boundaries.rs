//! Finds where generations end in each partition, where the scan left a doubt.
//!
//! From 2 to 4 to 6 partitions, some keys leave a partition and come back, and their hash fits both visits. The scan
//! puts the return after the last key that left for good, which can be too early or too late. The journal knows.

use retopic_kafka::ErrorKind;
use retopic_model::{Growth, TopicSide};

use super::order::{Extent, Order};
use super::{Result, Session, topics};

/// Without a topic id, the journal's offsets could be those of an earlier topic of the same name.
pub(super) async fn recorded(session: &Session, source: &TopicSide) -> Result<Vec<Growth>> {
    let topic = topics::describe(session, &source.name).await?;
    let Some(topic) = topic.filter(|topic| topic.id.is_some()) else { return Ok(Vec::new()) };
    match retopic_engine::growths(&session.client, &session.run.state, &topic).await {
        // A comparison needs no right to the state topic.
        Err(retopic_engine::Error::Kafka(error)) if error.kind == ErrorKind::Denied => Ok(Vec::new()),
        growths => Ok(growths?),
    }
}

/// A record from before a growth is not from a later generation. One from after it can be from the generation that
/// it ended, while a producer's metadata is stale, but not from an earlier one.
pub(super) fn with_growths(mut order: Order, growths: &[Growth]) -> Order {
    for growth in growths {
        let generation = order.grown_from().iter().position(|&count| count as usize == growth.from);
        let Some((generation, ends)) = generation.zip(growth.end_offsets.as_ref()) else { continue };
        for (extent, &end) in order.partitions.iter_mut().zip(ends) {
            let end = end.clamp(extent.offsets.start, extent.offsets.end);
            extent.through[generation..].iter_mut().for_each(|through| *through = end.max(*through));
            if generation > 0 {
                mark(extent, generation, end);
            }
        }
    }
    order
}

fn mark(extent: &mut Extent, generation: usize, offset: i64) {
    let offset = *extent.none_older_from.entry(generation).or_insert(offset);
    extent.last_pass_from = extent.last_pass_from.min(offset);
}
