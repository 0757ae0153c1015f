//! One file per subject.

pub(crate) mod findings;
mod health;
mod lint;
mod plan;
mod repartition;
mod report;
mod size;
mod snapshot;
mod status;
mod impact;
mod records;
mod verify;
