//! Reads a record's version from its JSON value or from a header.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use retopic_kafka::batch::Record;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// A schema registry's serializer starts a value with this byte and a schema id of four.
const REGISTRY_MAGIC: u8 = 0;

/// A JSON pointer, or `header:NAME`.
#[derive(Clone, Debug)]
pub struct VersionField {
    typed: String,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    Header(String),
    Pointer(Vec<String>),
}

impl FromStr for VersionField {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let source = match (text.strip_prefix('/'), text.split_once(':')) {
            (Some(path), _) => {
                Source::Pointer(path.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
            }
            (None, Some((kind, name))) if kind.eq_ignore_ascii_case("header") && !name.is_empty() => {
                Source::Header(name.into())
            }
            _ => return Err("write a JSON pointer such as `/order/version`, or `header:NAME`".into()),
        };
        Ok(Self { typed: text.into(), source })
    }
}

impl fmt::Display for VersionField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

impl VersionField {
    pub(super) fn read(&self, record: &Record<'_>) -> Option<i64> {
        match &self.source {
            Source::Header(name) => from_header(record.last_header(name.as_bytes())?),
            Source::Pointer(path) => from_json(record.value?, path),
        }
    }
}

fn from_header(bytes: &[u8]) -> Option<i64> {
    let as_text = str::from_utf8(bytes).ok().filter(|text| !text.contains(char::is_control));
    match as_text {
        Some(text) => from_text(text),
        None => {
            bytes.try_into().map(i64::from_be_bytes).or(bytes.try_into().map(|it| i32::from_be_bytes(it).into())).ok()
        }
    }
}

fn from_json(value: &[u8], path: &[String]) -> Option<i64> {
    let json = if value.first() == Some(&REGISTRY_MAGIC) { value.get(5..)? } else { value };
    match Seek(path).deserialize(&mut serde_json::Deserializer::from_slice(json)).ok()?? {
        Value::Number(number) => number.as_i64().or_else(|| {
            number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < i64::MAX as f64).map(|whole| whole as i64)
        }),
        Value::String(text) => from_text(&text),
        _ => None,
    }
}

/// A time counts in nanoseconds.
fn from_text(text: &str) -> Option<i64> {
    text.trim().parse().ok().or_else(|| text.parse::<Timestamp>().ok()?.as_nanosecond().try_into().ok())
}

/// Follows a path, and builds nothing of what lies beside it.
#[derive(Clone, Copy)]
struct Seek<'p>(&'p [String]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = Option<Value>;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        match self.0.split_first() {
            Some((step, rest)) => input.deserialize_any(Step(step, Seek(rest))),
            None => de::Deserialize::deserialize(input).map(Some),
        }
    }
}

struct Step<'p>(&'p str, Seek<'p>);

impl<'de> Visitor<'de> for Step<'_> {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut members: M) -> Result<Self::Value, M::Error> {
        let mut found = None;
        while let Some(is_wanted) = members.next_key_seed(IsName(self.0))? {
            if is_wanted {
                found = members.next_value_seed(self.1)?;
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<Self::Value, S::Error> {
        for _ in 0..self.0.parse::<usize>().map_err(de::Error::custom)? {
            if items.next_element::<IgnoredAny>()?.is_none() {
                return Ok(None);
            }
        }
        let found = items.next_element_seed(self.1)?.flatten();
        while items.next_element::<IgnoredAny>()?.is_some() {}
        Ok(found)
    }
}

struct IsName<'p>(&'p str);

impl<'de> DeserializeSeed<'de> for IsName<'_> {
    type Value = bool;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<bool, D::Error> {
        input.deserialize_bytes(self)
    }
}

impl Visitor<'_> for IsName<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a member's name")
    }

    fn visit_bytes<E>(self, name: &[u8]) -> Result<bool, E> {
        Ok(name == self.0.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(field: &str, value: &[u8]) -> Option<i64> {
        let record =
            Record { offset: 0, timestamp_ms: 0, key: None, value: Some(value), raw_headers: &[0], payload: &[] };
        field.parse::<VersionField>().unwrap().read(&record)
    }

    #[test]
    fn follows_a_pointer() {
        assert_eq!(read("/a~1b/1/v", br#"{"v": 1, "a/b": [{"v": 2}, {"x": [], "v": 3}, 4]}"#), Some(3));
        assert_eq!(read("/v", b"\0\0\0\0\x07{\"v\": \"12\"}"), Some(12));
        assert_eq!(read("/v", br#"{"v": 1e3}"#), Some(1000));
        assert_eq!(read("/v", br#"{"v": "1970-01-01T01:00:01+01:00"}"#), Some(1_000_000_000));
    }

    #[test]
    fn anything_else_has_no_version() {
        let deep = format!("{{\"v\": {}", "[".repeat(100_000));
        for value in ["", "7", "not json", "[1]", "{}", r#"{"v": 1.5}"#, r#"{"v": null}"#, r#"{"v": 1, "#, &deep] {
            assert_eq!(read("/v", value.as_bytes()), None);
        }
        assert!("version".parse::<VersionField>().is_err());
    }

    #[test]
    fn a_header_is_text_or_a_big_endian_integer() {
        let headers: [&[u8]; 5] = [b"1234", &300i32.to_be_bytes(), &7i64.to_be_bytes(), b"1.10", b""];
        assert_eq!(headers.map(from_header), [Some(1234), Some(300), Some(7), None, None]);
    }
}
