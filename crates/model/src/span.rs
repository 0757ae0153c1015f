//! Places in the files that users hand in.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

/// A cheap pointer into a file; [`Span::location`] makes it fit to show.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub file: Arc<SourceFile>,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// Of the first byte within `file.text`.
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The source line, cut down around the place if it is long.
    pub source: String,
    /// How many characters of `source` come before the place.
    pub source_column: u32,
}

impl Span {
    pub fn location(&self) -> Location {
        // A whole JSON manifest can be one line, and each of its findings keeps a copy of what is shown.
        const REACH: usize = 100;
        let text = &self.file.text;
        let (before, after) = text.split_at(text.floor_char_boundary(self.offset));
        let in_line = |c: &char| !matches!(c, '\n' | '\r');
        let before: Vec<char> = before.chars().rev().take_while(in_line).take(REACH).collect();
        let after = after.chars().take_while(in_line).take(REACH);
        Location {
            file: self.file.name.clone(),
            line: self.line,
            column: self.column,
            source_column: before.len() as u32,
            source: before.into_iter().rev().chain(after).collect(),
        }
    }
}
