use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::ApiKey;

pub(super) type Hook = Arc<dyn Fn() + Send + Sync>;

/// What goes wrong with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The connection closes, and the broker never gets the request.
    DropRequest,
    /// The connection stays open, but neither this request nor a later one on it reaches the broker.
    Hang,
    /// The broker acts on the request. The connection closes in place of the reply.
    LoseReply,
    /// The connection closes at once, and the broker gets the request this much later.
    DeliverLate(Duration),
    /// The reply, and those behind it, are held this long.
    DelayReply(Duration),
}

#[derive(Clone, Copy)]
enum Occurrence {
    Nth(usize),
    Every,
}

/// Picks requests of one API, and says what happens to them. Hooks hold up only that request's connection.
#[derive(Clone)]
pub struct Rule {
    api: ApiKey,
    occurrence: Occurrence,
    seen: usize,
    pub(super) before_request: Option<Hook>,
    pub(super) before_reply: Option<Hook>,
    pub(super) fault: Option<Fault>,
    pub(super) fired: Fired,
}

impl Rule {
    pub fn first(api: ApiKey) -> Self {
        Self::nth(1, api)
    }

    /// Counts from 1, over all brokers, from the moment that the rule is added.
    pub fn nth(n: usize, api: ApiKey) -> Self {
        Self::new(api, Occurrence::Nth(n))
    }

    pub fn every(api: ApiKey) -> Self {
        Self::new(api, Occurrence::Every)
    }

    fn new(api: ApiKey, occurrence: Occurrence) -> Self {
        Self {
            api,
            occurrence,
            seen: 0,
            before_request: None,
            before_reply: None,
            fault: None,
            fired: Fired::default(),
        }
    }

    /// Runs before the broker has the request, which it then gets even if the hook kills the client.
    pub fn before_request(self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        Self { before_request: Some(Arc::new(hook)), ..self }
    }

    /// Runs when the broker has answered and the client does not know it yet.
    pub fn before_reply(self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        Self { before_reply: Some(Arc::new(hook)), ..self }
    }

    pub fn fault(self, fault: Fault) -> Self {
        Self { fault: Some(fault), ..self }
    }

    /// Counts a request, and says whether the rule picks it.
    pub(super) fn picks(&mut self, api: ApiKey) -> bool {
        if api != self.api {
            return false;
        }
        self.seen += 1;
        match self.occurrence {
            Occurrence::Nth(n) => self.seen == n,
            Occurrence::Every => true,
        }
    }
}

/// Tells whether a rule has picked a request. Assert it, or a fault test can pass with no fault.
#[derive(Clone, Debug, Default)]
pub struct Fired(Arc<AtomicBool>);

impl Fired {
    pub fn get(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    pub(super) fn set(&self) {
        self.0.store(true, Ordering::SeqCst);
    }
}
