//! Settings and topics that were left behind or never meant.

use itertools::Itertools;
use retopic_model::codes::health::*;
use retopic_model::config::{
    FOLLOWER_THROTTLED_RATE, FOLLOWER_THROTTLED_REPLICAS, LEADER_THROTTLED_RATE, LEADER_THROTTLED_REPLICAS,
};
use retopic_model::{BrokerId, Finding, Missing, Overrides, Topic, TopicSpec, named};

use super::{AUTO_CREATE_TOPICS, Audit};

/// `managed` is sorted by name.
pub(super) fn check(audit: &mut Audit, managed: Option<&[TopicSpec]>) {
    audit.report_partitions(
        |partition, _| partition.reassignment.is_some(),
        |which| {
            Finding::info(MOVES_RUNNING, format!("being reassigned: {which}"))
                .next("`retopic status` shows their progress.")
        },
    );
    let mut partitions = audit.snapshot.topics.iter().flat_map(|topic| &topic.partitions);
    if audit.snapshot.gap(&Missing::Reassignments).is_none() && partitions.all(|it| it.reassignment.is_none()) {
        check_throttles(audit);
    }

    let creating = brokers_where(audit, |config| {
        value(config, AUTO_CREATE_TOPICS).is_some_and(|it| it.eq_ignore_ascii_case("true"))
    });
    audit.report(
        &creating,
        Finding::warning(AUTO_CREATE, format!("a client's typo creates a topic on {}", named("broker", &creating)))
            .next(format!("Set `{AUTO_CREATE_TOPICS}=false` and restart them.")),
    );

    if let Some(managed) = managed {
        let is_managed = |topic: &Topic| managed.binary_search_by(|spec| spec.name.cmp(&topic.name)).is_ok();
        let state_topic = &audit.options.state_topic;
        audit.report_topics(
            |topic| !is_managed(topic) && !topic.name.is_internal() && topic.name != *state_topic,
            |which| {
                Finding::warning(UNMANAGED, format!("not in the manifest: {which}"))
                    .next("`retopic export --topic NAME` prints an entry to add.")
            },
        );
    }
}

fn check_throttles(audit: &mut Audit) {
    // Kafka's default is the largest number, and a broker that hides a rate lists it only where it is set.
    let limits = |rate: &Option<String>| rate.as_deref().is_none_or(|rate| rate.parse() != Ok(i64::MAX));
    let has_rate = |config: &Overrides| {
        [LEADER_THROTTLED_RATE, FOLLOWER_THROTTLED_RATE].iter().any(|key| config.get(*key).is_some_and(limits))
    };
    let has_list = |topic: &&&Topic| {
        [LEADER_THROTTLED_REPLICAS, FOLLOWER_THROTTLED_REPLICAS]
            .iter()
            .any(|key| value(&topic.config, key).is_some_and(|it| !it.is_empty()))
    };
    let brokers = brokers_where(audit, has_rate);
    let topics = audit.topics.iter().filter(has_list).map(|topic| &topic.name).collect_vec();
    let places = [(brokers.len(), named("broker", &brokers)), (topics.len(), named("topic", &topics))];
    let places = places.into_iter().filter(|(number, _)| *number > 0).map(|(_, words)| words).join("; ");
    audit.report(
        brokers.iter().map(ToString::to_string).chain(topics.iter().map(ToString::to_string)),
        Finding::warning(LEFTOVER_THROTTLE, format!("nothing is moving, yet a throttle would slow any catch-up: {places}")).next(
            "If `retopic status` lists it, `retopic cancel` lifts it. Otherwise delete the `*.replication.throttled.*` configs.",
        ),
    );
}

fn value<'a>(config: &'a Overrides, key: &str) -> Option<&'a str> {
    config.get(key)?.as_deref()
}

fn brokers_where(audit: &Audit, holds: impl Fn(&Overrides) -> bool) -> Vec<BrokerId> {
    let configs = audit.facts.broker_configs.iter();
    configs.filter(|(_, config)| config.as_ref().is_ok_and(&holds)).map(|(id, _)| *id).collect()
}
