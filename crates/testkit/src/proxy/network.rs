//! What all connections through the proxy share: the conditions that a test has set, and the traffic so far.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::api::{ApiKey, RequestHeader, Support};
use super::{Fault, Rule};
use crate::BrokerId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub broker: BrokerId,
    pub api: ApiKey,
    pub version: i16,
}

#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// In order of arrival. Requests inside TLS are not seen.
    pub requests: Vec<Request>,
    pub connections: usize,
    /// The longest chain of exchanges in which each began after the one before had ended. Opening a connection is
    /// one. It means little without [`super::Proxy::set_round_trip`], as parallel exchanges then look serial.
    pub round_trips: usize,
}

impl Traffic {
    pub fn count(&self, api: ApiKey) -> usize {
        self.requests.iter().filter(|request| request.api == api).count()
    }
}

#[derive(Default)]
pub(super) struct Network(Mutex<Conditions>);

#[derive(Default)]
pub(super) struct Conditions {
    pub(super) round_trip: Duration,
    pub(super) limits: BTreeMap<ApiKey, Support>,
    pub(super) rules: Vec<Rule>,
    pub(super) traffic: Traffic,
}

impl Network {
    pub(super) fn lock(&self) -> MutexGuard<'_, Conditions> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records a request, and returns the first rule that picks it.
    pub(super) fn admit(&self, broker: BrokerId, RequestHeader { api, version, .. }: RequestHeader) -> Option<Rule> {
        let mut conditions = self.lock();
        conditions.traffic.requests.push(Request { broker, api, version });
        if conditions.limits.get(&api).is_some_and(|support| !support.allows(version)) {
            // As a broker does with a request that it never offered.
            return Some(Rule::every(api).fault(Fault::DropRequest));
        }
        let mut picked = None;
        for rule in &mut conditions.rules {
            if rule.picks(api) && picked.is_none() {
                rule.fired.set();
                picked = Some(rule.clone());
            }
        }
        picked
    }
}
