//! Files, folders and encodings.

use std::fs;

use retopic_manifest::{load, read_text};
use retopic_model::Preset;
use tempfile::TempDir;

pub(crate) fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

#[test]
fn a_folder_is_one_manifest_without_its_policy_and_what_retopic_wrote() {
    let schema = retopic_manifest::schema().to_string();
    let folder = folder(&[
        ("main/a.yaml", b"policy: {file: ../rules.yaml, partitions: {max: 9}}\ntopics: [{name: a}]"),
        ("rules.yaml", b"preset: test\npartitions: {min: 2, max: 99}"),
        ("team/deep/b.YML", b"topics: [{name: b}]"),
        ("team/c.json", br#"{"topics": [{"name": "c"}]}"#),
        ("plan.json", br#"{"format": "retopic.plan", "topics": [{"name": "a", "status": "change"}]}"#),
        ("schema.json", schema.as_bytes()),
        (".retopic/runs/x.json", b"{"),
        ("README.md", b"{"),
    ]);
    let manifest = load(&[folder.path().into(), folder.path().join("team/c.json")], None).unwrap().manifest;
    assert_eq!(manifest.topics.iter().map(|topic| topic.name.as_str()).collect::<Vec<_>>(), ["a", "c", "b"]);
    let policy = manifest.policy.unwrap();
    assert_eq!((policy.preset, policy.partitions.min, policy.partitions.max), (Some(Preset::Test), Some(2), Some(9)));
}

#[test]
fn errors_of_several_files_come_together() {
    let folder = folder(&[
        ("a.yaml", b"topics: [{name: a}]\npolicy: {file: missing.yaml}"),
        ("b.yaml", b"topics:\n- name: a"),
        ("c.yaml", b"topics: ["),
    ]);
    let found = load(&[folder.path().into(), folder.path().join("typo.yaml")], None).unwrap_err();
    let codes: Vec<_> = found.iter().map(|error| error.code.as_str()).collect();
    assert_eq!(codes, ["unreadable", "unreadable", "duplicate", "syntax"]);
    assert!(found[2].message.ends_with("a.yaml:1") && found[2].location.as_ref().unwrap().file.ends_with("b.yaml"));
}

#[test]
fn an_empty_folder_is_refused() {
    assert_eq!(load(&[folder(&[]).path().into()], None).unwrap_err()[0].code.as_str(), "empty-manifest");
}

#[test]
fn a_byte_order_mark_chooses_the_encoding_and_other_bytes_are_refused() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| "\u{feff}é: 1".encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>();
    let read = |bytes: &[u8]| read_text(&folder(&[("f", bytes)]).path().join("f")).map_err(|error| error.message);
    for bytes in ["\u{feff}é: 1".into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(read(&bytes).unwrap().text, "é: 1");
    }
    assert!(read(b"a: 1\nb: caf\xe9").unwrap_err().ends_with("(line 2)"));
    assert!(read(b"a\0:\0").unwrap_err().contains("not UTF-8"));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(513 << 20).unwrap();
    assert_eq!(read_text(file.path()).unwrap_err().code.as_str(), "too-large");
}
