//! Keeps a lock alive, and knows when it can no longer be trusted.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use retopic_model::{RunId, RunProgress};
use tokio::task::AbortHandle;

use super::{Log, Record, Wish, decode, lock_key, request_key};

/// Long enough to outlast a broker failover.
pub const LONGEST_LEASE: Duration = Duration::from_secs(20);

/// The monotonic clock misses a suspend and the wall clock can be set back, so a lease must hold on both.
#[derive(Clone, Copy)]
pub(crate) struct Moment(Instant, SystemTime);

impl Moment {
    pub(crate) fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    fn elapsed(self) -> Duration {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default())
    }
}

struct Shared {
    /// When the last acknowledged renewal was sent. `None` once the lease has lapsed, which is final.
    renewed: Option<Moment>,
    length: Duration,
    wish: Option<Wish>,
    progress: RunProgress,
}

impl Shared {
    fn holds(&mut self) -> bool {
        self.renewed = self.renewed.filter(|sent| sent.elapsed() < self.length);
        self.renewed.is_some()
    }
}

pub(crate) struct Lease {
    shared: Arc<Mutex<Shared>>,
    renewer: AbortHandle,
}

impl Lease {
    pub(super) fn start(log: &Log, run: RunId, length: Duration, claimed: Moment) -> Self {
        let shared = Shared { renewed: Some(claimed), length, wish: None, progress: RunProgress::default() };
        let shared = Arc::new(Mutex::new(shared));
        let renewer = tokio::spawn(renew(log.dedicated(), run, length, shared.clone())).abort_handle();
        Self { shared, renewer }
    }

    pub(crate) fn holds(&self) -> bool {
        lock(&self.shared).holds()
    }

    pub(crate) fn wish(&self) -> Option<Wish> {
        lock(&self.shared).wish
    }

    /// What the next renewal tells `status`.
    pub(crate) fn publish(&self, progress: RunProgress) {
        lock(&self.shared).progress = progress;
    }

    pub(super) fn end(&self) {
        self.renewer.abort();
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.end();
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn renew(mut log: Log, run: RunId, length: Duration, shared: Arc<Mutex<Shared>>) {
    loop {
        tokio::time::sleep(length / 10).await;
        if !lock(&shared).holds() {
            return;
        }
        let (sent, beat) = (Moment::now(), Record::Beat(lock(&shared).progress.clone()).edit(&run));
        let round = async { log.append(&[beat]).await.is_ok() && log.refresh().await.is_ok() };
        // A broker that hangs must not use up the whole lease.
        if tokio::time::timeout(length / 4, round).await != Ok(true) {
            log = log.dedicated();
            continue;
        }
        let records = &log.contents.records;
        let mut shared = lock(&shared);
        shared.renewed = (shared.holds() && records.contains_key(&lock_key(&run))).then_some(sent);
        if let Some(Ok(Record::Request(wish))) = records.get(&request_key(&run)).map(|stored| decode(&stored.value)) {
            shared.wish = Some(wish);
        }
    }
}
