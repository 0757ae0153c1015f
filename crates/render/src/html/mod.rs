//! Draws a page as one HTML file that needs no network. It reads without its script, which adds filter and sort.

mod charts;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::terminal::harmless;
use crate::{Block, Cell, Column, Note, Page, Section, Table, Tone, words};

const STYLE: &str = include_str!("../../web/page.css");
const SCRIPT: &str = include_str!("../../web/page.js");
const NO_NETWORK: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// A text of more bytes than this, such as a list of a thousand topics, is folded.
const FOLD_ABOVE: usize = 500;

pub fn draw(page: &Page) -> String {
    let (risks, mut details) = page.risks_and_rest();
    // Charts come before the other tables, but after the words that introduce a page.
    let introduction = details.iter().take_while(|section| tables(section).next().is_none()).count();
    details[introduction..].sort_by_key(|section| tables(section).flat_map(charts::columns).next().is_none());
    let verdict = page.summary.first().map_or(Tone::Plain, |text| text.tone);
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(NO_NETWORK);
                title { (harmless(&page.title)) }
                style { (PreEscaped(STYLE)) }
                script { (PreEscaped(SCRIPT)) }
            }
            body {
                header {
                    h1 { (prose(&page.title)) }
                    input #filter type="search" placeholder="Filter" aria-label="Filter rows and findings";
                }
                main {
                    .verdict.(name(verdict)) { @for text in &page.summary { p { (prose(&text.text)) } } }
                    @for each in risks { (section(each)) }
                    @if !page.timeline.is_empty() {
                        section { h2 { "Timeline" } (charts::timeline(&page.timeline)) }
                    }
                    @for each in details { (section(each)) }
                }
                footer { "retopic " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    document.into_string() + "\n"
}

fn tables(section: &Section) -> impl Iterator<Item = &Table> {
    section.blocks.iter().filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None })
}

fn section(section: &Section) -> Markup {
    let runs = section.blocks.chunk_by(|a, b| !matches!(a, Block::Table(_)) && !matches!(b, Block::Table(_)));
    html! {
        section {
            @if !section.title.is_empty() { h2 { (prose(&section.title)) } }
            @else if !section.is_risk { h2 { "Details" } }
            @for run in runs {
                @if let [alone @ Block::Table(_)] = run { (block(alone)) }
                @else { .list { .items { @for each in run { (block(each)) } } } }
            }
        }
    }
}

fn block(block: &Block) -> Markup {
    match block {
        Block::Paragraph(text) => html! { div class=[class(text.tone)] { (folded(&text.text)) } },
        Block::Table(each) => table(each),
        Block::Note(each) => note(each),
        Block::Verbatim(text) => html! { pre { (text.lines().map(harmless).join("\n")) } },
    }
}

fn table(table: &Table) -> Markup {
    let used = table.used_columns();
    let is_number = |index: usize| matches!(table.columns[index], Column::Right(_));
    html! {
        (charts::of_bars(table))
        .list {
            .scroll { table {
                thead { tr { @for &index in &used {
                    th.number[is_number(index)] scope="col" { button type="button" { (table.columns[index].heading()) } }
                } } }
                tbody.items { @for row in &table.rows {
                    tr { @for &index in &used { (cell(&row[index], is_number(index))) } }
                } }
            } }
        }
    }
}

fn cell(cell: &Cell, is_number: bool) -> Markup {
    let classes = is_number.then_some("number").into_iter().chain(class(cell.text.tone)).join(" ");
    html! {
        td class=[(!classes.is_empty()).then_some(classes)] data-value=[cell.bar.map(|bar| bar.after)] {
            (folded(&cell.text.text))
            @if let Some(bar) = cell.bar { (charts::in_cell(bar)) }
        }
    }
}

fn note(note: &Note) -> Markup {
    html! {
        article.note.(name(Tone::of(note.severity))) {
            .kind { b { (note.severity) } " " code { (note.code) } " " }
            @if !note.subjects.is_empty() { .subjects { (folded(&note.subjects)) " " } }
            div { (folded(&note.message)) " " }
            @if let Some(at) = &note.location {
                pre { (harmless(&at.file)) ":" (at.line) ":" (at.column) "\n" (harmless(&at.source.replace('\t', " "))) }
            }
            @for advice in &note.advice { .advice { (prose(advice)) " " } }
        }
    }
}

fn folded(text: &str) -> Markup {
    if text.len() <= FOLD_ABOVE {
        return prose(text);
    }
    html! { details { summary { (prose(&words::clipped(text, FOLD_ABOVE / 4))) } (prose(text)) } }
}

/// Messages put code between backticks.
fn prose(text: &str) -> Markup {
    let text = harmless(text);
    if !text.matches('`').count().is_multiple_of(2) {
        return html! { (text) };
    }
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn class(tone: Tone) -> Option<&'static str> {
    (tone != Tone::Plain).then(|| name(tone))
}

fn name(tone: Tone) -> &'static str {
    tone.into()
}
