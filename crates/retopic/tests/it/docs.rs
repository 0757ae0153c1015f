//! Keeps the generated pages of the manual true.

use std::fs;

use anyhow::Result;
use itertools::Itertools;

use crate::formats::repository;
use crate::support::retopic;

#[test]
fn the_references_are_what_the_binary_prints() -> Result<()> {
    for page in ["commands", "findings"] {
        let printed = retopic("manual").arg(page).run()?.exited(0)?.stdout;
        let saved = fs::read_to_string(repository().join(format!("docs/{page}.md")))?;
        assert!(saved == printed, "docs/{page}.md is out of date: run `cargo xtask docs`");
    }
    Ok(())
}

#[test]
fn the_reference_has_every_finding_code() -> Result<()> {
    let page = retopic("manual findings").run()?.exited(0)?.stdout;
    let mut declared = 0;
    for file in fs::read_dir(repository().join("crates/model/src/codes"))? {
        let source = fs::read_to_string(file?.path())?;
        for (code, _) in source.lines().filter_map(|line| line.split_once(" = \"")?.1.split_once("\":")) {
            assert!(page.contains(&format!("| `{code}` |")), "add the group of `{code}` to src/manual/findings.rs");
            declared += 1;
        }
    }
    assert!(page.split("\n## ").filter_map(|group| Some(group.split_once('\n')?.1.trim())).all_unique());
    assert!(declared > 100, "only {declared} codes were found in the source");
    Ok(())
}
