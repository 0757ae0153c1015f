//! The manifest's JSON Schema, for editors.

use serde_json::{Value as Json, json};

use crate::fields::config;
use crate::fields::document::Document;
use crate::record::Fields;
use crate::shape::Shape;

pub(crate) const TITLE: &str = "retopic manifest";

/// Built from the tables that read a manifest, in the draft that editors support best.
///
/// It describes the usual spelling. The reader also takes quoted numbers and other letter case.
pub fn schema() -> Json {
    let mut schema = Fields::<Document>::schema();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = TITLE.into();
    schema["description"] = "The desired state of Kafka topics. What is not declared is not managed.".into();
    schema["patternProperties"] = json!({"^x-": {"description": "A place for YAML anchors."}, r"^\$schema$": {}});
    schema["definitions"] = json!({"config": config::definition()});
    schema
}
