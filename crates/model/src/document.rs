//! The envelope of every JSON document that retopic writes, and small serde adapters for their fields.

use std::io::{self, BufWriter, Write};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Overrides;

/// A value that is stored or printed as a JSON document with `format` and `version`.
pub trait Document: Serialize {
    const FORMAT: &'static str;
    const VERSION: u32;

    fn write_json(&self, output: &mut dyn Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Envelope<'a, T: ?Sized> {
            format: &'static str,
            version: u32,
            #[serde(flatten)]
            body: &'a T,
        }
        write_json(output, &Envelope { format: Self::FORMAT, version: Self::VERSION, body: self })
    }
}

/// Writes JSON with a line per item of each top-level list, so that it diffs and greps well and stays compact.
pub fn write_json(output: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // The serializer writes in tiny pieces, each of which would be a dynamic call.
    let mut output = BufWriter::with_capacity(1 << 16, output);
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut output,
        LinePerItem { depth: 0, has_items: false },
    ))?;
    output.write_all(b"\n")?;
    output.flush()
}

struct LinePerItem {
    depth: usize,
    has_items: bool,
}

impl serde_json::ser::Formatter for LinePerItem {
    fn begin_array<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.depth += 1;
        self.has_items &= self.depth > 1;
        output.write_all(b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, output: &mut W, first: bool) -> io::Result<()> {
        self.has_items = true;
        output.write_all(if first { b"" } else { b"," })?;
        output.write_all(if self.depth == 1 { b"\n  " } else { b"" })
    }

    fn end_array<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.depth -= 1;
        output.write_all(if self.depth == 0 && self.has_items { b"\n]" } else { b"]" })
    }
}

pub(crate) fn yes() -> bool {
    true
}

pub(crate) fn is_true(flag: &bool) -> bool {
    *flag
}

pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}

/// Config values are text to Kafka, but people write `2` and `true` without quotes.
pub(crate) fn scalars_as_text<'de, D: Deserializer<'de>>(input: D) -> Result<Overrides, D::Error> {
    std::collections::BTreeMap::<String, Value>::deserialize(input)?
        .into_iter()
        .map(|(key, value)| match value {
            Value::Null => Ok((key, None)),
            Value::String(text) => Ok((key, Some(text))),
            Value::Bool(_) | Value::Number(_) => Ok((key, Some(value.to_string()))),
            Value::Array(_) | Value::Object(_) => {
                Err(serde::de::Error::custom(format!("config `{key}` must be one value")))
            }
        })
        .collect()
}
