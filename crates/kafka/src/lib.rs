//! Talks to Kafka brokers, from 2.4 on. Start with [`ClientConfig::load`] and [`Client`].
//!
//! A call goes down through three layers. `admin`, `fetch` and `produce` say what to send and how to read the
//! reply; `driver` routes, chunks and retries; `net` owns the sockets, with `tls` and `sasl` for its handshakes.
//! No type of the wire protocol leaves this crate.

mod admin;
pub mod batch;
mod bulk;
mod client;
mod config;
mod coordinator;
mod driver;
mod error;
mod fetch;
#[cfg(any(test, feature = "fuzz"))]
pub mod fuzz;
mod net;
mod partition;
mod produce;
mod sasl;
mod tls;
mod transaction;
mod wire;

pub use admin::*;
pub use bulk::{BulkReader, Chunk, ReadLimits, ReadRange, Until};
pub use client::Client;
pub use config::{ClientConfig, ConfigSources, read_properties};
pub use error::{Error, ErrorKind, Outcome};
pub use partition::{OffsetKind, StoredRecord};
pub use transaction::Producer;
