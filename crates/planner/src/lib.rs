//! Decides. Everything here is a pure function of its arguments.

pub mod lint;
pub mod placement;
pub mod sizing;
