//! Draws a page for a merge request: the verdict, the risks, then the rest folded, always within a comment's size.

mod inline;
mod layout;

use itertools::Itertools;
use layout::{Item, Part};
use retopic_model::few;

use crate::{Block, Column, Detail, Note, Page, Present, Section, Table, Text, Tone, words};

/// Of one cell or sentence, in bytes.
const LONGEST_TEXT: usize = 1000;
/// The main table stays unfolded up to this many rows.
const UNFOLDED_ROWS: usize = 20;

/// Lists every risk and every row of the main table if they fit. If not, `Brief` counts like things, and `Full`
/// lists as many as it can.
pub fn draw(subject: &dyn Present, detail: Detail) -> String {
    let (full, has_essentials) = fit(&subject.page(Detail::Full));
    if has_essentials || detail == Detail::Full { full } else { fit(&subject.page(Detail::Brief)).0 }
}

fn fit(page: &Page) -> (String, bool) {
    let head = if page.title.is_empty() { String::new() } else { format!("### {}\n\n", clipped(&page.title)) };
    let verdict = Part { head, items: page.summary.iter().map(|text| Item::block(toned(text))).collect(), tail: "" };
    let (risks, rest) = page.risks_and_rest();
    let (main, details) = rest.into_iter().partition(|section| section.title.is_empty());
    let mut left_out = 0;
    let mut parts = |sections: Vec<&Section>| {
        left_out += sections.len().saturating_sub(layout::MOST_PARTS);
        sections.into_iter().take(layout::MOST_PARTS).map(section).collect()
    };
    let ranks = [vec![verdict], parts(risks), parts(main), parts(details)];
    let (text, are_whole) = layout::fit(ranks, left_out);
    (text, matches!(are_whole, [true, true, true, _]))
}

fn clipped(text: &str) -> String {
    inline::text(&words::clipped(text, LONGEST_TEXT))
}

fn toned(text: &Text) -> String {
    let drawn = clipped(&text.text);
    if matches!(text.tone, Tone::Strong | Tone::Bad) && !drawn.is_empty() { format!("**{drawn}**") } else { drawn }
}

fn section(section: &Section) -> Part {
    let items = section.blocks.iter().flat_map(block).collect_vec();
    let (head, tail) = match (section.is_risk, section.title.as_str()) {
        (true, "") => (String::new(), ""),
        (true, title) => (format!("#### {}\n\n", clipped(title)), ""),
        (false, "") if items.len() <= UNFOLDED_ROWS => (String::new(), ""),
        (false, title) => {
            let title = inline::html(if title.is_empty() { "Details" } else { title });
            (format!("<details><summary>{title} ({})</summary>\n\n", items.len()), "</details>\n\n")
        }
    };
    Part { head, items, tail }
}

fn block(block: &Block) -> Vec<Item> {
    match block {
        Block::Paragraph(text) => vec![Item::block(toned(text))],
        Block::Table(each) => table(each),
        Block::Note(each) => vec![Item::block(note(each))],
        Block::Verbatim(text) => vec![Item::block(inline::fenced(text))],
    }
}

fn table(table: &Table) -> Vec<Item> {
    let used = table.used_columns();
    let line = |cell: &dyn Fn(usize) -> String| {
        format!("| {} |\n", used.iter().map(|&index| cell(index).replace('|', "\\|")).join(" | "))
    };
    let alignment = |index: usize| if matches!(table.columns[index], Column::Right(_)) { "--:" } else { "---" };
    let mut header = line(&|index| table.columns[index].heading()) + &line(&|index| alignment(index).into());
    let rows = table.rows.iter().enumerate().map(|(number, row)| match number {
        // A row past these has no chance of a place, and need only be counted.
        layout::MOST_ITEMS.. => Item { text: String::new(), continues: true },
        _ => {
            Item { text: std::mem::take(&mut header) + &line(&|index| toned(&row[index].text)), continues: number > 0 }
        }
    });
    rows.collect()
}

fn note(note: &Note) -> String {
    let subjects = match note.subjects.len() {
        0 => String::new(),
        1..=LONGEST_TEXT => format!(" {}", clipped(&note.subjects)),
        _ => format!(" {}", clipped(&few(note.subjects.split(", ")))),
    };
    let first = format!("- **{}** `{}`{subjects}: {}", note.severity, note.code, clipped(&note.message));
    let place = note.location.iter().map(|at| format!("at `{}:{}:{}`", at.file, at.line, at.column));
    let rest = place.chain(note.advice.iter().cloned()).map(|line| format!("<br>{}", clipped(&line)));
    std::iter::once(first).chain(rest).collect()
}
