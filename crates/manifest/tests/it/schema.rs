//! The schema lists what the reader takes.

use serde_json::Value;

fn undescribed(schema: &Value) -> Vec<String> {
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let own = properties.filter(|(_, field)| field["description"].as_str().is_none_or(str::is_empty));
    let inner: Vec<&Value> = match schema {
        Value::Object(map) => map.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    own.map(|(name, _)| name.clone()).chain(inner.into_iter().flat_map(undescribed)).collect()
}

#[test]
fn every_field_has_a_description() {
    assert_eq!(undescribed(&retopic_manifest::schema()), Vec::<String>::new());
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
