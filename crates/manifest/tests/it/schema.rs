//! The schema and the manual list what the reader takes.

use serde_json::Value;

/// Every field at any depth, with its schema.
fn fields(schema: &Value) -> Vec<(&String, &Value)> {
    let own = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let inner: Vec<&Value> = match schema {
        Value::Object(map) => map.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    own.chain(inner.into_iter().flat_map(fields)).collect()
}

#[test]
fn every_field_has_a_description() {
    for (name, field) in fields(&retopic_manifest::schema()) {
        assert!(field["description"].as_str().is_some_and(|text| !text.is_empty()), "{name}");
    }
}

#[test]
fn the_manual_names_every_field_and_rule_and_its_example_is_the_tested_one() {
    let manual = [include_str!("../../../../docs/manifest.md"), include_str!("../../../../docs/policy.md")].concat();
    let mut schema = retopic_manifest::schema();
    schema["definitions"].take();
    for (name, _) in fields(&schema) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
    assert!(manual.contains(crate::EVERYTHING));
}

#[test]
fn a_name_entry_has_fields_that_a_match_entry_lacks() {
    let schema = retopic_manifest::schema();
    let kinds = &schema["properties"]["topics"]["items"]["oneOf"];
    assert_eq!(
        (&kinds[0]["required"][0], &kinds[0]["properties"]["partitions"]["minimum"]),
        (&"name".into(), &1.into())
    );
    assert_eq!((&kinds[1]["required"][0], &kinds[1]["properties"]["partitions"]), (&"match".into(), &Value::Null));
}
