//! The configs that keep both topics whole while records are copied, and what becomes of them afterwards.

use std::collections::BTreeMap;

use retopic_kafka::TopicConfig;
use retopic_model::codes::repartition::TOPIC_CHANGED;
use retopic_model::config::{self, CLEANUP_POLICY, RETENTION_BYTES, RETENTION_MS};
use retopic_model::{ConfigChange, Finding, Overrides, Snapshot, Topic};

use super::Result;
use super::job::{Job, Pin, Pins};

const UNLIMITED: &str = "-1";
const NEVER_MS: &str = "9223372036854775807";
/// Brokers add these times to timestamps, so they must stay clear of overflow.
const CENTURY_MS: &str = "3153600000000";
const MIN_COMPACTION_LAG: &str = "min.compaction.lag.ms";
const TIMESTAMP_LIMITS: [&str; 3] =
    ["message.timestamp.before.max.ms", "message.timestamp.after.max.ms", "message.timestamp.difference.max.ms"];

/// Stops deletion and compaction. A tombstone that was cleaned after its key's value was copied would bring the key
/// back to life.
pub(super) fn for_source(snapshot: &Snapshot, source: &Topic) -> Pins {
    let policy = snapshot.effective(source, CLEANUP_POLICY).unwrap_or("delete");
    let mut wanted = Vec::new();
    if policy.contains("delete") {
        wanted.extend([(RETENTION_MS, UNLIMITED), (RETENTION_BYTES, UNLIMITED)]);
    }
    if policy.contains("compact") {
        wanted.extend([
            (MIN_COMPACTION_LAG, CENTURY_MS),
            ("max.compaction.lag.ms", NEVER_MS),
            ("delete.retention.ms", CENTURY_MS),
        ]);
    }
    wanted.retain(|(key, value)| !snapshot.effective(source, key).is_some_and(|now| config::same(key, now, value)));
    pins(source, wanted)
}

/// Keeps every record, however old, with its own timestamp.
pub(super) fn for_target(snapshot: &Snapshot, source: &Topic, partitions: usize) -> Pins {
    let wanted = [
        (CLEANUP_POLICY, "delete"),
        (RETENTION_MS, UNLIMITED),
        (RETENTION_BYTES, UNLIMITED),
        ("message.timestamp.type", "CreateTime"),
    ];
    // Which limits there are depends on the release.
    let limits = TIMESTAMP_LIMITS
        .into_iter()
        .filter(|&key| source.config.contains_key(key) || snapshot.topic_defaults.contains_key(key));
    let mut pins = pins(source, wanted.into_iter().chain(limits.map(|key| (key, NEVER_MS))));
    let per_partition = snapshot.effective(source, RETENTION_BYTES).and_then(|bytes| bytes.parse::<u128>().ok());
    if let (Some(bytes), Some(pin)) = (per_partition, pins.get_mut(RETENTION_BYTES)) {
        let scaled = (bytes * source.partitions.len() as u128).div_ceil(partitions as u128);
        pin.after = Some(i64::try_from(scaled).unwrap_or(i64::MAX).to_string());
    }
    pins
}

fn pins<'a>(source: &Topic, wanted: impl IntoIterator<Item = (&'a str, &'a str)>) -> Pins {
    let pin = |key: &str, during: &str| Pin { during: during.into(), after: source.config.get(key).cloned().flatten() };
    wanted.into_iter().map(|(key, during)| (key.to_owned(), pin(key, during))).collect()
}

/// The source's own overrides, under the target's pins. A resumed run finds the source pinned already.
pub(super) fn target_config(source: &Overrides, source_pins: &Pins, pins: &Pins) -> BTreeMap<String, String> {
    let mut source = source.clone();
    source.extend(source_pins.iter().map(|(key, pin)| (key.clone(), pin.after.clone())));
    let inherited = source.iter().filter(|(key, _)| !config::is_throttle(key));
    let inherited = inherited.filter_map(|(key, value)| Some((key.clone(), value.clone()?)));
    inherited.chain(pins.iter().map(|(key, pin)| (key.clone(), pin.during.clone()))).collect()
}

pub(super) fn to_pin(present: &Overrides, pins: &Pins) -> Vec<ConfigChange> {
    let loose = pins.iter().filter(|(key, pin)| !holds(present, key, pin));
    loose.map(|(key, pin)| change(present, key, Some(pin.during.clone()))).collect()
}

