//! Every field of a manifest.

pub(crate) mod client;
pub(crate) mod config;
pub(crate) mod document;
pub(crate) mod policy;
pub(crate) mod topic;
