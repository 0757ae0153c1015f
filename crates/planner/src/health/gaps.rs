//! What could not be read, so that silence about it is never taken for health.

use itertools::Itertools;
use retopic_model::codes::health::NOT_CHECKED;
use retopic_model::{Finding, Missing, named};

use super::{AUTO_CREATE_TOPICS, Audit, groups};

const NOT_IN_SNAPSHOT: &str = "a snapshot does not hold this";

pub(super) fn check(audit: &mut Audit) {
    let (snapshot, facts) = (audit.snapshot, audit.facts);
    let reason = |missing: Missing| snapshot.gap(&missing).map(|gap| gap.reason.as_str());
    // A broker that is down or unreachable has a finding of its own.
    let live = || snapshot.brokers.iter().filter(|broker| broker.live && !facts.unreachable.contains_key(&broker.id));
    let cluster = |reason| vec![(snapshot.cluster_id.to_string(), reason)];

    let hidden = snapshot.gaps.iter().filter_map(|gap| match &gap.missing {
        Missing::Topic(name) if audit.options.selection.includes(name) => Some((name.to_string(), gap.reason.as_str())),
        _ => None,
    });
    let configs = audit.topics.iter().filter_map(|topic| {
        let own = reason(Missing::TopicConfig(topic.name.clone()));
        let inherited = || reason(Missing::TopicDefaults).filter(|_| audit.min_isr(topic).is_none());
        Some((topic.name.to_string(), own.or_else(inherited)?))
    });
    let disks = live()
        .filter(|broker| broker.log_dirs.is_empty() || broker.log_dirs.iter().any(|dir| dir.headroom(100).is_none()));
    let disks = disks
        .map(|broker| (broker.id.to_string(), reason(Missing::LogDirs(broker.id)).unwrap_or("no space is reported")));
    let sizes = audit.topics.iter().filter(|topic| topic.size().is_none());
    let sizes = sizes.map(|topic| (topic.name.to_string(), "no broker reported the size of some partitions"));
    let broker_configs =
        live().filter_map(|broker| Some((broker.id.to_string(), failure(facts.broker_configs.get(&broker.id))?)));
    let hiding = facts.broker_configs.iter().filter(|(_, config)| {
        config.as_ref().is_ok_and(|config| config.get(AUTO_CREATE_TOPICS).is_none_or(Option::is_none))
    });
    let hiding = hiding.map(|(id, _)| (id.to_string(), "the setting is not shown"));
    let lags = groups::selected(audit).into_iter().flatten().filter_map(|group| {
        let reason = groups::commits(audit, group).find_map(|commit| failure(facts.end_offsets.get(&commit.at)))?;
        Some((group.id.to_string(), reason))
    });
    let groups = snapshot.groups.is_none().then(|| reason(Missing::Groups).unwrap_or("the snapshot has none"));

    let moves = reason(Missing::Reassignments).map(cluster).unwrap_or_default();
    let unknowns = [
        ("the state", "topic", hidden.collect_vec(), "Describe on the topics"),
        ("the minimum ISR", "topic", configs.collect(), "DescribeConfigs on the topics"),
        ("the disk space", "broker", disks.collect(), "Kafka 3.3 or later and Describe on the cluster"),
        ("the bytes", "topic", sizes.collect(), "a live replica of each partition and Describe on the cluster"),
        ("the throttles and auto-creation", "broker", broker_configs.collect(), "DescribeConfigs on the cluster"),
        ("the auto-creation", "broker", hiding.collect(), "brokers that show their settings"),
        ("the moves and leftover throttles", "cluster", moves, "Describe on the cluster"),
        (
            "the consumer groups",
            "cluster",
            groups.map(cluster).unwrap_or_default(),
            "Describe on the cluster, once every group's coordinator is up",
        ),
        ("the lag", "group", lags.collect(), "a leader for each partition and Describe on the topics"),
    ];
    for (what, noun, affected, needs) in unknowns {
        let Some((_, reason)) = affected.first() else { continue };
        let names = || affected.iter().map(|(name, _)| name);
        let message = format!("could not check {what} of {}: {reason}", named(noun, names()));
        let next = format!("Audit the live cluster with {needs}.");
        audit.report(names(), Finding::warning(NOT_CHECKED, message).next(next));
    }
}

fn failure<T>(read: Option<&Result<T, String>>) -> Option<&str> {
    read.map_or(Some(NOT_IN_SNAPSHOT), |result| result.as_ref().err().map(String::as_str))
}
