//! The workflows that touch a cluster. They print nothing: progress is a stream of [`retopic_model::Event`]s.
//!
//! [`plan`] observes and decides. [`apply`] does that too, then locks, executes and verifies.

mod apply;
mod as_typed;
mod control;
pub mod documents;
mod error;
mod execute;
pub mod files;
pub mod health;
pub mod hold;
pub mod observe;
mod planning;
mod preflight;
mod run_folder;
mod state;

use std::sync::Arc;

pub use apply::{Applied, RunOptions, apply};
pub use control::{Recorded, ask_to_pause, ask_to_stop, growths, holders, run_to_undo, status};
pub use error::{Error, Result};
pub use execute::Pace;
pub use planning::{Request, Source, check, plan, plan_offline};
pub use retopic_planner::Options;
pub use retopic_planner::{is_compacted, moved_key_share, resolve, streams_applications};
pub use state::{CHECKPOINTS, LONGEST_LEASE, StateLocation, decode as decode_record, encode as encode_record};

pub type Events = Arc<dyn Fn(retopic_model::Event) + Send + Sync>;
