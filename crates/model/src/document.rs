//! The envelope of every JSON document that retopic writes, and small serde adapters for their fields.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Overrides;

/// A value that is stored or printed as a JSON document with `format` and `version`.
pub trait Document: Serialize {
    const FORMAT: &'static str;
    const VERSION: u32;

    fn enveloped(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Envelope<'a, T: ?Sized> {
            format: &'static str,
            version: u32,
            #[serde(flatten)]
            body: &'a T,
        }
        Envelope { format: Self::FORMAT, version: Self::VERSION, body: self }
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
