//! Decides whether a copy can begin, and says what it will cost. It writes nothing.

use itertools::Itertools;
use retopic_engine::observe::Details;
use retopic_kafka::ErrorKind;
use retopic_model::codes::plan::UNVERIFIED;
use retopic_model::codes::repartition::{SOURCE_PINNED, TARGET_EXISTS, TARGET_TOO_BIG, TARGET_UNGUARDED};
use retopic_model::{
    Finding, Partition, Partitioner, Placing, RepartitionPhase, RepartitionPlan, ResourceType, Size, Snapshot, Step,
    Topic, TopicName, TopicSide,
};

use super::job::Job;
use super::order::MAX_GENERATIONS;
use super::start::Start;
use super::{MAX_PARTITIONS, Result, Session, admin, feed, fence, nonzero, pins, time_limit, topics, usage};
use crate::extent;

/// A hash shows in far less than `impact` needs for its shares, and the scan checks every record anyway.
const SAMPLE: Size = Size(16 << 20);

pub(super) struct Preview {
    pub plan: RepartitionPlan,
    pub job: Job,
    pub snapshot: Snapshot,
}

pub(super) async fn preview(session: &Session, wanted: &Start) -> Result<Preview> {
    let target = TopicSide { name: wanted.target.clone(), partitions: wanted.partitions };
    let details = Details { storage: true, groups: true, acls: true, ..Details::default() };
    let snapshot = admin::observe(session, &[&session.source, &target.name], details).await?;
    let source = admin::require_topic(&snapshot, &session.source)?;
    require_sensible(session, source, wanted)?;
    if snapshot.topic(&target.name).is_some() {
        return Err(target_exists(&target.name).into());
    }
    fence::require_no_target(session).await?;

    let (source_pins, target_pins) =
        (pins::for_source(&snapshot, source), pins::for_target(&snapshot, source, target.partitions));
    let (shape, config) =
        ((target.partitions, source.factors().1), pins::target_config(&source.config, &source_pins, &target_pins));
    let creation = admin::plan(session, &admin::creation(session, &target.name, shape, config)).await?;
    let assignment = creation.changes().flat_map(|topic| &topic.steps).find_map(|step| match step {
        Step::Create { assignment, .. } => Some(assignment.iter().cloned()),
        _ => None,
    });
    let layout = assignment.into_iter().flatten().enumerate();
    let layout =
        layout.map(|(index, replicas)| Partition::in_sync(extent::partition_at(index), replicas)).collect_vec();

    let mut findings: Vec<_> = creation.topics.into_iter().flat_map(|topic| topic.findings).collect();
    findings.extend(check_disks(session, &snapshot, source.size(), &layout)?);
    if !source_pins.is_empty() {
        let message = "it deletes and compacts nothing until cutover or abort, so its disks fill with all new records";
        findings.push(Finding::warning(SOURCE_PINNED, message).on(&source.name));
    }
    if let Some(access) = snapshot.access.as_ref().filter(|access| access.open_without_acls) {
        let is_guarded = |name: &TopicName| access.acls.iter().any(|acl| acl.covers(ResourceType::Topic, name));
        let message = "it gets the source's ACLs at cutover, and until then the cluster may let everyone read it";
        let finding = Finding::warning(TARGET_UNGUARDED, message).on(&target.name);
        findings.extend((is_guarded(&source.name) && !is_guarded(&target.name)).then_some(finding));
    }

    let partitioner = partitioner(session, source, wanted.partitioner).await?;
    let recorded = retopic_engine::growths(&session.client, &session.run.state, source).await?;
    let grown_from = recorded.iter().map(|growth| growth.from).chain(wanted.grown_from.iter().copied());
    let grown_from = grown_from.filter(|&count| count < source.partitions.len()).sorted().dedup();
    let grown_from = grown_from.tail(MAX_GENERATIONS - 1).map(nonzero).collect_vec();
    let rate = session.rate(source, &layout);
    let readers = |groups: &Vec<retopic_model::Group>| {
        groups.iter().filter(|group| group.topics().contains(&source.name)).map(|group| group.id.clone()).collect()
    };
    let plan = RepartitionPlan {
        cluster_id: snapshot.cluster_id.clone(),
        source: topics::side_of(source),
        target: target.clone(),
        replication_factor: shape.1,
        partitioner,
        bytes_to_copy: source.size(),
        disk_bytes: source.size().map(|size| size.times(shape.1)),
        rate,
        estimated_seconds: time_limit::estimate(source.size(), rate, grown_from.len()).map(|time| time.as_secs()),
        groups: snapshot.groups.as_ref().map(readers),
        findings,
    };
    let job = Job {
        id: fastrand::u64(..),
        phase: RepartitionPhase::Preparing,
        aborting: false,
        source: plan.source.clone(),
        source_id: source.id.clone(),
        target,
        target_id: None,
        partitioner,
        shards: wanted.shard.count,
        grown_from,
        accepts_unknown_order: session.accepts_unknown_order(),
        source_pins,
        target_pins,
        order: None,
        fence: None,
        seam: None,
        moved_groups: Default::default(),
    };
    Ok(Preview { plan, job, snapshot })
}

