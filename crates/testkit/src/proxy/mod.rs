//! A proxy between a client and the brokers, which slows, counts and breaks requests.
//!
//! It has one port for each broker. Brokers advertise those ports on a listener of their own, so a client that starts
//! at the proxy stays on it, and no address in a reply needs rewriting.

mod api;
mod connection;
mod network;
mod rule;

use std::mem;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::Result;

pub use self::api::ApiKey;
use self::api::Support;
pub(crate) use self::connection::Visibility;
use self::network::{Conditions, Network};
pub use self::network::{Request, Traffic};
pub use self::rule::{Fault, Fired, Rule};
use crate::BrokerId;

/// One test's turn at a cluster's proxy. It starts with no latency, limits, rules or traffic.
///
/// A dead broker's port still accepts connections, and closes them at once.
pub struct Proxy<'c> {
    bootstrap: String,
    network: &'c Network,
    _turn: MutexGuard<'c, ()>,
}

impl Proxy<'_> {
    /// Plaintext addresses that lead through the proxy.
    pub fn bootstrap(&self) -> &str {
        &self.bootstrap
    }

    /// Delays each direction by half of this, and a new connection by all of it.
    pub fn set_round_trip(&self, round_trip: Duration) {
        self.network.lock().round_trip = round_trip;
    }

    /// Leaves `api` out of ApiVersions, and closes a connection that uses it anyway.
    pub fn hide_api(&self, api: ApiKey) {
        self.network.lock().limits.insert(api, Support::Hidden);
    }

    /// Offers no version of `api` above `newest`, and closes a connection that uses one anyway.
    pub fn cap_version(&self, api: ApiKey, newest: i16) {
        self.network.lock().limits.insert(api, Support::UpTo(newest));
    }

    /// Where several rules pick one request, the oldest wins.
    pub fn add_rule(&self, rule: Rule) -> Fired {
        let fired = rule.fired.clone();
        self.network.lock().rules.push(rule);
        fired
    }

    pub fn clear_rules(&self) {
        self.network.lock().rules.clear();
    }

    /// The traffic since the last call.
    pub fn take_traffic(&self) -> Traffic {
        mem::take(&mut self.network.lock().traffic)
    }
}

impl Drop for Proxy<'_> {
    fn drop(&mut self) {
        *self.network.lock() = Conditions::default();
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub(crate) broker: BrokerId,
    pub(crate) broker_port: u16,
    pub(crate) visibility: Visibility,
}

#[derive(Default)]
pub(crate) struct ProxyServer {
    network: Arc<Network>,
    turn: Mutex<()>,
}

impl ProxyServer {
    pub(crate) fn open(&self, port: u16, route: Route) -> Result<ProxyPort> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let closed = Arc::new(AtomicBool::new(false));
        let open = ProxyPort { port, closed: Arc::clone(&closed) };
        let network = Arc::clone(&self.network);
        thread::spawn(move || {
            for client in listener.incoming().take_while(|_| !closed.load(Ordering::SeqCst)).flatten() {
                let network = Arc::clone(&network);
                thread::spawn(move || connection::relay(client, route, &network));
            }
        });
        Ok(open)
    }

    pub(crate) fn take_turn(&self, bootstrap: String) -> Proxy<'_> {
        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        *self.network.lock() = Conditions::default();
        Proxy { bootstrap, network: &self.network, _turn: turn }
    }
}

/// Accepts connections until it is dropped.
pub(crate) struct ProxyPort {
    port: u16,
    closed: Arc<AtomicBool>,
}

impl Drop for ProxyPort {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Nothing else wakes a thread that waits in `accept`.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}