/// Compaction leaves no trace of what it removed, so a pin against it that was lifted is fatal. Retention on the source
/// is the operator's to shorten: overtaking the copy shows by itself.
pub(super) fn require_held(job: &Job, source: &TopicConfig, target: &Overrides) -> Result<()> {
    let is_retention = |key: &str| [RETENTION_MS, RETENTION_BYTES].contains(&key);
    let on_source = to_pin(&source.overrides, &job.source_pins).into_iter().filter(|change| !is_retention(&change.key));
    let on_source = on_source.chain(unguarded_compaction(source));
    let on_target = to_pin(target, &job.target_pins).into_iter().map(|change| (&job.target.name, change));
    let Some((topic, ConfigChange { key, to, .. })) =
        on_source.map(|it| (&job.source.name, it)).chain(on_target).next()
    else {
        return Ok(());
    };
    let message = format!("somebody changed `{key}` on `{topic}`, so records may have been lost or altered");
    let next = format!(
        "Abort and start anew, with whatever manages that topic paused. If you know that nothing was lost, set it \
         back to {} with `kafka-configs.sh` and run this again.",
        to.unwrap_or_default()
    );
    Err(Finding::error(TOPIC_CHANGED, message).on(topic).next(next).into())
}

/// Only a policy that came after the pins, from the topic or from the brokers, can compact without their guard.
fn unguarded_compaction(source: &TopicConfig) -> Option<ConfigChange> {
    let effective = |key| source.overrides.get(key).or(source.inherited.get(key))?.as_deref();
    let is_guarded = effective(MIN_COMPACTION_LAG).is_some_and(|lag| config::same(MIN_COMPACTION_LAG, lag, CENTURY_MS));
    let compacts = effective(CLEANUP_POLICY).is_some_and(|policy| policy.contains("compact"));
    (compacts && !is_guarded).then(|| change(&source.overrides, CLEANUP_POLICY, Some("delete".into())))
}

/// A value that somebody else has set since is theirs, and stays.
pub(super) fn to_release(present: &Overrides, pins: &Pins) -> Vec<ConfigChange> {
    let pinned = pins.iter().filter(|(key, pin)| holds(present, key, pin) && pin.after.as_ref() != Some(&pin.during));
    pinned.map(|(key, pin)| change(present, key, pin.after.clone())).collect()
}

fn holds(present: &Overrides, key: &str, pin: &Pin) -> bool {
    matches!(present.get(key), Some(Some(value)) if config::same(key, value, &pin.during))
}

fn change(present: &Overrides, key: &str, to: Option<String>) -> ConfigChange {
    ConfigChange { key: key.into(), from: present.get(key).cloned().flatten(), to }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_inherits_the_sources_own_configs_and_never_its_pins() {
        let mut source = Topic::new("orders".into(), Vec::new());
        source.config = [(CLEANUP_POLICY, "compact"), ("delete.retention.ms", "5")]
            .map(|(key, value)| (key.into(), Some(value.into())))
            .into();
        let source_pins = for_source(&Snapshot::new("test".into(), Vec::new(), Vec::new()), &source);
        let fresh = target_config(&source.config, &source_pins, &Pins::new());
        source.config.extend(to_pin(&source.config, &source_pins).into_iter().map(|change| (change.key, change.to)));
        assert_eq!(target_config(&source.config, &source_pins, &Pins::new()), fresh);
        assert_eq!((fresh.len(), fresh["delete.retention.ms"].as_str()), (2, "5"));
    }

    #[test]
    fn compaction_shows_wherever_its_policy_comes_from_unless_it_is_pinned() {
        let is_unguarded = |overrides: &[(&str, &str)], brokers: &str| {
            let of =
                |pairs: &[(&str, &str)]| pairs.iter().map(|&(key, value)| (key.into(), Some(value.into()))).collect();
            let inherited = of(&[(CLEANUP_POLICY, brokers), (MIN_COMPACTION_LAG, "0")]);
            unguarded_compaction(&TopicConfig { overrides: of(overrides), inherited }).is_some()
        };
        assert!(is_unguarded(&[(CLEANUP_POLICY, "compact,delete")], "delete") && is_unguarded(&[], "compact"));
        assert!(!is_unguarded(&[(CLEANUP_POLICY, "delete")], "compact"));
        assert!(!is_unguarded(&[(MIN_COMPACTION_LAG, CENTURY_MS)], "compact"));
    }
}
