//! Calls to a partition's leader.

mod append;
mod offsets;
mod read;

pub use offsets::OffsetKind;
pub use read::StoredRecord;
