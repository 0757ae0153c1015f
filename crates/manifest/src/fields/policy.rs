//! `policy`, in a manifest or in a file of its own.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use itertools::Itertools;
use retopic_model::codes::lint;
use retopic_model::{Bounds, Code, NamingTemplate, Policy, Preset, Required, Severity, Spanned, config};
use serde_json::{Value as Json, json};

use crate::reader::Reader;
use crate::record::{Fields, Record, Table, fields};
use crate::shape::{List, Parsed, Placed, Scalar, Shape, Text, Whole, Word};
use crate::yaml::Node;

#[derive(Default)]
pub(crate) struct PolicyEntry {
    pub(crate) file: Option<Spanned<String>>,
    pub(crate) policy: Policy,
}

type Count = Whole<i64, 1, { i32::MAX as i64 }>;

const FILE: Table<PolicyEntry> = fields! {
    /// A file with the other fields of `policy`, relative to this one. Fields stated here win over it.
    "file" => file: Placed<Text>;
};

const RULES: Table<PolicyEntry> = fields! {
    /// `production`: factor 3, min ISR 2, an owner, no unclean election. `test`: factor 2 or more. `local`: any factor.
    "preset" => policy.preset: Word<Preset>;
    /// A template for names, such as `<domain>.<service>.<event>.<env>`. The `<env>` part must be the `--env` name.
    "naming" => policy.naming: Parsed<NamingTemplate>;
    /// Fields that every topic must state, such as `owner`, `labels.tier` or `config.retention.ms`.
    "require" => policy.require: List<Parsed<Required>>;
    /// Bounds on the partition count.
    "partitions" => policy.partitions: Range<Count>;
    /// Bounds on the replication factor.
    "replicationFactor" => policy.replication_factor: Range<Count>;
    /// Bounds on `min.insync.replicas`.
    "minInsyncReplicas" => policy.min_insync_replicas: Range<Count>;
    /// Bounds on `retention.ms`, such as `{min: 1h, max: 30d}`.
    "retention" => policy.retention: Range<Duration>;
    /// Bounds on `max.message.bytes`, such as `{max: 2MiB}`.
    "messageSize" => policy.message_size: Range<Bytes>;
    /// For a rule's code: `error`, `warning`, `info` or `off`.
    "severity" => policy.severity: Severities;
};

pub(crate) struct InManifest;

impl Record for InManifest {
    type Value = PolicyEntry;
    const WHAT: &'static str = "a policy";
    const FIELDS: &'static [Table<PolicyEntry>] = &[FILE, RULES];
}

pub(crate) struct InOwnFile;

impl Record for InOwnFile {
    type Value = PolicyEntry;
    const WHAT: &'static str = "a policy file";
    const FIELDS: &'static [Table<PolicyEntry>] = &[RULES];
    const ELSEWHERE: &'static [(Table<PolicyEntry>, &'static str)] = &[(FILE, "one policy file cannot name another")];
}

struct Range<S>(PhantomData<S>);

impl<S: Shape<Value = i64>> Record for Range<S> {
    type Value = Bounds;
    const WHAT: &'static str = "a range (`{min: …, max: …}`)";
    const FIELDS: &'static [Table<Bounds>] = &[fields! {
        /// The least value allowed.
        "min" => min: S;
        /// The greatest value allowed.
        "max" => max: S;
    }];
}

impl<S: Shape<Value = i64>> Shape for Range<S> {
    type Value = Bounds;

    fn read(reader: &mut Reader, node: &Node) -> Option<Bounds> {
        let bounds = Fields::<Self>::read(reader, node)?;
        if bounds.min.zip(bounds.max).is_some_and(|(min, max)| min > max) {
            reader.bad_value(&node.span, "`min` is above `max`");
        }
        Some(bounds)
    }

    fn schema() -> Json {
        Fields::<Self>::schema()
    }
}

fn bound(text: &str, number: i128) -> Result<i64, String> {
    i64::try_from(number).ok().filter(|number| *number >= 0).ok_or_else(|| format!("`{text}` is out of range"))
}

struct Duration;

impl Scalar for Duration {
    type Value = i64;
    const EXPECTED: &'static str = "a duration such as `30d`";

    fn parse(text: &str) -> Result<i64, String> {
        bound(text, config::millis(text)?)
    }

    fn schema() -> Json {
        json!({"type": ["string", "integer"]})
    }
}

struct Bytes;

impl Scalar for Bytes {
    type Value = i64;
    const EXPECTED: &'static str = "a size such as `2MiB`";

    fn parse(text: &str) -> Result<i64, String> {
        bound(text, config::bytes(text)?)
    }

    fn schema() -> Json {
        json!({"type": ["string", "integer"]})
    }
}

struct Level;

const LEVELS: [&str; 4] = ["error", "warning", "info", "off"];

impl Scalar for Level {
    type Value = Option<Severity>;
    const EXPECTED: &'static str = "`error`, `warning`, `info` or `off`";

    fn parse(text: &str) -> Result<Option<Severity>, String> {
        let severities = [Some(Severity::Error), Some(Severity::Warning), Some(Severity::Info), None];
        // A YAML 1.1 tool that has rewritten the file has turned `off` into `false`.
        if config::boolean(text) == Ok(false) { Ok(None) } else { Ok(severities[config::choice(text, &LEVELS)?]) }
    }
}

struct Severities;

impl Shape for Severities {
    type Value = BTreeMap<Code, Option<Severity>>;

    fn read(reader: &mut Reader, node: &Node) -> Option<Self::Value> {
        let codes = lint::ALL.iter().map(|(code, _)| code.as_str()).collect_vec();
        let severities = reader.map(node, "a map such as `{throwaway-name: warning}`")?.iter().filter_map(|entry| {
            let index =
                config::choice(&entry.key, &codes).map_err(|problem| reader.bad_value(&entry.key_span, problem));
            Some((lint::ALL[index.ok()?].0.clone(), reader.within(entry, Level::read)?))
        });
        Some(severities.collect())
    }

    fn schema() -> Json {
        let rules = lint::ALL.iter().map(|(code, meaning)| {
            (code.as_str(), json!({"anyOf": [{"enum": LEVELS}, {"const": false}], "description": meaning}))
        });
        json!({"type": "object", "properties": rules.collect::<Json>(), "additionalProperties": false})
    }
}
