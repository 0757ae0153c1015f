//! Progress, as a stream. The engine prints nothing.

use std::time::Duration;

use crate::{Finding, Rate, RunStatus, Size, TopicName};

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A change in what the run is doing or waiting for.
    Note(String),
    Finding(Finding),
    Progress(Progress),
    /// One pass over a topic's records, such as `copying`.
    Reading(&'static str, CopyProgress),
    TopicEnded {
        topic: TopicName,
        status: RunStatus,
        after: Duration,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    pub topics_done: usize,
    pub topics: usize,
    pub moves_done: usize,
    pub moves_running: usize,
    pub moves: usize,
    /// `None` where sizes are unknown.
    pub copy: Option<CopyProgress>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CopyProgress {
    pub copied: Size,
    pub total: Size,
    pub rate: Option<Rate>,
    pub remaining: Option<Duration>,
}
