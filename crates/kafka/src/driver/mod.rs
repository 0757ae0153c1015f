//! The one path that every request takes: route each item, send chunks side by side, retry what may be retried,
//! and return a result per item in the order of the input.

mod call;
mod directory;
mod failure;
mod retry;
mod routing;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

pub(crate) use call::{Answers, Call, Effect, MAX_WEIGHT, Persistence, Response, Route, millis};
use directory::Destination;
pub(crate) use directory::Directory;
pub(crate) use failure::{Failure, check};
use futures::future::join_all;
use kafka_protocol::ResponseError;
pub(crate) use retry::backoff;

use crate::net::{Connection, api_name};
use crate::{Client, Error, ErrorKind, Outcome};

/// The results of one attempt, by the items' places in the input.
struct Attempt<A> {
    results: Vec<(usize, Result<A, Failure>)>,
    pause: Duration,
}

impl<A> Attempt<A> {
    fn failed(places: &[usize], failure: &Failure) -> Self {
        Self { results: places.iter().map(|&place| (place, Err(failure.clone()))).collect(), pause: Duration::ZERO }
    }

    fn merge(attempts: Vec<Self>) -> Self {
        let pause = attempts.iter().map(|attempt| attempt.pause).max().unwrap_or_default();
        Self { results: attempts.into_iter().flat_map(|attempt| attempt.results).collect(), pause }
    }
}

impl Client {
    pub(crate) async fn ask<C: Call>(&self, call: &C, items: &[C::Item]) -> Vec<Result<C::Answer, Error>> {
        let results = self.drive(call, items).await.into_iter().zip(items);
        results.map(|(result, item)| result.map_err(|failure| failure.into_error(|| call.needs(item)))).collect()
    }

    pub(crate) async fn ask_one<C: Call>(&self, call: &C, item: C::Item) -> Result<C::Answer, Error> {
        self.ask(call, &[item]).await.swap_remove(0)
    }

    pub(crate) async fn change<C: Call<Answer = ()>>(&self, call: &C, items: &[C::Item]) -> Vec<Outcome> {
        let results = self.drive(call, items).await.into_iter().zip(items);
        let outcomes = results.map(|(result, item)| match result {
            Ok(()) => Outcome::Applied,
            Err(failure) if failure.may_have_landed() => Outcome::Unknown(failure.into_error(|| call.needs(item))),
            Err(failure) => Outcome::Rejected(failure.into_error(|| call.needs(item))),
        });
        outcomes.collect()
    }

    pub(crate) async fn drive<C: Call>(&self, call: &C, items: &[C::Item]) -> Vec<Result<C::Answer, Failure>> {
        let started = Instant::now();
        let mut settled = Vec::with_capacity(items.len());
        let mut open: Vec<usize> = (0..items.len()).collect();
        for round in 0.. {
            let attempt = self.attempt(call, items, &open).await;
            let pause = attempt.pause.max(retry::backoff(round));
            open.clear();
            for (place, result) in attempt.results {
                let route = call.route(&items[place]);
                let again = result.as_ref().is_err_and(|failure| {
                    self.note(failure, route);
                    started.elapsed() + pause < retry::window::<C>(failure, route, self.timeouts())
                });
                if again { open.push(place) } else { settled.push((place, result)) }
            }
            if open.is_empty() {
                break;
            }
            open.sort_unstable();
            tokio::time::sleep(pause).await;
        }
        settled.sort_by_key(|(place, _)| *place);
        settled.into_iter().map(|(_, result)| result).collect()
    }

    /// Draws the lesson from a failure for later routing.
    fn note(&self, failure: &Failure, route: Route<'_>) {
        let mut directory = self.directory();
        let wrong_controller = failure.is(ResponseError::NotController);
        if wrong_controller {
            directory.stop_forwarding();
        }
        if wrong_controller || matches!(failure, Failure::Broken(_)) || matches!(route, Route::Leader(_)) {
            directory.doubt(route);
        }
    }

