//! Keyed data: what another partition count does to keys, and whether their order survived one.
//!
//! Each workflow is a core that does no I/O, inside a thin shell that reads the cluster.

pub mod hash;
