//! A topic's `config`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use retopic_model::codes::input;
use retopic_model::config::{self, Kind};
use retopic_model::{Finding, Spanned};
use serde_json::{Value as Json, json};

use crate::reader::Reader;
use crate::shape::Shape;
use crate::yaml::{Entry, Node, Value};

pub(crate) struct Configs;

impl Shape for Configs {
    type Value = BTreeMap<String, Spanned<Option<String>>>;

    fn read(reader: &mut Reader, node: &Node) -> Option<Self::Value> {
        let mut configs = Self::Value::new();
        for entry in reader.map(node, "a map such as `{retention.ms: 3d}`")? {
            let Some(key) = key(reader, entry) else { continue };
            let Some(value) = reader.within(entry, |reader, node| value(reader, &key, node)) else { continue };
            if let Some(first) = configs.insert(key, Spanned { value, span: entry.node.span.clone() }) {
                reader.duplicate(format_args!("the key `{}`", entry.key), &first.span, &entry.key_span);
            }
        }
        Some(configs)
    }

    fn schema() -> Json {
        json!({"$ref": "#/definitions/config"})
    }
}

/// Whether `text` can be the key of a topic config.
pub(crate) fn is_key(text: &str) -> bool {
    (1..=255).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn key(reader: &mut Reader, entry: &Entry) -> Option<String> {
    let typed = entry.key.trim();
    if let Some(known) = config::known(typed).or_else(|| config::known(&typed.to_ascii_lowercase())) {
        return Some(known.name.into());
    }
    if !is_key(typed) {
        reader.bad_value(&entry.key_span, format_args!("`{typed}` is not a config key; write `key: value`"));
        return None;
    }
    if reader.unknown_configs.insert(entry.key.clone())
        && let Some(meant) = config::likely_meant(typed)
    {
        let message = format!("Apache Kafka has no topic config `{typed}`; it goes to the broker as it is");
        let warning = Finding::warning(input::UNKNOWN_CONFIG, message).at(&entry.key_span);
        reader.warn(warning.next(format!("did you mean `{meant}`?")));
    }
    Some(typed.into())
}

/// `Some(None)` is a `null`, which removes the override.
fn value(reader: &mut Reader, key: &str, node: &Node) -> Option<Option<String>> {
    const EXPECTED: &str = "one value";
    let takes_list = || config::known(key).is_none_or(|key| matches!(key.kind, Kind::SetOf(_) | Kind::List));
    let typed: Cow<str> = match &node.value {
        Value::Null => return Some(None),
        Value::List(items) if takes_list() => {
            items.iter().map(|item| reader.text(item, EXPECTED)).collect::<Option<Vec<_>>>()?.join(",").into()
        }
        _ => reader.text(node, EXPECTED)?,
    };
    config::parse(key, &typed).map(Some).map_err(|problem| reader.bad_value(&node.span, problem)).ok()
}

/// The definition that [`Configs`] refers to. It is long, so the schema holds it once.
pub(crate) fn definition() -> Json {
    let property = |key: &config::Key| {
        let (mut schema, what) = match key.kind {
            Kind::Boolean => (json!({"enum": [true, false, "true", "false", null]}), "A switch."),
            Kind::Whole { min, max } => {
                (json!({"type": ["integer", "string", "null"], "minimum": min, "maximum": max}), "A whole number.")
            }
            Kind::Millis { min } => (
                json!({"type": ["integer", "string", "null"], "minimum": min}),
                "Milliseconds, or a duration such as `3d`.",
            ),
            Kind::Bytes { min, max } => (
                json!({"type": ["integer", "string", "null"], "minimum": min, "maximum": max}),
                "Bytes, or a size such as `10GiB`.",
            ),
            Kind::Ratio => (json!({"type": ["number", "string", "null"], "minimum": 0, "maximum": 1}), "From 0 to 1."),
            Kind::OneOf(words) => (json!({"anyOf": [{"enum": words}, {"type": "null"}]}), "One word."),
            Kind::SetOf(words) => (
                json!({"type": ["string", "array", "null"], "items": {"enum": words}, "examples": words}),
                "One word or several.",
            ),
            Kind::List => (json!({"type": ["string", "array", "null"]}), "A list."),
            Kind::Text => (json!({"type": ["string", "number", "null"]}), "Text."),
        };
        let default = key.default.filter(|value| !value.is_empty());
        let default = default.map(|value| format!(" Kafka's default is `{}`.", config::readable(key.name, value)));
        schema["description"] = format!("{what}{}", default.unwrap_or_default()).into();
        (key.name, schema)
    };
    let properties: Json = config::KEYS.iter().map(property).collect();
    let others = json!({"type": ["string", "number", "boolean", "array", "null"]});
    json!({"type": "object", "properties": properties, "additionalProperties": others})
}
