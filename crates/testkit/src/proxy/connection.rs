//! One client's connection to one broker. Each direction has a reader and a writer with a queue between them, so
//! latency delays messages without keeping them from overlapping.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::api::{self, ApiKey, RequestHeader};
use super::network::Network;
use super::{Fault, Route, Rule};

/// How long a departed client's requests may keep the broker's side open. Closing it sooner could cancel them.
const LINGER: Duration = Duration::from_secs(30);

/// How much of a listener's traffic the proxy can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Visibility {
    Frames,
    Encrypted,
}

struct Parcel {
    bytes: Vec<u8>,
    due: Instant,
    /// The place of its exchange in a chain: see [`super::Traffic::round_trips`].
    depth: usize,
}

struct Unanswered {
    header: RequestHeader,
    rule: Option<Rule>,
    depth: usize,
}

struct Connection<'a> {
    route: Route,
    network: &'a Network,
    client: TcpStream,
    broker: TcpStream,
    /// When a real network would have finished TCP's handshake, and the depth of that exchange.
    established: (Instant, usize),
    latest_depth: AtomicUsize,
    unanswered: Mutex<HashMap<i32, Unanswered>>,
    answered: Condvar,
}

pub(super) fn relay(client: TcpStream, route: Route, network: &Network) -> io::Result<()> {
    let established = {
        let mut conditions = network.lock();
        conditions.traffic.connections += 1;
        (Instant::now() + conditions.round_trip, conditions.traffic.round_trips + 1)
    };
    let broker = TcpStream::connect((Ipv4Addr::LOCALHOST, route.broker_port))?;
    client.set_nodelay(true)?;
    broker.set_nodelay(true)?;
    let connection = &Connection {
        route,
        network,
        client,
        broker,
        established,
        latest_depth: AtomicUsize::new(0),
        unanswered: Mutex::default(),
        answered: Condvar::new(),
    };
    let (requests, queued_requests) = mpsc::channel();
    let (replies, queued_replies) = mpsc::channel();
    // An error means that one side has hung up, which the other learns when its queue closes.
    thread::scope(|threads| {
        threads.spawn(move || connection.read_requests(&requests));
        threads.spawn(move || connection.write_requests(queued_requests));
        threads.spawn(move || connection.read_replies(&replies));
        connection.write_replies(queued_replies)
    })
}

impl Connection<'_> {
    fn read_requests(&self, queue: &Sender<Parcel>) -> io::Result<()> {
        loop {
            let message = self.read(&self.client)?;
            let depth = self.established.1.max(self.network.lock().traffic.round_trips) + 1;
            self.latest_depth.store(depth, Ordering::SeqCst);
            let header = RequestHeader::of(&message).filter(|_| self.route.visibility == Visibility::Frames);
            let rule = header.and_then(|header| self.network.admit(self.route.broker, header));
            if let Some(hook) = rule.as_ref().and_then(|rule| rule.before_request.as_ref()) {
                hook();
            }
            let fault = rule.as_ref().and_then(|rule| rule.fault);
            let lateness = match fault {
                Some(Fault::DropRequest) => return self.client.shutdown(Shutdown::Both),
                Some(Fault::Hang) => return io::copy(&mut &self.client, &mut io::sink()).map(drop),
                Some(Fault::DeliverLate(lateness)) => lateness,
                _ => Duration::ZERO,
            };
            if let Some(header) = header {
                self.unanswered().insert(header.correlation_id, Unanswered { header, rule, depth });
            }
            let _ = queue.send(self.parcel(message, lateness, depth));
            if let Some(Fault::DeliverLate(_)) = fault {
                return self.client.shutdown(Shutdown::Both);
            }
        }
    }

    fn write_requests(&self, queue: Receiver<Parcel>) -> io::Result<()> {
        let _ = as_they_fall_due(queue).try_for_each(|parcel| (&self.broker).write_all(&parcel.bytes));
        drop(self.answered.wait_timeout_while(self.unanswered(), LINGER, |unanswered| !unanswered.is_empty()));
        self.broker.shutdown(Shutdown::Both)
    }

    fn read_replies(&self, queue: &Sender<Parcel>) -> io::Result<()> {
        loop {
            let mut message = self.read(&self.broker)?;
            let request = api::correlation_id(&message).and_then(|id| self.unanswered().remove(&id));
            self.answered.notify_all();
            let Some(Unanswered { header, rule, depth }) = request else {
                let _ = queue.send(self.parcel(message, Duration::ZERO, self.latest_depth.load(Ordering::SeqCst)));
                continue;
            };
            if let Some(hook) = rule.as_ref().and_then(|rule| rule.before_reply.as_ref()) {
                hook();
            }
            let delay = match rule.and_then(|rule| rule.fault) {
                Some(Fault::LoseReply) => return Ok(()),
                Some(Fault::DelayReply(delay)) => delay,
                _ => Duration::ZERO,
            };
            if header.api == ApiKey::ApiVersions {
                let limited = api::limit_api_versions(&message, header.version, &self.network.lock().limits);
                message = limited.unwrap_or(message);
            }
            let _ = queue.send(self.parcel(message, delay, depth));
        }
    }

    fn write_replies(&self, queue: Receiver<Parcel>) -> io::Result<()> {
        for parcel in as_they_fall_due(queue) {
            let mut conditions = self.network.lock();
            conditions.traffic.round_trips = conditions.traffic.round_trips.max(parcel.depth);
            drop(conditions);
            (&self.client).write_all(&parcel.bytes)?;
        }
        self.client.shutdown(Shutdown::Both)
    }

    fn read(&self, mut stream: &TcpStream) -> io::Result<Vec<u8>> {
        if self.route.visibility == Visibility::Frames {
            return api::read_frame(&mut stream);
        }
        let mut buffer = [0; 1 << 16];
        match stream.read(&mut buffer)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            length => Ok(buffer[..length].to_vec()),
        }
    }

    fn parcel(&self, message: Vec<u8>, extra_delay: Duration, depth: usize) -> Parcel {
        let due = Instant::now().max(self.established.0) + self.network.lock().round_trip / 2 + extra_delay;
        let bytes = if self.route.visibility == Visibility::Frames { api::frame(&message) } else { message };
        Parcel { bytes, due, depth }
    }

    fn unanswered(&self) -> MutexGuard<'_, HashMap<i32, Unanswered>> {
        self.unanswered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn as_they_fall_due(queue: Receiver<Parcel>) -> impl Iterator<Item = Parcel> {
    queue.into_iter().inspect(|parcel| thread::sleep(parcel.due.saturating_duration_since(Instant::now())))
}
