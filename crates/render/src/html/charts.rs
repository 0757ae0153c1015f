//! Charts, as boxes that the style sheet sizes.

use std::time::Duration;

use itertools::Itertools;
use maud::{Markup, html};

use super::name;
use crate::terminal::harmless;
use crate::{Bar, Cell, Milestone, Table, words};

/// In a longer table each column of a chart shows the tallest of several rows.
const COLUMNS: usize = 128;
/// With more columns, only the first and the last are named.
const NAMED_COLUMNS: usize = 12;
/// About how many lanes a timeline has at most. Beyond that, like things that ended close together share one.
const LANES: usize = 24;

/// The indexes of the columns that hold bars.
pub(super) fn columns(table: &Table) -> impl Iterator<Item = usize> {
    (0..table.columns.len()).filter(|&index| table.rows.iter().any(|row| row[index].bar.is_some()))
}

pub(super) fn of_bars(table: &Table) -> Markup {
    let changes = table.rows.iter().flatten().filter_map(|cell| cell.bar).any(|bar| bar.before != bar.after);
    html! {
        @if columns(table).next().is_some() {
            @if changes { p.legend { i.before {} "before" i.after {} "after" } }
            .charts { @for index in columns(table) { (chart(table, index, changes)) } }
        }
    }
}

fn chart(table: &Table, index: usize, changes: bool) -> Markup {
    let height = |row: &[Cell]| row[index].bar.map_or(0.0, |bar| bar.before.max(bar.after));
    let taller = |a: &&Vec<Cell>, b: &&Vec<Cell>| height(a).total_cmp(&height(b));
    let step = table.rows.len().div_ceil(COLUMNS);
    let rows = table.rows.chunks(step).filter_map(|rows| rows.iter().max_by(taller)).collect_vec();
    let (subject, measure) = (table.columns[0].heading().to_lowercase(), table.columns[index].heading());
    let label = |row: &[Cell]| harmless(&row[0].text.text).into_owned();
    let reading = |row: &[Cell]| format!("{subject} {}: {}", label(row), harmless(&row[index].text.text));
    let tallest = rows.iter().copied().max_by(taller).map(|row| format!("Tallest is {}", reading(row)));
    let (first, last) = (table.rows.first(), table.rows.last());
    html! {
        figure {
            figcaption {
                b { (measure) ", by " (subject) }
                span.quiet { @if let Some(tallest) = tallest { (tallest) } @if step > 1 { "; each column is the tallest of " (step) } }
            }
            .columns aria-hidden="true" {
                @for row in &rows {
                    div title=(reading(row)) {
                        @if let Some(bar) = row[index].bar {
                            @if changes { i.before style={ "height:" (percent(bar.before)) } {} }
                            i.after style={ "height:" (percent(bar.after)) } {}
                        }
                    }
                }
            }
            @if rows.len() <= NAMED_COLUMNS { .axis.each { @for row in &rows { span { (label(row)) } } } }
            @else { .axis { @for row in first.into_iter().chain(last) { span { (label(row)) } } } }
        }
    }
}

pub(super) fn in_cell(bar: Bar) -> Markup {
    html! {
        span.bar {
            @if bar.before != bar.after { i.before style={ "width:" (percent(bar.before)) } {} }
            i.after style={ "width:" (percent(bar.after)) } {}
        }
    }
}

/// A lane runs from the first write of its members to the end of the last.
pub(super) fn timeline(milestones: &[Milestone]) -> Markup {
    let end = milestones.iter().map(|each| each.after).max().unwrap_or_default().max(Duration::from_millis(1));
    let sorted = milestones.iter().sorted_by_key(|each| (&each.outcome.text, each.after)).collect_vec();
    let like = sorted.chunk_by(|a, b| a.outcome.text == b.outcome.text);
    let lanes = like.flat_map(|like| like.chunks(milestones.len().div_ceil(LANES)));
    let lanes = lanes.filter_map(<[_]>::split_last).sorted_by_key(|(last, _)| last.after);
    html! {
        .timeline {
            @for (last, others) in lanes {
                span { (harmless(&last.subject)) @if !others.is_empty() { " and " (others.len()) " more" } }
                @let began = others.iter().map(|each| each.began).fold(last.began, Duration::min);
                @let [left, width] = [began, last.after.saturating_sub(began)].map(|time| percent(time.div_duration_f64(end)));
                span.lane.(name(last.outcome.tone)) { i style={ "margin-left:" (left) ";width:" (width) } {} }
                span.(name(last.outcome.tone)) { (last.outcome.text) " after " (words::duration(last.after)) }
            }
            span {}
            .axis { @for quarter in 0..=4 { span { (words::duration(end * quarter / 4)) } } }
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}
