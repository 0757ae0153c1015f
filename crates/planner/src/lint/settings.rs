//! Rules for a topic's shape, configs and description.

use itertools::Itertools;
use retopic_model::codes::lint;
use retopic_model::config::{
    self, CLEANUP_POLICY, MAX_MESSAGE_BYTES, MIN_ISR, RETENTION_BYTES, RETENTION_MS, UNCLEAN_ELECTION, readable_bytes,
    readable_millis,
};
use retopic_model::{
    Bounds, Code, Finding, Presence, Preset, Required, RequiredField, Settings, Severity, Size, count,
};

use super::rules::Rules;
use super::subject::{Basis, Fact, Subject};
use crate::sizing;

/// Whether acknowledged records survive a broker, and writes a restart.
pub(super) fn durability(rules: &Rules, subject: &Subject) -> Vec<Finding> {
    let policy = &rules.policy;
    let (factor, min_isr) = (subject.factor(), subject.number(MIN_ISR));
    let mut findings = Vec::new();
    for (code, field, fact, bounds) in [
        (lint::REPLICATION_FACTOR, "replicationFactor", factor, policy.replication_factor),
        (lint::MIN_ISR, MIN_ISR, min_isr, policy.min_insync_replicas),
    ] {
        match (fact, bounds.min, subject.basis) {
            (Some(fact), ..) => findings.extend(outside(code, field, fact, bounds, |number| number.to_string())),
            (None, Some(min @ 2..), Basis::Entry) => findings.push(
                Finding::error(code, format!("`{field}` is not stated, and the policy asks for at least {min}"))
                    .next("state it on the topic or in `defaults`"),
            ),
            (None, ..) => {}
        }
    }
    if let Some(factor) = factor {
        // No broker has a lower value than 1.
        let min_isr = min_isr.unwrap_or(Fact { value: 1, ..factor });
        let is_local_single = policy.preset == Some(Preset::Local) && (factor.value, min_isr.value) == (1, 1);
        if min_isr.value >= factor.value && !is_local_single {
            let message = format!(
                "`{MIN_ISR}` {} is not below the factor {}, so writes stop while one broker is down",
                min_isr.value, factor.value
            );
            let next = format!("raise `replicationFactor` to {}", min_isr.value.saturating_add(1));
            findings.push(min_isr.place(Finding::error(lint::MIN_ISR_HEADROOM, message).next(next)));
        }
    }
    if let Some(unclean) = subject.config(UNCLEAN_ELECTION).filter(|fact| config::boolean(fact.value) == Ok(true)) {
        let message = "a replica that is out of sync may become leader, which loses acknowledged records";
        let finding = Finding::error(lint::UNCLEAN_ELECTION, message).next(format!("set `{UNCLEAN_ELECTION}: false`"));
        findings.push(unclean.place(finding));
    }
    findings
}

/// Whether the topic is described, within bounds and fit for its load.
pub(super) fn design(rules: &Rules, subject: &Subject) -> Vec<Finding> {
    let policy = &rules.policy;
    let settings = &subject.spec.settings;
    let mut findings = Vec::new();
    let missing = policy.require.iter().flatten().filter(|required| !states(settings, required)).collect_vec();
    if !missing.is_empty() && !matches!(subject.basis, Basis::Pattern) {
        let message = format!("the policy requires `{}`", missing.iter().join("`, `"));
        findings
            .push(Finding::error(lint::MISSING_FIELD, message).next("state it on the topic, a `match` or `defaults`"));
    }
    if let Some(partitions) = subject.partitions() {
        findings.extend(partition_bounds(policy.partitions, subject, partitions));
        findings.extend(idle_consumers(settings, partitions.value));
    }
    // Compaction alone never looks at `retention.ms`.
    let deletes = subject.config(CLEANUP_POLICY).is_none_or(|policy| policy.value.contains("delete"));
    let retention = subject.number(RETENTION_MS).filter(|_| deletes);
    if let Some(retention) = retention {
        let retention = Fact { value: if retention.value < 0 { i64::MAX } else { retention.value }, ..retention };
        let show = |millis| if millis == i64::MAX { "unlimited".into() } else { readable_millis(millis) };
        findings.extend(outside(lint::RETENTION_BOUNDS, RETENTION_MS, retention, policy.retention, show));
    }
    if let Some(limit) = subject.number(MAX_MESSAGE_BYTES) {
        findings.extend(outside(
            lint::MESSAGE_SIZE_BOUNDS,
            MAX_MESSAGE_BYTES,
            limit,
            policy.message_size,
            readable_bytes,
        ));
    }
    if settings.sensitive == Some(true) && settings.external_access == Some(true) {
        let finding = Finding::error(lint::SENSITIVE_EXTERNAL, "the topic is `sensitive` and has `externalAccess`");
        findings.push(finding.next("give outside clients a second topic, without the sensitive fields"));
    }
    findings.extend(workload(subject, retention.map(|fact| fact.value)));
    findings
}

fn outside(code: Code, field: &str, fact: Fact<i64>, bounds: Bounds, show: impl Fn(i64) -> String) -> Option<Finding> {
    let (side, bound) = match (bounds.min, bounds.max) {
        (Some(min), _) if fact.value < min => ("least", show(min)),
        (_, Some(max)) if fact.value > max => ("most", show(max)),
        _ => return None,
    };
    let message = format!("`{field}` is {}, and the policy asks for at {side} {bound}", show(fact.value));
    Some(fact.place(Finding::error(code, message).next(format!("set `{field}: {bound}`"))))
}

