//! Where plans come from. Each source fills drafts, puts them through the rules and has them checked.

pub(crate) mod manifest;
pub(crate) mod moves;
pub(crate) mod rollback;
pub(crate) mod saved;
pub(crate) mod selection;
pub(crate) mod state_topic;
