//! Topic configs: their keys, types, defaults and equality.

mod catalogue;
mod number;

use itertools::Itertools;

pub use self::catalogue::{KEYS, Key, Kind, known};
pub use self::number::{bytes, millis, readable_bytes, readable_millis, whole_number};
use crate::nearest;

pub const MIN_ISR: &str = "min.insync.replicas";
pub const CLEANUP_POLICY: &str = "cleanup.policy";
pub const RETENTION_MS: &str = "retention.ms";
pub const RETENTION_BYTES: &str = "retention.bytes";
pub const MAX_MESSAGE_BYTES: &str = "max.message.bytes";
pub const REMOTE_STORAGE: &str = "remote.storage.enable";
pub const UNCLEAN_ELECTION: &str = "unclean.leader.election.enable";
pub const LEADER_THROTTLED_REPLICAS: &str = "leader.replication.throttled.replicas";
pub const FOLLOWER_THROTTLED_REPLICAS: &str = "follower.replication.throttled.replicas";
pub const LEADER_THROTTLED_RATE: &str = "leader.replication.throttled.rate";
pub const FOLLOWER_THROTTLED_RATE: &str = "follower.replication.throttled.rate";

/// Why Kafka's protocol cannot carry this value, if it cannot.
pub fn too_long(value: &str) -> Option<String> {
    const MOST: usize = 32_767;
    (value.len() > MOST).then(|| format!("Kafka stores at most {MOST} characters for a value, not {}", value.len()))
}

/// Kafka's built-in default for a topic config, where every supported release agrees on it.
pub fn kafka_default(key: &str) -> Option<&'static str> {
    known(key)?.default
}

/// Whether the key belongs to a running move rather than to the topic's design.
pub fn is_throttle(key: &str) -> bool {
    matches!(key, LEADER_THROTTLED_REPLICAS | FOLLOWER_THROTTLED_REPLICAS)
}

/// The key that an unknown one was probably meant to be: a near spelling, or the same words in another order.
pub fn likely_meant(unknown: &str) -> Option<&'static str> {
    let words = |key: &str| key.split(['.', '_', '-']).map(str::to_lowercase).sorted().collect_vec();
    let names = || KEYS.iter().map(|key| key.name);
    let wanted = words(unknown);
    names().find(|name| name.len() == unknown.len() && words(name) == wanted).or_else(|| nearest(unknown, names()))
}

/// A value of `min.insync.replicas` as a number.
pub fn min_isr(value: Option<&str>) -> usize {
    value.and_then(|text| text.trim().parse().ok()).unwrap_or(1)
}

/// A switch as people write it, YAML 1.1's words included.
pub fn boolean(typed: &str) -> Result<bool, String> {
    let is_any = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(typed.trim()));
    match (is_any(["true", "yes", "on"]), is_any(["false", "no", "off"])) {
        (false, false) => Err(format!("`{typed}` is not `true` or `false`")),
        (value, _) => Ok(value),
    }
}

/// The position among `choices` of the word typed, in any letter case.
pub fn choice(typed: &str, choices: &[&str]) -> Result<usize, String> {
    let typed = typed.trim();
    choices.iter().position(|word| word.eq_ignore_ascii_case(typed)).ok_or_else(|| {
        let guess = nearest(typed, choices.iter().copied()).map(|near| format!("; did you mean `{near}`?"));
        format!("`{typed}` is not one of {}{}", choices.join(", "), guess.unwrap_or_default())
    })
}

/// What a person typed (`3d`, `10GiB`, `TRUE`) as the text that Kafka takes, or why it cannot be.
pub fn parse(key: &str, typed: &str) -> Result<String, String> {
    if let Some(flaw) = too_long(typed) {
        return Err(flaw);
    }
    let Some(known) = known(key) else { return Ok(pass_through(key, typed)) };
    let within = |number: i128, min: i64, max: i64| match i64::try_from(number) {
        Ok(number) if (min..=max).contains(&number) => Ok(number.to_string()),
        _ if number < min.into() => Err(format!("`{typed}` is below the least value, {min}")),
        _ => Err(format!("`{typed}` is above the greatest value, {max}")),
    };
    match known.kind {
        Kind::Boolean => boolean(typed).map(|value| value.to_string()),
        Kind::Whole { min, max } => within(whole_number(typed)?, min, max),
        Kind::Millis { min } => within(millis(typed)?, min, i64::MAX),
        Kind::Bytes { min, max } => within(bytes(typed)?, min, max),
        Kind::Ratio => match typed.trim().parse::<f64>() {
            Ok(ratio) if (0.0..=1.0).contains(&ratio) => Ok(ratio.abs().to_string()),
            _ => Err(format!("`{typed}` is not a number from 0 to 1")),
        },
        Kind::OneOf(choices) => choice(typed, choices).map(|index| choices[index].to_owned()),
        Kind::SetOf(choices) => {
            let chosen: Vec<usize> = items(typed).map(|item| choice(item, choices)).try_collect()?;
            Ok(chosen.into_iter().unique().map(|index| choices[index]).join(","))
        }
        Kind::List => Ok(items(typed).join(",")),
        Kind::Text => Ok(typed.trim().to_owned()),
    }
}

/// Vendors follow Kafka's habit of naming the unit in the key. Anything else is the broker's to judge.
fn pass_through(key: &str, typed: &str) -> String {
    let number = match key.rsplit('.').next() {
        Some("ms") => millis(typed).ok(),
        Some("bytes") => bytes(typed).ok(),
        _ => None,
    };
    number.and_then(|number| i64::try_from(number).ok()).map_or_else(|| typed.to_owned(), |number| number.to_string())
}

