//! One file per subject.

pub(crate) mod findings;
mod health;
mod plan;
mod report;
mod snapshot;
mod status;
