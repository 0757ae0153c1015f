//! Findings, with like ones told once.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use retopic_model::{Finding, Severity, count, few};

use crate::{Block, Detail, Note, Page, Present, Tone};

/// How many differently worded findings of one code a brief page shows.
const SHOWN_PER_CODE: usize = 10;

/// Mistakes in the input, or whatever else kept a command from running.
pub struct Problems<'a>(pub &'a [Finding]);

impl Present for Problems<'_> {
    fn page(&self, _: Detail) -> Page {
        // Enough for a manifest's first 100 errors, their count of the rest, and warnings.
        const SHOWN: usize = 150;
        let mut page = Page::default();
        let notes = self
            .0
            .iter()
            .take(SHOWN)
            .map(|finding| Block::Note(Note { subjects: String::new(), ..note(&[finding], Detail::Full) }));
        let rest = (self.0.len() > SHOWN)
            .then(|| Block::Paragraph(Tone::Plain.on(format!("… and {} more", self.0.len() - SHOWN))));
        page.section("", notes.chain(rest));
        page
    }
}

pub(super) fn errors_and_warnings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> (usize, usize) {
    let counts = findings.into_iter().counts_by(|finding| finding.severity);
    let of = |severity| counts.get(&severity).copied().unwrap_or(0);
    (of(Severity::Error), of(Severity::Warning))
}

pub(crate) fn blocks<'a>(findings: impl IntoIterator<Item = &'a Finding>, detail: Detail) -> Vec<Block> {
    let (mut positions, mut groups) = (HashMap::new(), Vec::<Vec<&Finding>>::new());
    for finding in findings {
        let key = (&finding.code, finding.severity, &finding.message, &finding.next_step, &finding.accept);
        let position = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(finding);
    }
    let kind = |group: &Vec<&'a Finding>| (Reverse(group[0].severity), &group[0].code);
    groups.sort_by_key(kind);
    let limit = if detail == Detail::Brief { SHOWN_PER_CODE } else { usize::MAX };
    let mut blocks = Vec::new();
    for ((_, code), mut like) in &groups.into_iter().chunk_by(kind) {
        blocks.extend(like.by_ref().take(limit).map(|group| Block::Note(note(&group, detail))));
        let rest: usize = like.map(|group| group.len()).sum();
        let more = format!("… and {} of the kind `{code}`; `--verbose` lists them", count(rest, "more finding"));
        blocks.extend((rest > 0).then(|| Block::Paragraph(Tone::Quiet.on(more))));
    }
    blocks
}

fn note(like: &[&Finding], detail: Detail) -> Note {
    let first = like[0];
    let mut subjects = like.iter().filter_map(|finding| finding.subject.as_deref()).unique();
    let mut message = first.message.clone();
    let mut advice: Vec<_> = first.next_step.iter().cloned().collect();
    match &first.accept {
        Some(accept) if first.is_error() => {
            let scope =
                first.subject.as_ref().filter(|_| like.len() == 1).map(|topic| format!(":{topic}")).unwrap_or_default();
            advice.push(format!(
                "To take it on: `--accept {accept}{scope}`, or in the manifest `accept: [\"{accept}\"]`."
            ));
        }
        Some(_) => message.push_str(" (accepted)"),
        None => {}
    }
    Note {
        severity: first.severity,
        code: first.code.to_string(),
        subjects: if detail == Detail::Brief { few(subjects) } else { subjects.join(", ") },
        message,
        location: first.location.as_deref().filter(|_| like.len() == 1).cloned(),
        advice,
    }
}
