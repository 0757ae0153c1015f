//! What users stored opens whole in every later release. The files in `version-1` are never edited.

use retopic_engine::documents;
use retopic_model::{Document, SourceFile};
use serde_json::Value;

fn assert_opens_whole<T: Document>(text: &str, open: fn(SourceFile) -> retopic_engine::Result<T>) {
    let mut written = Vec::new();
    let opened = open(SourceFile { name: "stored.json".into(), text: text.into() }).expect("the file opens");
    opened.write_json(&mut written).expect("memory takes it");
    assert_eq!(serde_json::from_slice::<Value>(&written).ok(), serde_json::from_str(text).ok());
}

#[test]
fn a_plan_of_version_1_opens_whole() {
    assert_opens_whole(include_str!("version-1/plan.json"), documents::plan);
}

#[test]
fn a_snapshot_of_version_1_opens_whole() {
    assert_opens_whole(include_str!("version-1/snapshot.json"), documents::snapshot);
}
