//! Decides. Everything here is a pure function of its arguments.
//!
//! A [`Planner`] turns one source (a manifest, a rebalance goal, a saved plan…) into drafts, the `rules` judge them,
//! [`placement`] chooses brokers, and an independent checker has the last word.

mod check;
mod consistency;
mod cost;
mod draft;
pub mod health;
pub mod lint;
mod load;
pub mod needs;
mod options;
pub mod placement;
mod planner;
mod remaining;
mod replay;
mod resume;
mod rules;
pub mod sizing;
mod sources;

pub use consistency::contradictions;
pub use options::{DEFAULT_STATE_TOPIC, Options};
pub use planner::Planner;
pub use remaining::{misplaced, remaining};
pub use replay::replay;
pub use resume::Unfinished;
pub use rules::endangers_records;
pub use rules::growth::{is_compacted, moved_key_share, streams_applications};
pub use rules::min_isr::usual_minimum;
pub use rules::partners::keep_partners_together;
pub use rules::seeding::unseeded;
pub use sources::moves::drain_verdicts;
pub use sources::rollback::TopicHistory;
pub use sources::selection::{require_cluster, resolve, unmatched_patterns};
pub use sources::state_topic::state_topic_factor;
