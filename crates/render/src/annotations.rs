//! Draws a page's findings so that a merge request shows each beside its line.

use std::collections::HashMap;
use std::io::{self, Write};

use itertools::Itertools;
use retopic_model::{Location, Severity};
use serde::Serialize;

use crate::terminal::harmless;
use crate::{Note, Page};

/// Workflow commands for GitHub Actions, errors first, and then the verdict.
pub fn github(page: &Page, output: &mut dyn Write) -> io::Result<()> {
    let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(&harmless(text)).replace(':', "%3A").replace(',', "%2C");
    for note in page.notes() {
        let command = match note.severity {
            Severity::Info => "notice",
            Severity::Warning => "warning",
            Severity::Error => "error",
        };
        let place =
            note.location.as_ref().map(|at| format!("file={},line={},col={},", property(path(at)), at.line, at.column));
        let (place, title) = (place.unwrap_or_default(), property(&note.code));
        writeln!(output, "::{command} {place}title={title}::{}", data(&sentences(note).join("\n")))?;
    }
    page.summary.iter().try_for_each(|text| writeln!(output, "{}", harmless(&text.text)))
}

/// A Code Quality report for GitLab.
pub fn gitlab(page: &Page, output: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Issue<'a> {
        description: String,
        check_name: &'a str,
        fingerprint: String,
        severity: &'static str,
        location: Place<'a>,
    }
    #[derive(Serialize)]
    struct Place<'a> {
        path: &'a str,
        lines: Lines,
    }
    #[derive(Serialize)]
    struct Lines {
        begin: u32,
    }

    // GitLab tells new findings from old by fingerprint, so it holds no line, and drops all but one of equal ones.
    let mut seen = HashMap::new();
    let issues = page.notes().into_iter().map(|note| {
        let (path, begin) = note.location.as_ref().map_or((".", 1), |at| (path(at), at.line));
        let repeat = seen.entry((path, &note.code, &note.subjects)).and_modify(|times| *times += 1).or_insert(1);
        Issue {
            description: sentences(note).join(" — "),
            check_name: &note.code,
            fingerprint: format!("{path}:{}:{}:{repeat}", note.code, note.subjects),
            severity: match note.severity {
                Severity::Info => "info",
                Severity::Warning => "minor",
                Severity::Error => "major",
            },
            location: Place { path, lines: Lines { begin } },
        }
    });
    retopic_model::write_json(output, &issues.collect_vec())
}

/// Neither service finds a file whose path starts with `./`.
fn path(at: &Location) -> &str {
    at.file.trim_start_matches("./")
}

fn sentences(note: &Note) -> Vec<String> {
    std::iter::once(&note.headline()).chain(&note.advice).map(|text| harmless(text).into_owned()).collect()
}
