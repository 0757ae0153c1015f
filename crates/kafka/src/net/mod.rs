//! From an address to an authenticated, pipelined connection.

mod address;
mod connection;
mod dial;
pub(crate) mod frame;
mod pool;
mod pump;
mod versions;

pub(crate) use address::Address;
pub(crate) use connection::{Broken, Connection};
pub(crate) use dial::Dialer;
pub(crate) use pool::{Pool, Slot};
pub(crate) use versions::{Versions, api_name};
