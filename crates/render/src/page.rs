//! The presentation tree. All of its strings are plain text, which each format escapes in its own way.

use std::cmp::Reverse;
use std::time::Duration;

use retopic_model::{Finding, Location, Severity};

use crate::Metrics;

pub trait Present {
    fn page(&self, detail: Detail) -> Page;

    /// For a subject that monitoring can use.
    fn metrics(&self) -> Option<Metrics> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Like things are counted and long lists cut, so that any size reads at a glance.
    Brief,
    Full,
}

#[derive(Debug, Default)]
pub struct Page {
    pub title: String,
    /// The verdict. A terminal shows it last, next to the prompt; a document shows it first.
    pub summary: Vec<Text>,
    pub sections: Vec<Section>,
    /// In any order. Only HTML draws it, so it must say nothing that the sections do not.
    pub timeline: Vec<Milestone>,
}

/// The span of one piece of a run.
#[derive(Debug)]
pub struct Milestone {
    pub subject: String,
    pub outcome: Text,
    /// This and `after` are since the run's start.
    pub began: Duration,
    pub after: Duration,
}

#[derive(Debug)]
pub struct Section {
    /// Empty for none.
    pub title: String,
    /// A risk must be read. A document may fold the rest away.
    pub is_risk: bool,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub enum Block {
    Paragraph(Text),
    Table(Table),
    Note(Note),
    /// To be copied as it stands.
    Verbatim(String),
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    #[default]
    Plain,
    Quiet,
    Strong,
    Good,
    Caution,
    Bad,
}

#[derive(Debug)]
pub struct Table {
    /// A column whose cells are all empty is not drawn.
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Column {
    Left(&'static str),
    Right(&'static str),
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: Text,
    pub bar: Option<Bar>,
}

/// Lengths from 0 to 1. A plain bar has both the same. HTML also draws a column of bars as a chart, in which the
/// table's first column names the rows.
#[derive(Clone, Copy, Debug)]
pub struct Bar {
    pub before: f64,
    pub after: f64,
}

/// One finding, or several that say the same of different subjects.
#[derive(Debug)]
pub struct Note {
    pub severity: Severity,
    pub code: String,
    /// Empty for none.
    pub subjects: String,
    pub message: String,
    pub location: Option<Location>,
    pub advice: Vec<String>,
}

impl Page {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Adds a section, unless it is empty.
    pub fn section(&mut self, title: &str, blocks: impl IntoIterator<Item = Block>) {
        self.add(title, false, blocks);
    }

    pub fn risks(&mut self, title: &str, blocks: impl IntoIterator<Item = Block>) {
        self.add(title, true, blocks);
    }

    /// Adds a section of findings, the gravest first, with like ones told once.
    pub fn findings<'a>(&mut self, title: &str, findings: impl IntoIterator<Item = &'a Finding>, detail: Detail) {
        let blocks = crate::pages::findings::blocks(findings, detail);
        let is_risk = blocks.iter().any(|block| matches!(block, Block::Note(note) if note.severity > Severity::Info));
        self.add(title, is_risk, blocks);
    }

    /// As a document orders them: risks with an error first.
    pub(crate) fn risks_and_rest(&self) -> (Vec<&Section>, Vec<&Section>) {
        let (mut risks, rest): (Vec<_>, Vec<_>) = self.sections.iter().partition(|section| section.is_risk);
        risks.sort_by_key(|section| !section.notes().any(|note| note.severity == Severity::Error));
        (risks, rest)
    }

    /// Of every section, the gravest first.
    pub(crate) fn notes(&self) -> Vec<&Note> {
        let mut notes: Vec<_> = self.sections.iter().flat_map(Section::notes).collect();
        notes.sort_by_key(|note| Reverse(note.severity));
        notes
    }

    fn add(&mut self, title: &str, is_risk: bool, blocks: impl IntoIterator<Item = Block>) {
        let blocks = blocks.into_iter().filter(|block| !matches!(block, Block::Table(table) if table.rows.is_empty()));
        let blocks: Vec<_> = blocks.collect();
        if !blocks.is_empty() {
            self.sections.push(Section { title: title.into(), is_risk, blocks });
        }
    }
}

impl Section {
    fn notes(&self) -> impl Iterator<Item = &Note> {
        self.blocks.iter().filter_map(|block| if let Block::Note(note) = block { Some(note) } else { None })
    }
}

impl Note {
    pub(crate) fn headline(&self) -> String {
        if self.subjects.is_empty() { self.message.clone() } else { format!("{}: {}", self.subjects, self.message) }
    }
}

impl Block {
    pub fn table(columns: &[Column], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self::Table(Table { columns: columns.to_vec(), rows: rows.into_iter().collect() })
    }
}

impl Table {
    /// The indexes of the columns that have anything in them.
    pub fn used_columns(&self) -> Vec<usize> {
        let is_used =
            |index: &usize| self.rows.iter().any(|row| !row[*index].text.text.is_empty() || row[*index].bar.is_some());
        (0..self.columns.len()).filter(is_used).collect()
    }
}

impl Column {
    pub fn title(self) -> &'static str {
        let (Self::Left(title) | Self::Right(title)) = self;
        title
    }

    /// The title as a document writes it: `To copy` for `TO COPY`.
    pub(crate) fn heading(self) -> String {
        let mut letters = self.title().chars();
        letters.next().into_iter().chain(letters.flat_map(char::to_lowercase)).collect()
    }
}

impl Tone {
    pub fn on(self, text: impl ToString) -> Text {
        Text { text: text.to_string(), tone: self }
    }

    pub fn cell(self, text: impl ToString) -> Cell {
        Cell { text: self.on(text), bar: None }
    }

    pub fn of(severity: Severity) -> Self {
        match severity {
            Severity::Info => Self::Quiet,
            Severity::Warning => Self::Caution,
            Severity::Error => Self::Bad,
        }
    }
}

impl Cell {
    /// Draws `before` and `after` against `full`, the largest value of the column.
    pub fn with_bar(self, before: f64, after: f64, full: f64) -> Self {
        let share = |value: f64| if full > 0.0 { (value / full).clamp(0.0, 1.0) } else { 0.0 };
        Self { bar: Some(Bar { before: share(before), after: share(after) }), ..self }
    }
}