pub(super) fn target_exists(target: &TopicName) -> Finding {
    let finding = Finding::error(TARGET_EXISTS, format!("`{target}` exists already, and a copy needs a new topic"));
    finding.on(target).next("Choose another name, or delete that topic if nobody needs it, as after an abort.")
}

fn require_sensible(session: &Session, source: &Topic, wanted: &Start) -> Result<()> {
    let (name, partitions) = (&source.name, source.partitions.len());
    let mistake = if name.is_internal() || *name == session.options.state_topic {
        format!("`{name}` is an internal topic, and cannot be repartitioned")
    } else if *name == wanted.target {
        "`--to` needs another name, since Kafka cannot rename a topic; `--in-place` grows one under its own".into()
    } else if partitions.max(wanted.partitions) > MAX_PARTITIONS {
        format!("a repartition takes topics of at most {MAX_PARTITIONS} partitions")
    } else if wanted.shard.count > partitions {
        format!("shards share out partitions, and `{name}` has only {partitions}")
    } else if wanted.grown_from.iter().any(|count| !(1..partitions).contains(count)) {
        format!("`--grown-from` takes counts below the {partitions} partitions that `{name}` has now")
    } else {
        return Ok(());
    };
    Err(usage(mistake))
}

/// Named or detected, and never guessed.
pub(super) async fn partitioner(session: &Session, source: &Topic, named: Option<Partitioner>) -> Result<Partitioner> {
    if let Some(named) = named.or(session.settings.partitioner) {
        return Ok(named);
    }
    let detection = match crate::detect(&session.client, source, SAMPLE).await {
        Err(error) if error.kind == ErrorKind::Corrupt => return Err(feed::unreadable(error)),
        detection => detection?,
    };
    match detection.partitioner {
        Placing::Hash(partitioner) => Ok(partitioner),
        _ => Err(usage(format!(
            "the records of `{}` do not show one partitioner: {}. Name the one that its producers use with \
             `--partitioner`; Java's is murmur2, and librdkafka's crc32",
            source.name, detection.evidence
        ))),
    }
}

/// Takes the records to spread evenly over the target's partitions.
fn check_disks(
    session: &Session,
    snapshot: &Snapshot,
    size: Option<Size>,
    layout: &[Partition],
) -> Result<Option<Finding>> {
    let unchecked = Finding::warning(UNVERIFIED, "the brokers do not report sizes or disks, so space was not checked");
    let percent = session.options.limits.max_disk_percent;
    for (&id, replicas) in layout.iter().flat_map(|partition| &partition.replicas).counts().into_iter().sorted() {
        let room = snapshot.broker(id).and_then(|broker| broker.headroom(percent));
        let Some((size, room)) = size.zip(room) else { return Ok(Some(unchecked)) };
        let each = Size(size.0.div_ceil(layout.len() as u64));
        if each > room.in_one_dir || each.times(replicas) > room.in_all {
            let message = format!(
                "broker {id} would take {}, and has room for {} below {percent}% of its disks",
                each.times(replicas),
                room.in_all
            );
            let next = "Free some space, leave the broker out with `--exclude-brokers`, or raise `--max-disk-percent`.";
            return Err(Finding::error(TARGET_TOO_BIG, message).next(next).into());
        }
    }
    Ok(None)
}
