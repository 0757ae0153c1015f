//! One file per subject.

mod brokers;
pub(crate) mod findings;
mod health;
mod impact;
mod lint;
mod plan;
mod records;
mod repartition;
mod report;
mod size;
mod snapshot;
mod status;
mod verify;
