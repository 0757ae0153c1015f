//! The vocabulary that every other crate shares. Nothing here does I/O or reads a clock.
//!
//! Start with [`Snapshot`] (what the cluster is), [`Manifest`] (what it should be) and [`Plan`] (the way between).

mod accept;
mod acl;
mod broker;
pub mod codes;
pub mod config;
mod document;
mod event;
mod finding;
mod gap;
mod group;
mod health_report;
mod ids;
mod lint_report;
mod manifest;
mod partition;
mod plan;
mod policy;
mod report;
mod resolve;
mod sizing;
mod snapshot;
mod span;
mod status;
mod step;
mod suggest;
mod topic;
mod units;

pub use accept::*;
pub use acl::*;
pub use broker::*;
pub use codes::Code;
pub use document::*;
pub use event::*;
pub use finding::*;
pub use gap::*;
pub use group::*;
pub use health_report::*;
pub use ids::*;
pub use lint_report::*;
pub use manifest::*;
pub use partition::*;
pub use plan::*;
pub use policy::*;
pub use report::*;
pub use sizing::*;
pub use snapshot::*;
pub use span::*;
pub use status::*;
pub use step::*;
pub use suggest::*;
pub use topic::*;
pub use units::*;
