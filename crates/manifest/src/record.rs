//! Maps with fixed fields. One table per kind of map serves reading, suggestions and the schema.

use std::marker::PhantomData;

use itertools::Itertools;
use retopic_model::codes::input;
use retopic_model::{Finding, config, nearest};
use serde_json::{Value as Json, json};

use crate::reader::{Reader, shortened};
use crate::shape::Shape;
use crate::yaml::{Entry, Node};

pub(crate) struct Field<T> {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) read: fn(&mut Reader, &Node, &mut T),
    pub(crate) schema: fn() -> Json,
}

/// Rows of `"name" => place: Shape;`. The doc comment of a row is what editors show.
macro_rules! fields {
    ($($(#[doc = $doc:literal])+ $name:literal => $($place:ident).+: $shape:ty;)*) => {
        &[$($crate::record::Field {
            name: $name,
            description: concat!($($doc),+),
            read: |reader, node, target| {
                if let Some(value) = <$shape as $crate::shape::Shape>::read(reader, node) {
                    target.$($place).+ = value.into();
                }
            },
            schema: <$shape as $crate::shape::Shape>::schema,
        }),*]
    };
}
pub(crate) use fields;

pub(crate) type Table<T> = &'static [Field<T>];

pub(crate) trait Record {
    type Value: Default + 'static;
    /// With its article, as in "a consumer".
    const WHAT: &'static str;
    const FIELDS: &'static [Table<Self::Value>];
    /// Fields that belong to a related kind of map, each table with the reason why not here.
    const ELSEWHERE: &'static [(Table<Self::Value>, &'static str)] = &[];

    /// Whether a key is the user's own business.
    fn ignores(_key: &str) -> bool {
        false
    }
}

/// The shape of a [`Record`].
pub(crate) struct Fields<R>(PhantomData<R>);

impl<R: Record> Fields<R> {
    fn all() -> impl Iterator<Item = &'static Field<R::Value>> {
        R::FIELDS.iter().copied().flatten()
    }

    fn unknown(entry: &Entry) -> Finding {
        let key = &*entry.key;
        let names = || Self::all().map(|field| field.name);
        let is_key = |field: &Field<R::Value>| field.name.eq_ignore_ascii_case(key);
        let next = if let Some((_, reason)) = R::ELSEWHERE.iter().find(|(table, _)| table.iter().any(is_key)) {
            (*reason).to_owned()
        } else if config::known(key).is_some() && names().contains("config") {
            "it is a topic config; move it under `config:`".to_owned()
        } else if let Some(near) =
            nearest(key, names()).or_else(|| other_word(key).filter(|word| names().contains(word)))
        {
            format!("did you mean `{near}`?")
        } else if matches!(key, "apiVersion" | "kind" | "meta" | "spec") {
            "if this is another tool's file, `retopic import` converts it".to_owned()
        } else {
            format!("the fields are {}", names().join(", "))
        };
        let message = shortened(format!("{} has no field `{key}`", R::WHAT));
        Finding::error(input::UNKNOWN_FIELD, message).at(&entry.key_span).next(next)
    }
}

/// Our word for what Kafka's tools and their peers call something else.
fn other_word(key: &str) -> Option<&'static str> {
    match key.to_ascii_lowercase().replace(['_', '-', '.'], "").as_str() {
        "replicas" | "replication" | "rf" => Some("replicationFactor"),
        "numpartitions" | "partitioncount" => Some("partitions"),
        "topic" | "topicname" => Some("name"),
        "settings" | "configuration" => Some("config"),
        "groupid" => Some("group"),
        _ => None,
    }
}

impl<R: Record> Shape for Fields<R> {
    type Value = R::Value;

    fn read(reader: &mut Reader, node: &Node) -> Option<R::Value> {
        let entries = reader.map(node, R::WHAT)?;
        let mut value = R::Value::default();
        let mut seen: Vec<&Entry> = Vec::new();
        for entry in entries.iter().filter(|entry| !R::ignores(&entry.key)) {
            let Some(field) = Self::all().find(|field| field.name.eq_ignore_ascii_case(&entry.key)) else {
                reader.report(|| Self::unknown(entry));
                continue;
            };
            if let Some(first) = seen.iter().find(|first| first.key.eq_ignore_ascii_case(field.name)) {
                reader.duplicate(format_args!("the key `{}`", field.name), &first.key_span, &entry.key_span);
                continue;
            }
            seen.push(entry);
            reader.within(entry, |reader, node| (field.read)(reader, node, &mut value));
        }
        Some(value)
    }

    fn schema() -> Json {
        let property = |field: &Field<R::Value>| {
            let mut schema = (field.schema)();
            schema["description"] = field.description.trim().into();
            (field.name, schema)
        };
        let properties: Json = Self::all().map(property).collect();
        json!({"type": "object", "properties": properties, "additionalProperties": false})
    }
}
