//! How values are worded, the same on every page.

use std::fmt::Display;
use std::time::Duration;

use retopic_model::{BrokerId, Shape, Size, config};

use crate::{Cell, Tone};

pub(crate) fn duration(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", time.as_millis()),
        1..10 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 10..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

/// The start of a text of more than `bytes`.
pub(crate) fn clipped(text: &str, bytes: usize) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(bytes));
    if rest.is_empty() { kept.into() } else { format!("{kept} …") }
}

pub(crate) fn size(size: Option<Size>) -> String {
    size.map_or("unknown".into(), |size| size.to_string())
}

pub(crate) fn brokers(ids: &[BrokerId]) -> String {
    format!("[{}]", itertools::join(ids, ","))
}

/// `before → after`, or the one value, quietly, where nothing changes.
pub(crate) fn change<T: Display + PartialEq>(before: Option<T>, after: Option<T>) -> Cell {
    match (before, after) {
        (Some(before), Some(after)) if before != after => Tone::Plain.cell(format!("{before} → {after}")),
        (Some(value), _) => Tone::Quiet.cell(value),
        (None, Some(value)) => Tone::Plain.cell(value),
        (None, None) => Cell::default(),
    }
}

/// The cells for partitions and for the factor.
pub(crate) fn shapes(before: Option<&Shape>, after: Option<&Shape>) -> [Cell; 2] {
    let factor = |shape: &Shape| match shape.highest_replication_factor {
        Some(highest) => format!("{}–{highest}", shape.replication_factor),
        None => shape.replication_factor.to_string(),
    };
    let partitions = |shape: &Shape| shape.partitions;
    [change(before.map(partitions), after.map(partitions)), change(before.map(factor), after.map(factor))]
}

/// `retention.ms 7d → 3d`, for each override that differs.
pub(crate) fn config_changes(before: Option<&Shape>, after: Option<&Shape>) -> Vec<String> {
    let describe = |(key, new): (&String, &Option<String>)| {
        let show =
            |value: &Option<String>| value.as_ref().map_or("inherited".into(), |value| config::readable(key, value));
        match before.map(|shape| shape.config.get(key).unwrap_or(&None)) {
            None => Some(format!("{key} {}", show(new))),
            Some(old) => (old != new).then(|| format!("{key} {} → {}", show(old), show(new))),
        }
    };
    after.iter().flat_map(|shape| &shape.config).filter_map(describe).collect()
}