    async fn attempt<C: Call>(&self, call: &C, items: &[C::Item], places: &[usize]) -> Attempt<C::Answer> {
        let routes: Vec<_> = places.iter().map(|&place| call.route(&items[place])).collect();
        let mut unrouted = Vec::new();
        let mut shares: HashMap<Destination, Vec<usize>> = HashMap::new();
        for (&place, destination) in places.iter().zip(self.resolve(&routes).await) {
            match C::flaw(&items[place]).map_or(destination, |flaw| Err(Error::new(ErrorKind::Invalid, flaw))) {
                Ok(destination) => shares.entry(destination).or_default().push(place),
                Err(error) => unrouted.push((place, Err(Failure::not_sent(error)))),
            }
        }
        let sends: Vec<_> = shares.iter().map(|(to, places)| self.send(call, items, places, *to)).collect();
        let mut attempt = Attempt::merge(join_all(sends).await);
        attempt.results.extend(unrouted);
        attempt
    }

    async fn send<C: Call>(
        &self,
        call: &C,
        items: &[C::Item],
        places: &[usize],
        to: Destination,
    ) -> Attempt<C::Answer> {
        let ready = self.connection(to).await.and_then(|connection| {
            let version = connection.versions.pick::<C::Request>(C::VERSIONS)?;
            Ok((connection, version))
        });
        let (connection, version) = match ready {
            Ok(ready) => ready,
            Err(error) => return Attempt::failed(places, &Failure::not_sent(error)),
        };
        let chunks = chunks::<C>(items, places, version);
        let sends: Vec<_> =
            chunks.iter().map(|chunk| self.exchange(call, items, chunk, &connection, version)).collect();
        Attempt::merge(join_all(sends).await)
    }

    async fn exchange<C: Call>(
        &self,
        call: &C,
        items: &[C::Item],
        places: &[usize],
        connection: &Connection,
        version: i16,
    ) -> Attempt<C::Answer> {
        let chunk: Vec<_> = places.iter().map(|&place| &items[place]).collect();
        let patience = retry::patience(call, call.route(chunk[0]), self.timeouts());
        // The broker gives up before we do, so that a slow write does not cost the connection.
        let timeout_ms = i32::try_from((patience * 3 / 4).as_millis()).unwrap_or(i32::MAX);
        let response = match connection.call(call.request(&chunk, version, timeout_ms), version, patience).await {
            Ok(response) => response,
            Err(broken) => return Attempt::failed(places, &Failure::Broken(broken)),
        };
        let pause = C::pause(&response);
        let mut answers: HashMap<_, _> = match call.answers(&chunk, response, version) {
            Ok(answers) => answers.into_iter().collect(),
            Err(failure) => return Attempt { pause, ..Attempt::failed(places, &failure) },
        };
        let left_out = || {
            let api = api_name::<C::Request>();
            Err(Failure::corrupt(format!("{}: the {api} reply left out an item", connection.address)))
        };
        let results =
            places.iter().map(|&place| (place, answers.remove(&C::key(&items[place])).unwrap_or_else(left_out)));
        Attempt { results: results.collect(), pause }
    }
}

/// Cuts `places` into runs that each fit one request and hold no key twice.
fn chunks<'a, C: Call>(items: &[C::Item], places: &'a [usize], version: i16) -> Vec<&'a [usize]> {
    let mut chunks = Vec::new();
    let (mut start, mut weight, mut keys) = (0, 0usize, HashSet::new());
    for (end, &place) in places.iter().enumerate() {
        let (key, added) = (C::key(&items[place]), C::weight(&items[place], version));
        if end > start && (weight.saturating_add(added) > MAX_WEIGHT || keys.contains(&key)) {
            chunks.push(&places[start..end]);
            (start, weight) = (end, 0);
            keys.clear();
        }
        weight = weight.saturating_add(added);
        keys.insert(key);
    }
    chunks.push(&places[start..]);
    chunks
}
