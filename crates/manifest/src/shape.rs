//! The kinds of value that a field can hold. Each knows how to read itself and how to describe itself to an editor.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::str::FromStr;

use retopic_model::{Spanned, config};
use serde_json::{Value as Json, json};
use strum::{VariantArray, VariantNames};

use crate::reader::Reader;
use crate::yaml::{Node, Value};

pub(crate) trait Shape {
    type Value;

    /// `None` once the reader has been told what is wrong.
    fn read(reader: &mut Reader, node: &Node) -> Option<Self::Value>;

    fn schema() -> Json;
}

/// A shape that is written as one piece of text.
pub(crate) trait Scalar {
    type Value;
    const EXPECTED: &'static str;

    fn parse(text: &str) -> Result<Self::Value, String>;

    fn schema() -> Json {
        json!({"type": "string"})
    }
}

impl<S: Scalar> Shape for S {
    type Value = S::Value;

    fn read(reader: &mut Reader, node: &Node) -> Option<S::Value> {
        S::parse(&reader.text(node, S::EXPECTED)?).map_err(|problem| reader.bad_value(&node.span, problem)).ok()
    }

    fn schema() -> Json {
        <S as Scalar>::schema()
    }
}

pub(crate) struct Text;

impl Scalar for Text {
    type Value = String;
    const EXPECTED: &'static str = "text";

    fn parse(text: &str) -> Result<String, String> {
        Ok(text.into())
    }

    fn schema() -> Json {
        json!({"type": ["string", "number", "boolean"]})
    }
}

/// Text for people. Left blank it is not stated, whereas a blank count or id is more likely a template's slip.
pub(crate) struct Remark;

impl Shape for Remark {
    type Value = Option<String>;

    fn read(reader: &mut Reader, node: &Node) -> Option<Self::Value> {
        if node.is_null() { Some(None) } else { Text::read(reader, node).map(Some) }
    }

    fn schema() -> Json {
        json!({"type": ["string", "number", "boolean", "null"]})
    }
}

pub(crate) struct Switch;

impl Scalar for Switch {
    type Value = bool;
    const EXPECTED: &'static str = "`true` or `false`";

    fn parse(text: &str) -> Result<bool, String> {
        config::boolean(text)
    }

    fn schema() -> Json {
        json!({"type": "boolean"})
    }
}

pub(crate) struct Whole<T, const MIN: i64, const MAX: i64>(PhantomData<T>);

impl<T: TryFrom<i128>, const MIN: i64, const MAX: i64> Scalar for Whole<T, MIN, MAX> {
    type Value = T;
    const EXPECTED: &'static str = "a whole number";

    fn parse(text: &str) -> Result<T, String> {
        let number = Some(config::whole_number(text)?).filter(|number| (MIN.into()..=MAX.into()).contains(number));
        number.and_then(|number| number.try_into().ok()).ok_or_else(|| format!("`{text}` is not from {MIN} to {MAX}"))
    }

    fn schema() -> Json {
        json!({"type": "integer", "minimum": MIN, "maximum": MAX})
    }
}

/// One of an enum's words.
pub(crate) struct Word<T>(PhantomData<T>);

impl<T: VariantArray + VariantNames + Copy> Scalar for Word<T> {
    type Value = T;
    const EXPECTED: &'static str = "one word";

    fn parse(text: &str) -> Result<T, String> {
        config::choice(text, <T as VariantNames>::VARIANTS).map(|index| <T as VariantArray>::VARIANTS[index])
    }

    fn schema() -> Json {
        json!({"enum": <T as VariantNames>::VARIANTS})
    }
}

/// Text that a type of the model parses itself.
pub(crate) struct Parsed<T>(PhantomData<T>);

impl<T: FromStr<Err = String>> Scalar for Parsed<T> {
    type Value = T;
    const EXPECTED: &'static str = "text";

    fn parse(text: &str) -> Result<T, String> {
        text.parse()
    }
}

/// A value that keeps its place, for findings that come later.
pub(crate) struct Placed<S>(PhantomData<S>);

impl<S: Shape> Shape for Placed<S> {
    type Value = Spanned<S::Value>;

    fn read(reader: &mut Reader, node: &Node) -> Option<Self::Value> {
        S::read(reader, node).map(|value| Spanned { value, span: node.span.clone() })
    }

    fn schema() -> Json {
        S::schema()
    }
}

pub(crate) struct List<S>(PhantomData<S>);

impl<S: Shape> Shape for List<S> {
    type Value = Vec<S::Value>;

    fn read(reader: &mut Reader, node: &Node) -> Option<Self::Value> {
        match &node.value {
            Value::Null => Some(Vec::new()),
            Value::List(items) => Some(items.iter().filter_map(|item| S::read(reader, item)).collect()),
            Value::Text(_) | Value::Map(_) => {
                reader.wrong_type(node, "a list (in `[…]`, or with `- ` before each item)");
                None
            }
        }
    }

    fn schema() -> Json {
        json!({"type": "array", "items": S::schema()})
    }
}

/// A map whose keys the user chooses.
pub(crate) struct MapOf<S>(PhantomData<S>);

impl<S: Shape> Shape for MapOf<S> {
    type Value = BTreeMap<String, S::Value>;

    fn read(reader: &mut Reader, node: &Node) -> Option<Self::Value> {
        let entries = reader.map(node, "a map")?.iter();
        Some(entries.filter_map(|entry| Some((entry.key.to_string(), reader.within(entry, S::read)?))).collect())
    }

    fn schema() -> Json {
        json!({"type": "object", "additionalProperties": S::schema()})
    }
}
