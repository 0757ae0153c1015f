//! One line for each kind of progress.

use std::time::Duration;

use retopic_model::{CopyProgress, Progress, RunStatus, Size, TopicName};

use crate::words;

pub fn line(progress: &Progress) -> String {
    let mut parts = vec![format!("topics {}/{}", progress.topics_done, progress.topics)];
    if progress.moves > 0 {
        parts.push(format!("moves {}/{} ({} running)", progress.moves_done, progress.moves, progress.moves_running));
        match &progress.copy {
            None => parts.push("bytes unknown".into()),
            Some(copy) if copy.total == Size(0) => {}
            Some(copy) => parts.push(bytes(copy)),
        }
    }
    parts.join(", ")
}

pub fn reading(activity: &str, progress: &CopyProgress) -> String {
    format!("{activity}: {}", bytes(progress))
}

fn bytes(copy: &CopyProgress) -> String {
    let rate = copy.rate.map(|rate| format!(" at {rate}")).unwrap_or_default();
    let left = copy.remaining.filter(|left| left.as_secs() > 0).map(|left| format!(", ETA {}", words::duration(left)));
    format!("{} of {}{rate}{}", copy.copied, copy.total, left.unwrap_or_default())
}

/// From 0 to 1, by the finest measure that is known.
pub fn share(progress: &Progress) -> f64 {
    match &progress.copy {
        Some(copy) if copy.total > Size(0) => copy.copied.0 as f64 / copy.total.0 as f64,
        _ => (progress.topics_done + progress.moves_done) as f64 / (progress.topics + progress.moves).max(1) as f64,
    }
}

pub fn topic_ended(topic: &TopicName, status: RunStatus, after: Duration) -> String {
    format!("{topic}: {status} after {}", words::duration(after))
}
