//! Shows a run's events: a bar on a terminal, plain lines elsewhere.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use retopic_engine::Events;
use retopic_model::{Event, RunStatus};
use retopic_render::{Detail, Page, progress};

use crate::console;

const BAR_STEPS: u64 = 1000;

#[derive(Clone)]
pub(crate) struct Display(Arc<Mutex<Shown>>);

struct Shown {
    bar: Option<ProgressBar>,
    /// When progress began, and when a line of it was last logged.
    logged: Option<(Instant, Instant)>,
}

impl Display {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Shown { bar: None, logged: None })))
    }

    pub(crate) fn events(&self) -> Events {
        let shown = self.0.clone();
        Arc::new(move |event| shown.lock().unwrap_or_else(PoisonError::into_inner).show(event))
    }

    pub(crate) fn finish(&self) {
        if let Some(bar) = self.0.lock().unwrap_or_else(PoisonError::into_inner).bar.take() {
            bar.finish_and_clear();
        }
    }
}

impl Shown {
    fn show(&mut self, event: Event) {
        match event {
            Event::Note(note) => self.above_bar(|| console::say(&note)),
            Event::Finding(finding) => {
                let mut page = Page::default();
                page.findings("", [&finding], Detail::Full);
                self.above_bar(|| console::show(&page));
            }
            // The report lists every topic, so only trouble is worth telling early.
            Event::TopicEnded { status: RunStatus::Applied, .. } => {}
            Event::TopicEnded { topic, status, after } => {
                self.above_bar(|| console::say(&progress::topic_ended(&topic, status, after)))
            }
            Event::Reading(activity, now) => {
                self.advance(now.copied.0 as f64 / now.total.0.max(1) as f64, &progress::reading(activity, &now))
            }
            Event::Progress(now) => self.advance(progress::share(&now), &progress::line(&now)),
        }
    }

    fn advance(&mut self, share: f64, line: &str) {
        if console::look_of(&io::stderr()).bars {
            let bar = self.bar.get_or_insert_with(new_bar);
            bar.set_message(line.to_owned());
            bar.set_position((share * BAR_STEPS as f64) as u64);
        } else if self.is_time_to_log() {
            console::say(line);
        }
    }

    fn above_bar(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// Every two seconds at first, and every minute in a long run.
    fn is_time_to_log(&mut self) -> bool {
        let now = Instant::now();
        let Some((began, last)) = &mut self.logged else {
            self.logged = Some((now, now));
            return true;
        };
        let is_due = now - *last >= ((now - *began) / 10).clamp(Duration::from_secs(2), Duration::from_secs(60));
        if is_due {
            *last = now;
        }
        is_due
    }
}

fn new_bar() -> ProgressBar {
    // On one line of 80 columns, the rate and the ETA would be cut off.
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}%\n{wide_msg}").expect("the template is valid");
    ProgressBar::new(BAR_STEPS).with_style(style)
}
