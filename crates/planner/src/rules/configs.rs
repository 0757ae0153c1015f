//! Config changes: which are needed, and which delete records.

use retopic_model::codes::plan::{DROPS_RECORDS, HIDDEN_CONFIG, UNAVAILABLE};
use retopic_model::config::{self, CLEANUP_POLICY, MIN_ISR, REMOTE_STORAGE, RETENTION_BYTES, RETENTION_MS};
use retopic_model::{ConfigChange, Finding, Missing, Settings, Snapshot, Topic};

use crate::draft::Draft;

/// How much is kept, or for how long. The last two are a compacted topic's tombstones and superseded values.
const RETENTIONS: [&str; 4] = [RETENTION_MS, RETENTION_BYTES, "delete.retention.ms", "min.compaction.lag.ms"];

/// A declared value is satisfied by an inherited one, and a hidden one is never called different.
pub(crate) fn differences(snapshot: &Snapshot, topic: &Topic, settings: &Settings) -> Vec<ConfigChange> {
    let differs = |key: &str, wanted: &Option<String>| match (wanted, topic.config.get(key)) {
        (None, present) => present.is_some(),
        (Some(_), Some(None)) => false,
        (Some(wanted), _) => !snapshot.effective(topic, key).is_some_and(|value| config::same(key, value, wanted)),
    };
    let declared = settings.config.iter().filter(|(key, wanted)| differs(key, wanted));
    declared
        .map(|(key, wanted)| ConfigChange {
            key: key.clone(),
            from: topic.config.get(key).cloned().flatten(),
            to: wanted.value.clone(),
        })
        .collect()
}

pub(crate) fn converge(draft: &mut Draft, topic: &Topic, settings: &Settings) {
    let planner = draft.planner;
    if settings.config.is_empty() {
        return;
    }
    if let Some(reason) = planner.gap(&Missing::TopicConfig(topic.name.clone())) {
        return draft.note(Finding::error(UNAVAILABLE, format!("the declared configs cannot be verified: {reason}")));
    }
    for (key, wanted) in &settings.config {
        if wanted.is_some() && topic.config.get(key) == Some(&None) {
            let message = format!("`{key}` is set, but the broker hides its value, so it is left as it is");
            draft.note(Finding::warning(HIDDEN_CONFIG, message));
        }
    }
    draft.config = differences(&planner.snapshot, topic, settings);
    judge(draft, topic);
}

/// Whether a change of this key can delete records, so that the plan must know if there are any.
pub(crate) fn can_drop_records(key: &str) -> bool {
    RETENTIONS.contains(&key) || [CLEANUP_POLICY, REMOTE_STORAGE].contains(&key)
}

/// The same for one change. What a removed override leaves is judged later, with the defaults.
pub(crate) fn may_drop_records(
    snapshot: &Snapshot,
    topic: &Topic,
    ConfigChange { key, to, .. }: &ConfigChange,
) -> bool {
    can_drop_records(key) && drops_records(key, snapshot.effective(topic, key), to.as_deref())
}

pub(crate) fn judge(draft: &mut Draft, topic: &Topic) {
    let planner = draft.planner;
    let snapshot = &planner.snapshot;
    for change in draft.config.clone() {
        let key = change.key.as_str();
        let unknown_default = planner
            .gap(&Missing::TopicDefaults)
            .filter(|_| change.to.is_none() && !snapshot.topic_defaults.contains_key(key));
        if let Some(reason) = unknown_default.filter(|_| key == MIN_ISR) {
            draft.note(Finding::error(
                UNAVAILABLE,
                format!("the `{key}` that it would inherit cannot be read: {reason}"),
            ));
        }
        let before = snapshot.effective(topic, key);
        let after = draft.effective_after(key).filter(|_| unknown_default.is_none()).map(str::to_owned);
        if !can_drop_records(key) || !drops_records(key, before, after.as_deref()) {
            continue;
        }
        if !topic.may_hold_records() {
            draft.plan.assumes_empty = true;
            continue;
        }
        let show = |value: Option<&str>| value.map(|value| config::readable(key, value));
        let (old, new) = (show(before), show(after.as_deref()));
        let (old_text, new_text) =
            (old.as_deref().unwrap_or("unknown"), new.as_deref().unwrap_or("an unknown default"));
        let message = format!("`{key}` from {old_text} to {new_text} can delete records that the topic holds");
        let agrees = |typed: &str| match &after {
            Some(after) => config::parse(key, typed).is_ok_and(|typed| config::same(key, &typed, after)),
            None => typed == "null",
        };
        draft.note_unless_accepted_as(
            Finding::error(DROPS_RECORDS, message),
            Some(new.as_deref().unwrap_or("null")),
            agrees,
        );
    }
}

fn drops_records(key: &str, before: Option<&str>, after: Option<&str>) -> bool {
    let (Some(before), Some(after)) = (before, after) else { return true };
    // Any negative retention is unlimited.
    let limit = |value: &str| value.trim().parse::<u64>().unwrap_or(u64::MAX);
    match key {
        REMOTE_STORAGE => config::same(key, before, "true") && !config::same(key, after, "true"),
        CLEANUP_POLICY => !config::same(key, before, after),
        _ => limit(after) < limit(before),
    }
}
