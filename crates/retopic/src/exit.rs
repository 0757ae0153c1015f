//! The one mapping from outcomes to exit codes.

use std::process::ExitCode;

use retopic_engine::Error;
use retopic_kafka::ErrorKind;
use retopic_model::codes::run::LEFT_OPEN;
use retopic_model::{Finding, Plan};
use retopic_render::{Detail, Present, Problems};

use crate::console;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub(crate) enum Exit {
    Done = 0,
    CouldNotRun = 1,
    BadInput = 2,
    /// Drift, or findings of error level.
    Findings = 3,
    NotComplete = 4,
    /// Another run holds the lock, or the plan is stale.
    Conflict = 5,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl Exit {
    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Done => "Done and verified, or nothing to do, or (`plan`) every change can go ahead",
            Self::CouldNotRun => "Could not run: connection, credentials, I/O",
            Self::BadInput => "Bad usage or a bad manifest. Nothing was changed",
            Self::Findings => "Drift (`--check`), or findings of error level (`lint`, `health`, `impact`, `verify`)",
            Self::NotComplete => "A wanted change is blocked, failed, unfinished or not in sync. Wins over 3",
            Self::Conflict => "Another run holds the lock, or the saved plan is stale. Nothing was changed",
            Self::Interrupted => "Interrupted",
        }
    }

    pub(crate) fn of_findings(findings: &[Finding]) -> Self {
        if findings.iter().any(Finding::is_error) { Self::Findings } else { Self::Done }
    }

    pub(crate) fn of_plan(plan: &Plan, drift_fails: bool) -> Self {
        if plan.is_blocked() {
            Self::NotComplete
        } else if drift_fails && (plan.has_changes() || plan.findings.iter().any(|finding| finding.code == LEFT_OPEN)) {
            Self::Findings
        } else {
            Self::Done
        }
    }
}

/// Tells the operator why the command did not run.
pub(crate) fn explain(error: Error) -> Exit {
    match &error {
        Error::Input(findings) => console::show(&Problems(findings).page(Detail::Full)),
        Error::Stale(findings) => {
            console::show(&Problems(findings).page(Detail::Full));
            console::say(&format!("Nothing was changed: {error}. Make a new plan."));
        }
        Error::Declined => console::say("Nothing was changed."),
        _ => error
            .to_string()
            .lines()
            .enumerate()
            .for_each(|(index, line)| console::say(&format!("{}{line}", if index == 0 { "error: " } else { "" }))),
    }
    match error {
        Error::Kafka(error) if error.kind == ErrorKind::Config => Exit::BadInput,
        Error::Kafka(_) | Error::File { .. } | Error::State(_) => Exit::CouldNotRun,
        Error::Usage(_) | Error::Input(_) => Exit::BadInput,
        Error::Declined => Exit::NotComplete,
        Error::Stale(_) | Error::Locked(_) => Exit::Conflict,
        Error::Interrupted => Exit::Interrupted,
    }
}
