//! One file per subject.

pub(crate) mod findings;
mod plan;
mod report;
mod snapshot;
mod status;
