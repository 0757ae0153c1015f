//! What outlives a run: the lock, the journal of open changes, and the history for rollbacks.
//!
//! All three are records in a keyed log, which is a compacted topic or a local file.

pub(crate) mod history;
mod journal;
mod lease;
mod local;
pub(crate) mod lock;
mod log;
mod record;
mod summary;
mod topic;

pub(crate) use journal::{Journal, Open};
pub use lease::LONGEST_LEASE;
pub(crate) use lease::Lease;
pub(crate) use log::Log;
pub use log::{CHECKPOINTS, StateLocation};
pub(crate) use record::*;
pub use record::{decode, encode};
pub(crate) use summary::State;
