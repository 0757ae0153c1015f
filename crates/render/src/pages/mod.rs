//! One file per subject.

pub(crate) mod findings;
mod health;
mod lint;
mod plan;
mod report;
mod size;
mod snapshot;
mod status;
