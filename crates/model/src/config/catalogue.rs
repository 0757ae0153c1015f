//! The topic configs of Apache Kafka 2.4 to 4.4. A range is the widest that any of those releases takes.

use self::Kind::{Boolean, Bytes, List, Millis, OneOf, Ratio, SetOf, Text, Whole};

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    /// `None` where releases differ.
    pub default: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Boolean,
    Whole { min: i64, max: i64 },
    Millis { min: i64 },
    Bytes { min: i64, max: i64 },
    Ratio,
    OneOf(&'static [&'static str]),
    SetOf(&'static [&'static str]),
    List,
    Text,
}

pub fn known(name: &str) -> Option<&'static Key> {
    KEYS.binary_search_by_key(&name, |key| key.name).ok().map(|index| &KEYS[index])
}

const fn key(name: &'static str, kind: Kind, default: &'static str) -> Key {
    Key { name, kind, default: Some(default) }
}

const fn by_release(name: &'static str, kind: Kind) -> Key {
    Key { name, kind, default: None }
}

const INT: i64 = i32::MAX as i64;
const LONG: i64 = i64::MAX;
const NEVER: &str = "9223372036854775807";

/// Sorted by name.
pub const KEYS: &[Key] = &[
    key("cleanup.policy", SetOf(&["compact", "delete"]), "delete"),
    key("compression.gzip.level", Whole { min: -1, max: 9 }, "-1"),
    key("compression.lz4.level", Whole { min: 1, max: 17 }, "9"),
    key("compression.type", OneOf(&["producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"]), "producer"),
    key("compression.zstd.level", Whole { min: -131_072, max: 22 }, "3"),
    key("delete.retention.ms", Millis { min: 0 }, "86400000"),
    key("errors.deadletterqueue.group.enable", Boolean, "false"),
    key("file.delete.delay.ms", Millis { min: 0 }, "60000"),
    key("flush.messages", Whole { min: 0, max: LONG }, NEVER),
    key("flush.ms", Millis { min: 0 }, NEVER),
    key("follower.replication.throttled.replicas", List, ""),
    key("index.interval.bytes", Bytes { min: 0, max: INT }, "4096"),
    key("leader.replication.throttled.replicas", List, ""),
    key("local.retention.bytes", Bytes { min: -2, max: LONG }, "-2"),
    key("local.retention.ms", Millis { min: -2 }, "-2"),
    key("max.compaction.lag.ms", Millis { min: 1 }, NEVER),
    key("max.decompressed.message.bytes", Bytes { min: 1, max: INT - 8 }, "2147483639"),
    // Kafka 2.4 alone has 1000012.
    key("max.message.bytes", Bytes { min: 0, max: INT }, "1048588"),
    by_release("message.downconversion.enable", Boolean),
    by_release("message.format.version", Text),
    by_release("message.timestamp.after.max.ms", Millis { min: 0 }),
    key("message.timestamp.before.max.ms", Millis { min: 0 }, NEVER),
    by_release("message.timestamp.difference.max.ms", Millis { min: 0 }),
    key("message.timestamp.type", OneOf(&["CreateTime", "LogAppendTime"]), "CreateTime"),
    key("min.cleanable.dirty.ratio", Ratio, "0.5"),
    key("min.compaction.lag.ms", Millis { min: 0 }, "0"),
    key("min.insync.replicas", Whole { min: 1, max: INT }, "1"),
    key("preallocate", Boolean, "false"),
    key("remote.copy.lag.bytes", Bytes { min: -1, max: LONG }, "-1"),
    key("remote.copy.lag.ms", Millis { min: -1 }, "0"),
    key("remote.log.copy.disable", Boolean, "false"),
    key("remote.log.delete.on.disable", Boolean, "false"),
    key("remote.storage.enable", Boolean, "false"),
    key("retention.bytes", Bytes { min: i64::MIN, max: LONG }, "-1"),
    key("retention.ms", Millis { min: -1 }, "604800000"),
    key("segment.bytes", Bytes { min: 14, max: INT }, "1073741824"),
    key("segment.index.bytes", Bytes { min: 0, max: INT }, "10485760"),
    key("segment.jitter.ms", Millis { min: 0 }, "0"),
    key("segment.ms", Millis { min: 1 }, "604800000"),
    key("unclean.leader.election.enable", Boolean, "false"),
];
