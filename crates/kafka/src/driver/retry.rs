//! How long each kind of failure is worth another attempt.

use std::time::Duration;

use kafka_protocol::ResponseError;

use super::failure::kind_of;
use super::{Call, Effect, Failure, Persistence, Route};
use crate::ErrorKind;
use crate::config::Timeouts;
use crate::net::Broken;

/// Outlasts the 9 s in which a controller notices a crashed broker.
const FAILOVER: Duration = Duration::from_secs(15);
const WHOLE_CLUSTER_OUTAGE: Duration = Duration::from_secs(5);
const BLIP: Duration = Duration::from_secs(1);

/// Until how long after the start of the call the item is tried again.
pub(super) fn window<C: Call>(failure: &Failure, route: Route<'_>, timeouts: &Timeouts) -> Duration {
    if C::EFFECT == Effect::Once && failure.may_have_landed() {
        return Duration::ZERO;
    }
    let window = match failure {
        Failure::Refused { code, .. } => after_refusal::<C>(*code, route),
        Failure::Broken(broken) => after_break::<C>(broken, route),
    };
    window.min(timeouts.call)
}

fn after_refusal<C: Call>(code: ResponseError, route: Route<'_>) -> Duration {
    match (code, kind_of(code), route) {
        (ResponseError::NotController | ResponseError::ThrottlingQuotaExceeded, ..) => Duration::MAX,
        _ if C::EFFECT == Effect::Once => Duration::ZERO,
        // The route said that the partition is there, so one of the two brokers trails the other.
        (_, ErrorKind::UnknownTopic | ErrorKind::Unavailable, Route::Leader(_)) => FAILOVER,
        (ResponseError::NotCoordinator, ..) => Duration::ZERO,
        (_, ErrorKind::Unavailable, Route::Broker(_)) => FAILOVER,
        (_, ErrorKind::Unavailable, _) => Duration::MAX,
        _ => Duration::ZERO,
    }
}

fn after_break<C: Call>(broken: &Broken, route: Route<'_>) -> Duration {
    let (Broken::NotSent(error) | Broken::Lost(error)) = broken;
    match (error.kind, route, broken) {
        (ErrorKind::UnknownTopic, ..) if C::PERSISTENCE == Persistence::ThroughCreation => FAILOVER,
        (kind, ..) if !matches!(kind, ErrorKind::Unreachable | ErrorKind::Unavailable) => Duration::ZERO,
        (_, Route::Broker(_), Broken::NotSent(_)) => Duration::ZERO,
        (_, Route::Broker(_), Broken::Lost(_)) => BLIP,
        (_, Route::Leader(_), _) if C::PERSISTENCE == Persistence::Brief => BLIP,
        (_, Route::Leader(_), _) => FAILOVER,
        (_, Route::Home, Broken::NotSent(_)) => WHOLE_CLUSTER_OUTAGE,
        (_, Route::Home | Route::Controller, _) => Duration::MAX,
    }
}

/// How long to wait for one reply. The short wait leaves time within [`FAILOVER`] to turn from a hung broker to
/// its successor.
pub(super) fn patience<C: Call>(call: &C, route: Route<'_>, timeouts: &Timeouts) -> Duration {
    let short = call.is_small() || matches!(route, Route::Broker(_) | Route::Leader(_));
    if short && C::EFFECT == Effect::Repeatable { timeouts.request / 4 } else { timeouts.request }
}

/// The wait before attempt `attempt + 1`. The first retry usually only needed a fresh route.
pub(crate) fn backoff(attempt: u32) -> Duration {
    const LONGEST: Duration = Duration::from_millis(250);
    if attempt == 0 { Duration::ZERO } else { (Duration::from_millis(2) * (1 << attempt.min(8))).min(LONGEST) }
}