/// Kafka's text as a person would write it. [`parse`] turns it back exactly.
pub fn readable(key: &str, value: &str) -> String {
    match (known(key).map(|key| key.kind), value.parse()) {
        (Some(Kind::Millis { .. }), Ok(number)) => readable_millis(number),
        (Some(Kind::Bytes { .. }), Ok(number)) => readable_bytes(number),
        _ => value.to_owned(),
    }
}

/// Whether two texts in Kafka's form mean the same for this key.
pub fn same(key: &str, a: &str, b: &str) -> bool {
    a == b || canonical(key, a) == canonical(key, b)
}

/// One spelling for each meaning. Brokers print a value again after parsing it, so `0.0001` comes back as `1.0E-4`.
pub(crate) fn canonical(key: &str, value: &str) -> String {
    let value = value.trim();
    if matches!(known(key).map(|key| key.kind), Some(Kind::SetOf(_) | Kind::List)) {
        items(value).sorted().dedup().join(",")
    } else if let Ok(number) = whole_number(value) {
        number.to_string()
    } else if let Ok(number) = value.parse::<f64>() {
        number.to_string()
    } else if let Ok(switch) = value.to_ascii_lowercase().parse::<bool>() {
        switch.to_string()
    } else {
        items(value).join(",")
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_as_people_type_them() {
        for (key, typed, kafka) in [
            (RETENTION_MS, "3d", "259200000"),
            (RETENTION_MS, "1H 30Min", "5400000"),
            (RETENTION_MS, "2 weeks", "1209600000"),
            (RETENTION_MS, "1.5d", "129600000"),
            (RETENTION_MS, "1e10", "10000000000"),
            (RETENTION_MS, "-1", "-1"),
            (RETENTION_MS, "9223372036854775807", "9223372036854775807"),
            (RETENTION_MS, "9.223372036854775807e18", "9223372036854775807"),
            (RETENTION_BYTES, "10GiB", "10737418240"),
            (RETENTION_BYTES, "1.5 gb", "1500000000"),
            (MIN_ISR, " 2.0 ", "2"),
            (UNCLEAN_ELECTION, "FALSE", "false"),
            (CLEANUP_POLICY, "Compact, delete", "compact,delete"),
            ("message.timestamp.type", "logappendtime", "LogAppendTime"),
            ("vendor.hotset.ms", "1h", "3600000"),
            ("vendor.mode", "1h", "1h"),
        ] {
            assert_eq!(parse(key, typed).as_deref(), Ok(kafka), "{key}: {typed}");
        }
    }

    #[test]
    fn a_wrong_type_unit_or_range_is_refused() {
        for (key, typed) in [
            (RETENTION_MS, "10GiB"),
            (RETENTION_MS, "1M"),
            (RETENTION_MS, "1y"),
            (RETENTION_MS, "-2"),
            (RETENTION_MS, "-1ms"),
            (RETENTION_MS, "0.5"),
            (RETENTION_MS, "1us"),
            (RETENTION_MS, "010"),
            (RETENTION_MS, ""),
            (RETENTION_MS, "9223372036854775808"),
            (RETENTION_MS, "1e999999999999"),
            (RETENTION_BYTES, "3d"),
            (RETENTION_BYTES, "0.5"),
            ("segment.bytes", "2GiB"),
            (MIN_ISR, "0"),
            (CLEANUP_POLICY, "compacted"),
            ("min.cleanable.dirty.ratio", "NaN"),
        ] {
            assert!(parse(key, typed).is_err(), "{key}: {typed}");
        }
    }

    #[test]
    fn readable_values_parse_back_exactly() {
        assert_eq!(readable(RETENTION_MS, "259200000"), "3d");
        assert_eq!(readable(RETENTION_BYTES, "10737418240"), "10GiB");
        assert_eq!(readable(RETENTION_BYTES, "5000000000"), "5GB");
        let day = 86_400_000;
        for number in [-1, 0, 1, 1000, 1024, 90_000, 1_048_588, day, i64::MAX / day * day, 1 << 62, i64::MAX] {
            for key in [RETENTION_MS, RETENTION_BYTES] {
                assert_eq!(parse(key, &readable(key, &number.to_string())), Ok(number.to_string()));
            }
        }
    }

    #[test]
    fn values_compare_by_type() {
        assert!(same("min.cleanable.dirty.ratio", "0.0001", "1.0E-4"));
        assert!(same("min.cleanable.dirty.ratio", "1", "1.0"));
        assert!(same(CLEANUP_POLICY, "delete,compact", "compact, delete"));
        assert!(same("vendor.switch", "TRUE", "true"));
        assert!(!same(CLEANUP_POLICY, "delete,compact", "compact"));
        assert!(!same(RETENTION_MS, "9223372036854775807", "9223372036854775806"));
    }

    #[test]
    fn slips_get_a_suggestion_and_vendor_keys_do_not() {
        assert_eq!(likely_meant("retension.ms"), Some(RETENTION_MS));
        assert_eq!(likely_meant("message.max.bytes"), Some(MAX_MESSAGE_BYTES));
        assert_eq!(likely_meant("confluent.value.schema.validation"), None);
    }

    #[test]
    fn the_catalogue_is_sorted_and_its_defaults_are_valid() {
        assert!(KEYS.is_sorted_by_key(|key| key.name));
        for key in KEYS {
            assert!(key.default.is_none_or(|value| parse(key.name, value).as_deref() == Ok(value)), "{}", key.name);
        }
    }
}