fn partition_bounds(bounds: Bounds, subject: &Subject, partitions: Fact<i64>) -> Option<Finding> {
    let finding = outside(lint::PARTITION_BOUNDS, "partitions", partitions, bounds, |number| number.to_string())?;
    let has_them = subject.live().is_some_and(|topic| topic.partitions.len() as i64 >= partitions.value);
    Some(if has_them && bounds.max.is_some_and(|max| partitions.value > max) {
        Finding { severity: Severity::Warning, ..finding }
            .next("Kafka cannot remove partitions, so this blocks nothing")
    } else {
        finding
    })
}

fn idle_consumers(settings: &Settings, partitions: i64) -> impl Iterator<Item = Finding> {
    settings.consumers.iter().filter(|consumer| consumer.state == Presence::Present).filter_map(move |consumer| {
        let instances = consumer.instances.filter(|&instances| instances as i64 > partitions)?;
        let who = consumer.group.as_deref().or(consumer.identity()[0])?;
        let message = format!("`{who}` runs {instances} instances on {}", count(partitions as usize, "partition"));
        let next = format!("those without a partition sit idle; run fewer, or set `partitions: {instances}`");
        Some(Finding::error(lint::IDLE_CONSUMERS, message).at(&consumer.span).next(next))
    })
}

fn workload(subject: &Subject, retention_ms: Option<i64>) -> Vec<Finding> {
    let Some(workload) = subject.spec.settings.workload.as_deref() else { return Vec::new() };
    let exceeds = |message: String, next: &str| Finding::error(lint::WORKLOAD_EXCEEDS_SHAPE, message).next(next);
    let partitions = subject.partitions();
    let mut findings = Vec::new();
    if let Some((partitions, needed)) = partitions.zip(sizing::consumers_needed(workload))
        && needed > partitions.value as u64
    {
        let message = format!("the workload needs {needed} consumers, and `partitions` is {}", partitions.value);
        findings.push(partitions.place(exceeds(message, "`retopic size` works out a partition count")));
    }
    let limit = message_limit(subject);
    if let Some(size) = workload.message_size.filter(|size| size.0 > limit.value as u64) {
        let message =
            format!("a record of {size} does not fit in `{MAX_MESSAGE_BYTES}`, {}", readable_bytes(limit.value));
        findings
            .push(limit.place(exceeds(message, "raise the limit here and in the clients, or send smaller records")));
    }
    if let Some((partitions, cap)) = partitions.zip(subject.number(RETENTION_BYTES).filter(|cap| cap.value >= 0))
        && let Some(retention_ms) = retention_ms.and_then(|millis| u64::try_from(millis).ok())
        && let Some(kept) = sizing::daily_volume(workload).map(|daily| sizing::retained(daily, retention_ms))
        && let room = Size(cap.value as u64).times(partitions.value as usize)
        && kept > room
    {
        let message =
            format!("`{RETENTION_MS}` would keep {kept}, but `{RETENTION_BYTES}` deletes records past {room}");
        // The cap may be there on purpose, to protect the disks.
        let finding = exceeds(message, "if that is not meant, raise `retention.bytes`, which counts per partition");
        findings.push(cap.place(Finding { severity: Severity::Warning, ..finding }));
    }
    findings
}

/// `max.message.bytes`, taken to be Kafka's default where it is unknown.
pub(super) fn message_limit<'a>(subject: &Subject<'a>) -> Fact<'a, i64> {
    let default = config::kafka_default(MAX_MESSAGE_BYTES).and_then(|bytes| bytes.parse().ok());
    subject.number(MAX_MESSAGE_BYTES).unwrap_or(Fact { value: default.unwrap_or(i64::MAX), span: None })
}

fn states(settings: &Settings, required: &Required) -> bool {
    let says_something = |text: Option<&String>| text.is_some_and(|text| !text.trim().is_empty());
    match required {
        Required::Label(key) => says_something(settings.labels.get(key)),
        Required::Config(key) => settings.config.get(key).is_some_and(|value| value.is_some()),
        Required::Field(field) => match field {
            RequiredField::Owner => says_something(settings.owner.as_ref()),
            RequiredField::Description => says_something(settings.description.as_ref()),
            RequiredField::Partitions => settings.partitions.is_some(),
            RequiredField::ReplicationFactor => settings.replication_factor.is_some(),
            RequiredField::KeyOrder => settings.key_order.is_some(),
            RequiredField::Partitioner => settings.partitioner.is_some(),
            RequiredField::Sensitive => settings.sensitive.is_some(),
            RequiredField::Deletable => settings.deletable.is_some(),
            RequiredField::ExternalAccess => settings.external_access.is_some(),
            RequiredField::Labels => !settings.labels.is_empty(),
            RequiredField::Producers => settings.producers.iter().any(|client| client.state == Presence::Present),
            RequiredField::Consumers => settings.consumers.iter().any(|client| client.state == Presence::Present),
            RequiredField::Workload => settings.workload.is_some(),
        },
    }
}
