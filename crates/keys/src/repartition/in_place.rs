//! `repartition start --in-place`: a growth at a moment when no record is in flight, so that no key overtakes itself.

use std::time::{Duration, Instant};

use retopic_engine::observe::Details;
use retopic_kafka::OffsetKind;
use retopic_model::codes::repartition::{GROUP_BEHIND, REMAINS_UNSAFE, STILL_WRITING};
use retopic_model::{Finding, Group, GroupId, RepartitionReport, TopicSide, named};

use super::feed::{Reading, for_each_record};
use super::{Confirm, Error, Question, Result, Session, admin, fence, groups, topics, usage};

const POLL: Duration = Duration::from_millis(500);

pub struct InPlace {
    pub partitions: usize,
    /// How long the topic must take no write.
    pub quiet_for: Duration,
    /// Groups that need no order, and are not waited for.
    pub skip_groups: Vec<GroupId>,
}

pub async fn grow_in_place(session: &Session, wanted: &InPlace, confirm: Confirm<'_>) -> Result<RepartitionReport> {
    let snapshot = admin::observe(session, &[&session.source], Details::default()).await?;
    let topic = topics::side_of(admin::require_topic(&snapshot, &session.source)?);
    let name = &topic.name;
    if wanted.partitions < topic.partitions {
        return Err(usage(format!(
            "`{name}` has {} partitions, and only a copy with `--to` can have fewer",
            topic.partitions
        )));
    }
    let mut report = RepartitionReport { grown_to: Some(wanted.partitions), ..RepartitionReport::new(name) };
    let was_fenced = fence::is_set_for_growth(session).await?;
    let plan = admin::plan(session, &admin::growth(session, wanted.partitions, was_fenced)).await?;
    // A run that died after the growth has left its fence, or the groups' offsets in the journal.
    let grows = wanted.partitions > topic.partitions;
    if !grows && !was_fenced && plan.changes().all(|topic| topic.seeding().is_none()) {
        return Ok(report);
    }
    confirm(Question::Grow(&plan))?;
    let mut fence = fence::ForGrowth::default();
    let grown =
        if grows { drain_and_grow(session, &topic, wanted, &mut fence).await } else { grow(session, wanted).await };
    let lifted = fence.lift(session).await;
    report.findings = grown?;
    lifted?;
    let unsafe_still = "a moved key's old and new records lie in two partitions, so they come out of order for a new \
                        group or one that rewinds; and state that consumers keep per partition does not move with it";
    report.findings.push(Finding::warning(REMAINS_UNSAFE, unsafe_still).on(name));
    report.next_steps = vec![
        "Restart the producers before they write again. One that only resumes keeps the old count for up to 10 minutes."
            .into(),
        format!("Run `retopic verify {name}` once they have written."),
    ];
    Ok(report)
}

async fn drain_and_grow(
    session: &Session,
    topic: &TopicSide,
    wanted: &InPlace,
    fence: &mut fence::ForGrowth,
) -> Result<Vec<Finding>> {
    let name = &topic.name;
    // A fence makes producers fail, so it is set only once they are seen to have paused.
    let ends = session.stoppable(topics::require_quiet(session, topic, wanted.quiet_for)).await?;
    let mut findings = Vec::from_iter(fence.set(session).await?);
    tokio::select! {
        drained = wait_until_drained(session, topic, &ends, wanted, fence) => drained?,
        () = session.run.interrupt.cancelled() => return Err(retopic_engine::Error::Interrupted.into()),
    }
    fence.require_held(session).await?;
    topics::require_still(session, topic, &ends).await?;
    findings.extend(grow(session, wanted).await?);
    match topics::require_still(session, topic, &ends).await {
        Err(Error::Stopped(finding)) => {
            let finding = Finding::error(STILL_WRITING, format!("during the growth, {}", finding.message)).on(name);
            findings.push(finding.next(format!("Those records may be out of order. See `retopic verify {name}`.")));
        }
        result => result?,
    }
    Ok(findings)
}

/// Adds the partitions, and gives each group offset 0 on them.
async fn grow(session: &Session, wanted: &InPlace) -> Result<Vec<Finding>> {
    let growth = admin::growth(session, wanted.partitions, fence::is_set_for_growth(session).await?);
    let findings = admin::apply(session, &growth).await?.topics.into_iter().flat_map(|topic| topic.findings);
    Ok(findings.map(|finding| Finding { location: None, ..finding }).collect())
}

async fn wait_until_drained(
    session: &Session,
    topic: &TopicSide,
    ends: &[i64],
    wanted: &InPlace,
    fence: &fence::ForGrowth,
) -> Result<()> {
    let (started, mut told) = (Instant::now(), String::new());
    loop {
        let mut behind = Vec::new();
        for group in session.client.groups().await? {
            let matters = group.topics().contains(&topic.name) && !wanted.skip_groups.contains(&group.id);
            if matters && has_unread(session, topic, ends, &group).await? {
                behind.push(group.id);
            }
        }
        if behind.is_empty() {
            return Ok(());
        }
        let waiting = format!("waiting for {} to drain `{}`", named("group", &behind), topic.name);
        if started.elapsed() >= session.longest_wait() {
            let next =
                "Nothing was changed. Let them catch up, or leave out those that need no order with `--skip-group`.";
            return Err(Finding::error(GROUP_BEHIND, format!("gave up {waiting}")).on(&topic.name).next(next).into());
        }
        if told != waiting {
            session.note(&waiting);
            told = waiting;
        }
        tokio::time::sleep(POLL).await;
        fence.require_held(session).await?;
        topics::require_still(session, topic, ends).await?;
    }
}

/// Markers and aborted records use up offsets, so a drained group can still show lag.
async fn has_unread(session: &Session, topic: &TopicSide, ends: &[i64], group: &Group) -> Result<bool> {
    let starts = session.offsets(topic, OffsetKind::Earliest).await?;
    let reading = Reading { activity: "reading", topic: &topic.name, rate: session.options.throttle.rate() };
    let mut feed = reading.open(session, groups::unread(group, topic, &starts, ends)).await?;
    let mut found = false;
    while !found && let Some(chunk) = feed.next().await? {
        for_each_record(&chunk, &mut Vec::new(), |_| {
            found = true;
            Ok(())
        })?;
    }
    Ok(found)
}
