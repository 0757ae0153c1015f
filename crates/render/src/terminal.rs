//! Draws a page for a terminal or a log.

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::{Bar, Block, Column, Note, Page, Table, Tone};

const BAR_WIDTH: usize = 12;

#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub colour: bool,
    pub bars: bool,
}

pub fn draw(page: &Page, look: Look) -> String {
    let mut pen = Pen { out: String::new(), look };
    if !page.title.is_empty() {
        pen.line("", &page.title, Tone::Strong);
    }
    for section in &page.sections {
        pen.gap();
        let indent = if section.title.is_empty() { "" } else { "  " };
        if !section.title.is_empty() {
            pen.line("", &section.title, Tone::Strong);
        }
        for block in &section.blocks {
            match block {
                Block::Paragraph(text) => pen.line(indent, &text.text, text.tone),
                Block::Table(table) => pen.table(indent, table),
                Block::Note(note) => pen.note(indent, note),
                Block::Verbatim(text) => text.lines().for_each(|line| pen.line(indent, line, Tone::Plain)),
            }
        }
    }
    if !page.summary.is_empty() {
        pen.gap();
    }
    page.summary.iter().for_each(|text| pen.line("", &text.text, text.tone));
    pen.out
}

/// Text from a manifest or a broker must not move the cursor, recolour the screen or fake a line.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

struct Pen {
    out: String,
    look: Look,
}

impl Pen {
    fn put(&mut self, text: &str, tone: Tone) {
        let style = match tone {
            _ if !self.look.colour || text.is_empty() => Style::new(),
            Tone::Plain => Style::new(),
            Tone::Quiet => Style::new().dimmed(),
            Tone::Strong => Style::new().bold(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Caution => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
        };
        let _infallible = write!(self.out, "{style}{}{style:#}", harmless(text));
    }

    fn end_line(&mut self) {
        self.out.truncate(self.out.trim_end_matches(' ').len());
        self.out.push('\n');
    }

    fn line(&mut self, indent: &str, text: &str, tone: Tone) {
        self.out.push_str(indent);
        self.put(text, tone);
        self.end_line();
    }

    fn gap(&mut self) {
        if !self.out.is_empty() {
            self.out.push('\n');
        }
    }

    fn spaces(&mut self, count: usize) {
        self.out.extend(std::iter::repeat_n(' ', count));
    }

    fn table(&mut self, indent: &str, table: &Table) {
        let measure = |index: usize| {
            let widest = table.rows.iter().map(|row| harmless(&row[index].text.text).width()).max().unwrap_or(0);
            let has_bars = self.look.bars && table.rows.iter().any(|row| row[index].bar.is_some());
            (index, widest.max(table.columns[index].title().width()), has_bars)
        };
        let columns: Vec<_> = table.used_columns().into_iter().map(measure).collect();
        let header: Vec<_> = table.columns.iter().map(|column| Tone::Quiet.cell(column.title())).collect();
        let has_titles = table.columns.iter().any(|column| !column.title().is_empty());
        for row in has_titles.then_some(&header).into_iter().chain(&table.rows) {
            self.out.push_str(indent);
            for &(index, width, has_bars) in &columns {
                let (cell, is_right) = (&row[index], matches!(table.columns[index], Column::Right(_)));
                let padding = width - harmless(&cell.text.text).width();
                self.spaces(if is_right { padding } else { 0 });
                self.put(&cell.text.text, cell.text.tone);
                self.spaces(if is_right { 0 } else { padding });
                if has_bars {
                    self.bar(cell.bar.unwrap_or(Bar { before: 0.0, after: 0.0 }));
                }
                self.spaces(2);
            }
            self.end_line();
        }
    }

    /// What stays is solid, what is gained is shaded, and what is lost is faint.
    fn bar(&mut self, bar: Bar) {
        let [before, after] = [bar.before, bar.after].map(|share| (share * BAR_WIDTH as f64).round() as usize);
        self.spaces(1);
        self.put(&"█".repeat(before.min(after)), Tone::Plain);
        self.put(&"▓".repeat(after.saturating_sub(before)), Tone::Good);
        self.put(&"░".repeat(before.saturating_sub(after)), Tone::Quiet);
        self.spaces(BAR_WIDTH - before.max(after));
    }

    fn note(&mut self, indent: &str, note: &Note) {
        self.out.push_str(indent);
        self.put(&format!("{}[{}]", note.severity, note.code), Tone::of(note.severity));
        if !note.subjects.is_empty() {
            self.spaces(1);
            self.put(&note.subjects, Tone::Strong);
        }
        self.line(": ", &note.message, Tone::Plain);
        let indent = format!("{indent}    ");
        if let Some(place) = &note.location {
            let (source, number) = (place.source.replace('\t', " "), place.line.to_string());
            let before: String = source.chars().take(place.source_column as usize).collect();
            self.line(&indent, &format!("at {}:{}:{}", place.file, place.line, place.column), Tone::Quiet);
            self.line(&indent, &format!("{number} | {source}"), Tone::Plain);
            let caret = format!("{} | {}^", " ".repeat(number.len()), " ".repeat(harmless(&before).width()));
            self.line(&indent, &caret, Tone::of(note.severity));
        }
        note.advice.iter().for_each(|advice| self.line(&indent, advice, Tone::Plain));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_line_breaks_stay_text() {
        let mut page = Page::new("a\u{1b}[2Jb");
        page.section("", [Block::table(&[Column::Left("OWNER")], [vec![Tone::Plain.cell("x\ny")]])]);
        assert_eq!(draw(&page, Look::default()), "a\\u{1b}[2Jb\n\nOWNER\nx\\ny\n");
    }
}
