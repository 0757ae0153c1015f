//! How long a copy should take, and how long it may.

use std::time::Duration;

use retopic_engine::Pace;
use retopic_engine::observe::Details;
use retopic_model::{Rate, Size};

use super::start::Start;
use super::{Result, Session, admin};

/// The scan, the copy and the verification each read the topic once. An earlier partition count adds a scan and a pass.
pub(super) fn estimate(size: Option<Size>, rate: Option<Rate>, earlier_counts: usize) -> Option<Duration> {
    Some(rate?.time_for(size?.times(3 + 2 * earlier_counts)))
}

/// Gives a copy that does not follow the tail its default limit.
pub(super) async fn set_default(session: &Session, wanted: &Start, earlier_counts: usize) -> Result<()> {
    if wanted.follow {
        return Ok(());
    }
    let mut expected = None;
    if session.run.pace.timeout.is_none() && session.options.throttle.rate().is_some() {
        let details = || Details { storage: true, ..Details::default() };
        let snapshot = session.patiently(async || admin::observe(session, &[&session.source], details()).await).await?;
        // The target may not exist yet, and gets the source's factor.
        let source = snapshot.topic(&session.source);
        expected = source.and_then(|it| estimate(it.size(), session.rate(it, &it.partitions), earlier_counts));
    }
    session.default_timeout.set(Some(Pace::default_timeout(expected)));
    Ok(())
}

pub(super) fn of(pace: &Pace, default_timeout: Option<Duration>) -> Option<Duration> {
    pace.timeout.or(default_timeout).into_iter().chain(pace.stop_after).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hours(hours: u64) -> Duration {
        Duration::from_secs(hours * 3600)
    }

    #[test]
    fn the_default_is_two_hours_or_twice_the_estimate_and_gives_way_to_the_flags() {
        let default = |bytes, earlier_counts| Pace::default_timeout(estimate(bytes, Some(Rate(1000)), earlier_counts));
        assert_eq!([default(None, 0), default(Some(Size(1000)), 0)], [hours(2); 2]);
        assert_eq!([default(Some(Size(3_600_000)), 0), default(Some(Size(3_600_000)), 1)], [hours(6), hours(10)]);

        let limit = |timeout: Option<u64>, stop_after: Option<u64>, default: Option<u64>| {
            of(
                &Pace { max_moves: None, timeout: timeout.map(hours), stop_after: stop_after.map(hours) },
                default.map(hours),
            )
        };
        assert_eq!([limit(None, None, None), limit(None, None, Some(2))], [None, Some(hours(2))]);
        assert_eq!([limit(Some(9), None, Some(2)), limit(None, Some(1), Some(2))], [Some(hours(9)), Some(hours(1))]);
    }
}
