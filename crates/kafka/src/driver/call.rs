//! What the driver needs to know about one kind of request.

use std::hash::Hash;
use std::ops::RangeInclusive;
use std::time::Duration;

use kafka_protocol::protocol::Request;
use retopic_model::{BrokerId, TopicPartition};

use super::Failure;

pub(crate) type Response<C> = <<C as Call>::Request as Request>::Response;
/// A reply, taken apart by item. The outer error is one that the broker gave for the whole request.
pub(crate) type Answers<C> = Result<Vec<(<C as Call>::Key, Result<<C as Call>::Answer, Failure>)>, Failure>;

/// Half the 10,000 metadata records that a controller writes for one request.
pub(crate) const MAX_WEIGHT: usize = 5000;

#[derive(Clone, Copy)]
pub(crate) enum Route<'a> {
    /// The one broker that answers all such reads, so that the view does not go backwards.
    Home,
    Controller,
    Broker(BrokerId),
    Leader(&'a TopicPartition),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Sending it twice does no harm.
    Repeatable,
    /// It is sent again only when it surely did not land.
    Once,
}

/// How long a call to a partition's leader keeps trying.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Persistence {
    /// One leaderless partition must not hold up the answers for the rest.
    Brief,
    ThroughFailover,
    /// The topic was only just created, so "unknown topic" is not final either.
    ThroughCreation,
}

pub(crate) trait Call: Sync {
    type Item: Sync;
    /// Matches a part of the reply to its item. Items with equal keys travel in different requests.
    type Key: Hash + Eq + Send;
    type Answer: Send;
    type Request: Request<Response: Send> + Send;

    const VERSIONS: RangeInclusive<i16>;
    const EFFECT: Effect = Effect::Repeatable;
    const PERSISTENCE: Persistence = Persistence::Brief;

    fn key(item: &Self::Item) -> Self::Key;

    fn route<'a>(&self, item: &'a Self::Item) -> Route<'a>;

    /// The ACL that a denial calls for, such as "Alter on topic `x`".
    fn needs(&self, item: &Self::Item) -> String;

    /// Why the item must not be sent. A broker hangs up on a request that it cannot read, and never says why.
    fn flaw(_item: &Self::Item) -> Option<String> {
        None
    }

    /// An item's share of a request's [`MAX_WEIGHT`].
    fn weight(_item: &Self::Item, _version: i16) -> usize {
        1
    }

    /// `timeout_ms` is how long the broker may take, for requests that carry it.
    fn request(&self, items: &[&Self::Item], version: i16, timeout_ms: i32) -> Self::Request;

    fn answers(&self, items: &[&Self::Item], response: Response<Self>, version: i16) -> Answers<Self>;

    /// Whether any broker that works answers at once.
    fn is_small(&self) -> bool {
        false
    }

    /// How long a quota asks us to stay away.
    fn pause(_response: &Response<Self>) -> Duration {
        Duration::ZERO
    }
}

pub(crate) fn millis(milliseconds: i32) -> Duration {
    Duration::from_millis(milliseconds.try_into().unwrap_or(0))
}
