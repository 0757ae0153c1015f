//! The handle on one cluster.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::config::Timeouts;
use crate::driver::{Call, Directory};
use crate::net::{Dialer, Pool, Slot, Versions};
use crate::{ClientConfig, Error};

/// Clones share their connections. Calls that run at the same time are pipelined, and a broker serves each
/// connection's requests one after another.
#[derive(Clone)]
pub struct Client {
    directory: Arc<Mutex<Directory>>,
    pool: Arc<Pool>,
    home: Arc<Slot>,
    /// Those of the broker that answered first.
    versions: Arc<Versions>,
    timeouts: Timeouts,
}

impl Client {
    /// Connects to the first bootstrap address that answers. Other brokers are reached when a call needs them.
    pub async fn connect(config: ClientConfig) -> Result<Self, Error> {
        let client = Self {
            pool: Arc::new(Pool::new(Arc::new(Dialer::new(&config)))),
            directory: Arc::new(Mutex::new(Directory::new(config.bootstrap))),
            home: Arc::default(),
            versions: Arc::default(),
            timeouts: config.timeouts,
        };
        let versions = client.home().await?.versions.clone();
        Ok(Self { versions, ..client })
    }

    /// The same cluster over connections of its own, for calls that must not queue behind others.
    pub fn dedicated(&self) -> Self {
        Self { pool: Arc::new(self.pool.sibling()), home: Arc::default(), ..self.clone() }
    }

    pub(crate) fn speaks<C: Call>(&self) -> Result<(), Error> {
        self.versions.pick::<C::Request>(C::VERSIONS).map(drop)
    }

    pub(crate) fn directory(&self) -> MutexGuard<'_, Directory> {
        self.directory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.pool
    }

    pub(crate) fn home_slot(&self) -> &Slot {
        &self.home
    }

    pub(crate) fn timeouts(&self) -> &Timeouts {
        &self.timeouts
    }
}
