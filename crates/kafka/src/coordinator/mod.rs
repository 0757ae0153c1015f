//! Requests to the broker that coordinates one group or one transactional id.

mod offsets;
mod rights;

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use kafka_protocol::ResponseError;
use kafka_protocol::messages::FindCoordinatorRequest;
use kafka_protocol::protocol::Request;
use retopic_model::{BrokerId, GroupId};

use crate::driver::{Answers, Call, Effect, Failure, Response, Route, backoff, check};
use crate::net::Broken;
use crate::{Client, ErrorKind, wire};

/// How long a coordinator may trail the controller in hearing of a new partition.
const NEW_PARTITION_DELAY: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub(crate) enum Coordinated<'a> {
    Group(&'a GroupId),
    Transaction(&'a str),
}

/// One request with one answer.
pub(crate) trait Question: Sync {
    type Request: Request<Response: Send> + Send;
    type Answer: Send;

    const VERSIONS: RangeInclusive<i16>;
    const EFFECT: Effect;

    fn request(&self) -> Self::Request;

    fn answer(&self, response: <Self::Request as Request>::Response) -> Result<Self::Answer, Failure>;
}

impl Client {
    /// Follows the coordinator when it moves, and waits while it loads or is busy. `known` remembers where it is.
    pub(crate) async fn ask_coordinator<Q: Question>(
        &self,
        of: Coordinated<'_>,
        known: &mut Option<BrokerId>,
        question: &Q,
    ) -> Result<Q::Answer, Failure> {
        let started = Instant::now();
        let mut round = 0;
        loop {
            let coordinator = match known.take() {
                Some(coordinator) => coordinator,
                None => self.drive(&FindCoordinator(of), &[()]).await.swap_remove(0)?,
            };
            let result = self.drive(&Addressed(coordinator, question), &[()]).await.swap_remove(0);
            if !result.as_ref().is_err_and(may_have_moved) {
                *known = Some(coordinator);
            }
            match result {
                Err(failure) if started.elapsed() < window::<Q>(&failure).min(self.timeouts().call) => {
                    tokio::time::sleep(backoff(round)).await;
                    round += 1;
                }
                result => return result,
            }
        }
    }
}

fn may_have_moved(failure: &Failure) -> bool {
    matches!(failure, Failure::Broken(_))
        || failure.is(ResponseError::NotCoordinator)
        || failure.is(ResponseError::CoordinatorNotAvailable)
}

/// Until how long after the start the question is asked again.
fn window<Q: Question>(failure: &Failure) -> Duration {
    use ResponseError as Code;
    match failure {
        _ if Q::EFFECT == Effect::Once && failure.may_have_landed() => Duration::ZERO,
        Failure::Broken(Broken::NotSent(error) | Broken::Lost(error)) => match error.kind {
            ErrorKind::Unreachable | ErrorKind::Unavailable => Duration::MAX,
            _ => Duration::ZERO,
        },
        Failure::Refused { code: Code::UnknownTopicOrPartition, .. } => NEW_PARTITION_DELAY,
        Failure::Refused { code, .. } if code.is_retriable() || *code == Code::ConcurrentTransactions => Duration::MAX,
        Failure::Refused { .. } => Duration::ZERO,
    }
}

/// The first error among a reply's partitions. Those that were merely not attempted say nothing of the cause.
pub(crate) fn check_all(codes: impl Iterator<Item = i16>) -> Result<(), Failure> {
    let cause = codes.filter(|&code| code != 0).min_by_key(|&code| code == ResponseError::OperationNotAttempted.code());
    check(cause.unwrap_or(0), None)
}

/// Sends a question once. Only [`Client::ask_coordinator`] can tell where to send it again.
struct Addressed<'a, Q>(BrokerId, &'a Q);

impl<Q: Question> Call for Addressed<'_, Q> {
    type Item = ();
    type Key = ();
    type Answer = Q::Answer;
    type Request = Q::Request;
    const VERSIONS: RangeInclusive<i16> = Q::VERSIONS;
    const EFFECT: Effect = Effect::Once;

    fn key((): &()) {}

    fn route<'a>(&self, (): &'a ()) -> Route<'a> {
        Route::Broker(self.0)
    }

    fn needs(&self, (): &()) -> String {
        "access to the coordinator".into()
    }

    fn request(&self, _: &[&()], _: i16, _: i32) -> Q::Request {
        self.1.request()
    }

    fn answers(&self, _: &[&()], response: Response<Self>, _: i16) -> Answers<Self> {
        Ok(vec![((), self.1.answer(response))])
    }
}

struct FindCoordinator<'a>(Coordinated<'a>);

impl Call for FindCoordinator<'_> {
    type Item = ();
    type Key = ();
    type Answer = BrokerId;
    type Request = FindCoordinatorRequest;
    /// Version 4 takes a list.
    const VERSIONS: RangeInclusive<i16> = 1..=3;

    fn key((): &()) {}

    fn route<'a>(&self, (): &'a ()) -> Route<'a> {
        Route::Home
    }

    fn needs(&self, (): &()) -> String {
        "Describe on the group or the transactional id".into()
    }

    fn request(&self, _: &[&()], _: i16, _: i32) -> FindCoordinatorRequest {
        let (key_type, key) = match self.0 {
            Coordinated::Group(group) => (0, group.as_str()),
            Coordinated::Transaction(id) => (1, id),
        };
        FindCoordinatorRequest::default().with_key_type(key_type).with_key(wire::text(key))
    }

    fn answers(&self, _: &[&()], response: Response<Self>, _: i16) -> Answers<Self> {
        check(response.error_code, response.error_message.as_ref())?;
        Ok(vec![((), Ok(BrokerId(response.node_id.0)))])
    }
}
