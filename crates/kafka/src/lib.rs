//! Talks to Kafka brokers, from 2.4 on. Start with [`ClientConfig::load`] and [`Client`].
//!
//! A call goes down through three layers. `admin` and `partition` say what to send and how to read the reply;
//! `driver` routes, chunks and retries; `net` owns the sockets, with `tls` and `sasl` for its handshakes.
//! No type of the wire protocol leaves this crate.

mod admin;
pub mod batch;
mod client;
mod config;
mod driver;
mod error;
mod net;
mod partition;
mod sasl;
mod tls;
mod wire;

pub use admin::*;
pub use client::Client;
pub use config::{ClientConfig, ConfigSources};
pub use error::{Error, ErrorKind, Outcome};
pub use partition::{OffsetKind, StoredRecord};
