//! Keyed data: what another partition count does to keys, and whether their order survived one.
//!
//! Each workflow is a core that does no I/O, inside a thin shell that reads the cluster.

mod detect;
mod extent;
pub mod hash;
mod impact;
mod label;
pub mod repartition;
mod sample;
mod subject;
mod verify;

pub use detect::detect;
pub use impact::{ImpactOptions, impact, impact_of_keys};
pub use label::KeyText;
pub use sample::DEFAULT_SAMPLE;
pub use subject::Subject;
pub use verify::{VerifyOptions, VersionField, verify};
