//! Checks on the two topics that several steps make.

use std::time::Duration;

use futures::future::OptionFuture;
use retopic_kafka::{ErrorKind, OffsetKind, TopicConfig};
use retopic_model::codes::repartition::{LATE_WRITES, RECORDS_GONE, STILL_WRITING, TOPIC_CHANGED};
use retopic_model::{Finding, Topic, TopicId, TopicName, TopicSide};

use super::feed::{Reading, for_each_record, index_of};
use super::job::Job;
use super::{Result, Session, pins};

/// Ample for a broker to hear of a topic that another already knows.
const METADATA_LAG: Duration = Duration::from_secs(1);

pub(super) async fn describe(session: &Session, name: &TopicName) -> Result<Option<Topic>> {
    let mut metadata = session.client.metadata(Some(std::slice::from_ref(name))).await?;
    match metadata.errors.pop() {
        Some((_, error)) if error.kind != ErrorKind::UnknownTopic => Err(error.into()),
        _ => Ok(metadata.topics.pop()),
    }
}

pub(super) fn side_of(topic: &Topic) -> TopicSide {
    TopicSide { name: topic.name.clone(), partitions: topic.partitions.len() }
}

/// The topic, unless it is gone or another has taken its name.
pub(super) async fn find(session: &Session, side: &TopicSide, id: Option<&TopicId>) -> Result<Option<Topic>> {
    Ok(describe(session, &side.name).await?.filter(|topic| id.is_none() || topic.id.as_ref() == id))
}

pub(super) async fn require_same(session: &Session, side: &TopicSide, id: Option<&TopicId>) -> Result<Topic> {
    let mut found = find(session, side, id).await?;
    if found.is_none() {
        tokio::time::sleep(METADATA_LAG).await;
        found = find(session, side, id).await?;
    }
    let change = match found {
        Some(topic) if topic.partitions.len() == side.partitions => return Ok(topic),
        Some(topic) => format!("has {} partitions, and had {}", topic.partitions.len(), side.partitions),
        None => "was deleted, or deleted and created again".into(),
    };
    let next = format!("Run `retopic repartition abort {}`, and start anew.", session.source);
    Err(Finding::error(TOPIC_CHANGED, format!("`{}` {change}", side.name)).on(&side.name).next(next).into())
}

/// The source and the target. Every commit waits for this, so no record that compaction may have overtaken counts.
pub(super) async fn require_unchanged(session: &Session, job: &Job) -> Result<[Topic; 2]> {
    let source = require_same(session, &job.source, job.source_id.as_ref());
    let target = require_same(session, &job.target, job.target_id.as_ref());
    let pinned = OptionFuture::from(job.seam.is_none().then(|| require_pinned(session, job)));
    let (source, target, pinned) = futures::join!(source, target, pinned);
    let topics = [source?, target?];
    pinned.transpose().map(|_| topics)
}

/// Gives the target's config.
async fn require_pinned(session: &Session, job: &Job) -> Result<TopicConfig> {
    let wanted = [&job.source, &job.target].map(|side| (side.name.clone(), None));
    let mut configs = session.client.topic_configs(&wanted).await;
    let (target, source) = (configs.swap_remove(1)?, configs.swap_remove(0)?);
    pins::require_held(job, &source, &target.overrides).map(|()| target)
}

/// What was verified is not read again, so whatever could remove it has to show here. Gives the target's config.
pub(super) async fn require_kept_whole(session: &Session, job: &Job) -> Result<TopicConfig> {
    let target = require_pinned(session, job).await?;
    let (name, starts) = (&job.target.name, session.offsets(&job.target, OffsetKind::Earliest).await?);
    let Some(index) = starts.iter().position(|&start| start > 0) else { return Ok(target) };
    let message = format!("the records of {name}-{index} before offset {} were deleted", starts[index]);
    Err(Finding::error(RECORDS_GONE, message).on(name).next("Abort, and start anew.").into())
}

/// The end offsets of a topic that took no write for a while. That is evidence, and no proof.
pub(super) async fn require_quiet(session: &Session, topic: &TopicSide, quiet_for: Duration) -> Result<Vec<i64>> {
    let ends = session.offsets(topic, OffsetKind::Latest).await?;
    tokio::time::sleep(quiet_for).await;
    require_still(session, topic, &ends).await.map(|()| ends)
}

pub(super) async fn require_still(session: &Session, topic: &TopicSide, ends: &[i64]) -> Result<()> {
    let (stable, latest) =
        futures::try_join!(session.offsets(topic, OffsetKind::LastStable), session.offsets(topic, OffsetKind::Latest))?;
    let Some(index) = (0..ends.len()).find(|&index| latest[index] != ends[index] || stable[index] != ends[index])
    else {
        return Ok(());
    };
    let what = if latest[index] == ends[index] {
        format!("has a transaction open from offset {}", stable[index])
    } else {
        format!("went from offset {} to {}", ends[index], latest[index])
    };
    let finding = Finding::error(STILL_WRITING, format!("{}-{index} {what}", topic.name)).on(&topic.name);
    Err(finding.next("Stop every producer, let its transactions end, and run this again.").into())
}

/// Tells of the first record that the source took after these ends.
pub(super) async fn late_writes(session: &Session, job: &Job, ends: &[i64]) -> Result<Option<Finding>> {
    let source = &job.source;
    let (starts, latest) = futures::try_join!(
        session.offsets(source, OffsetKind::Earliest),
        session.offsets(source, OffsetKind::LastStable)
    )?;
    let mut first = (0..ends.len()).find(|&index| starts[index] > ends[index]).map(|index| (index, ends[index]));
    let ranges = (0..ends.len()).map(|index| (index, ends[index].max(starts[index])..latest[index]));
    let mut feed = Reading { activity: "reading", topic: &source.name, rate: None }.open(session, ranges).await?;
    while first.is_none()
        && let Some(chunk) = feed.next().await?
    {
        for_each_record(&chunk, &mut Vec::new(), |record| {
            first.get_or_insert((index_of(&chunk), record.offset));
            Ok(())
        })?;
    }
    Ok(first.map(|(index, offset)| {
        let message = format!("{}-{index} took records after the cutover, from offset {offset} on", source.name);
        let next = format!(
            "Move that producer to `{}`, and send its late records again there. They are not copied, since they \
             could land behind newer records of their keys.",
            job.target.name
        );
        Finding::error(LATE_WRITES, message).on(&source.name).next(next)
    }))
}
