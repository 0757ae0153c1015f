//! Connections that open when first needed, and again when they break or their login runs out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::{Address, Connection, Dialer};
use crate::{Error, ErrorKind};

/// Load balancers drop a quiet connection without a word, Azure's after four minutes.
const MAX_IDLE: Duration = Duration::from_secs(180);
/// The head start of each address over the next, so that a long list does not open every connection.
const STAGGER: Duration = Duration::from_millis(20);

/// Holds one connection, and lets one caller at a time open it.
#[derive(Default)]
pub(crate) struct Slot(tokio::sync::Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Empty,
    Open {
        connection: Arc<Connection>,
        used: SystemTime,
    },
    Failed {
        error: Error,
        at: Instant,
    },
}

impl Slot {
    pub(crate) async fn get_or(
        &self,
        open: impl Future<Output = Result<Arc<Connection>, Error>>,
    ) -> Result<Arc<Connection>, Error> {
        let asked = Instant::now();
        let mut state = self.0.lock().await;
        match &mut *state {
            State::Open { connection, used }
                if connection.is_usable() && used.elapsed().unwrap_or_default() < MAX_IDLE =>
            {
                *used = SystemTime::now();
                return Ok(connection.clone());
            }
            // Callers that queued behind a failed attempt share its result, and do not each wait out their own.
            State::Failed { error, at } if *at > asked => return Err(error.clone()),
            _ => {}
        }
        let opened = open.await;
        *state = match &opened {
            Ok(connection) => State::Open { connection: connection.clone(), used: SystemTime::now() },
            Err(error) => State::Failed { error: error.clone(), at: Instant::now() },
        };
        opened
    }
}

pub(crate) struct Pool {
    dialer: Arc<Dialer>,
    slots: Mutex<HashMap<Address, Arc<Slot>>>,
}

impl Pool {
    pub(crate) fn new(dialer: Arc<Dialer>) -> Self {
        Self { dialer, slots: Mutex::default() }
    }

    /// A pool with the same settings and no connections.
    pub(crate) fn sibling(&self) -> Self {
        Self::new(self.dialer.clone())
    }

    pub(crate) async fn get(&self, address: &Address) -> Result<Arc<Connection>, Error> {
        let slot =
            self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(address.clone()).or_default().clone();
        slot.get_or(Box::pin(async { self.dialer.open(address).await.map(Arc::new) })).await
    }

    /// The first of `addresses` to answer. A refused login ends the race, since the others would refuse it too.
    pub(crate) async fn race(&self, addresses: &[Address]) -> Result<Arc<Connection>, Error> {
        let mut attempts = FuturesUnordered::new();
        for (place, address) in (0..).zip(addresses) {
            attempts.push(async move {
                if place > 0 {
                    tokio::time::sleep(STAGGER * place).await;
                }
                self.get(address).await
            });
        }
        let mut failures = Vec::new();
        while let Some(attempt) = attempts.next().await {
            match attempt {
                Ok(connection) => return Ok(connection),
                Err(error) if matches!(error.kind, ErrorKind::Authentication | ErrorKind::Config) => return Err(error),
                Err(error) => failures.push(error.message),
            }
        }
        failures.sort();
        let message = match failures.as_slice() {
            [only] => format!("cannot reach {only}"),
            _ => format!("cannot reach any broker:\n  {}", failures.join("\n  ")),
        };
        Err(Error::new(ErrorKind::Unreachable, message))
    }
}
