//! One pipelined connection to one broker.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::ApiVersionsRequest;
use kafka_protocol::protocol::{Request, StrBytes};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot};

use super::pump::{self, Awaited, Outgoing};
use super::{Address, Versions, frame};
use crate::{Error, ErrorKind, wire};

/// Why a request got no reply.
#[derive(Clone, Debug)]
pub(crate) enum Broken {
    NotSent(Error),
    /// The broker may have received it.
    Lost(Error),
}

impl From<Broken> for Error {
    fn from(broken: Broken) -> Self {
        let (Broken::NotSent(error) | Broken::Lost(error)) = broken;
        error
    }
}

/// Dropping it closes the socket. Dropping a call's future leaves the other calls unharmed.
pub(crate) struct Connection {
    pub address: Address,
    pub versions: Arc<Versions>,
    /// When a new connection takes over, with a new login. On the wall clock, which goes on while a laptop sleeps.
    pub renew_at: Option<SystemTime>,
    client_id: StrBytes,
    next_id: AtomicI32,
    outgoing: mpsc::UnboundedSender<Outgoing>,
    history: Arc<History>,
}

/// How calls have fared on all the connections of one client.
#[derive(Default)]
pub(super) struct History {
    answered: AtomicBool,
    failed: AtomicBool,
}

impl History {
    pub(super) fn has_only_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed) && !self.answered.load(Ordering::Relaxed)
    }
}

impl Connection {
    pub(super) fn over(
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        address: &Address,
        client_id: &str,
        history: Arc<History>,
    ) -> Self {
        let (outgoing, requests) = mpsc::unbounded_channel();
        tokio::spawn(pump::run(stream, requests));
        Self {
            address: address.clone(),
            versions: Arc::default(),
            renew_at: None,
            client_id: wire::text(client_id),
            next_id: AtomicI32::new(0),
            outgoing,
            history,
        }
    }

    pub(super) async fn learn_versions(&mut self, patience: Duration) -> Result<(), Error> {
        let request = ApiVersionsRequest::default()
            .with_client_software_name(wire::text("retopic"))
            .with_client_software_version(wire::text(env!("CARGO_PKG_VERSION")));
        // Kafka 2.4 brought version 3. Services that imitate an older broker refuse it in the layout of version 0.
        for version in [3, 0] {
            let reply = self.exchange(&request, version, patience, frame::MAX_HANDSHAKE_BYTES).await?;
            if reply.get(4..6) != Some(&ResponseError::UnsupportedVersion.code().to_be_bytes()) {
                let response = frame::decode::<ApiVersionsRequest>(reply, version)?;
                if response.error_code == 0 {
                    self.versions = Arc::new(Versions::of(&response));
                    return Ok(());
                }
            }
        }
        Err(Error::new(ErrorKind::Unsupported, "the broker refused the ApiVersions request"))
    }

    pub(crate) fn is_usable(&self) -> bool {
        !self.outgoing.is_closed() && self.renew_at.is_none_or(|renew_at| SystemTime::now() < renew_at)
    }

    pub(crate) async fn call<R: Request>(
        &self,
        request: R,
        version: i16,
        patience: Duration,
    ) -> Result<R::Response, Broken> {
        let exchange = self.exchange(&request, version, patience, frame::MAX_REPLY_BYTES);
        drop(request);
        let response = exchange.await.and_then(|reply| frame::decode::<R>(reply, version).map_err(Broken::Lost));
        let mark = if response.is_ok() { &self.history.answered } else { &self.history.failed };
        mark.store(true, Ordering::Relaxed);
        response.map_err(|broken| match broken {
            Broken::NotSent(error) => Broken::NotSent(error.at(&self.address)),
            Broken::Lost(error) => Broken::Lost(error.at(&self.address)),
        })
    }

    pub(crate) async fn call_before_login<R: Request>(
        &self,
        request: R,
        version: i16,
        patience: Duration,
    ) -> Result<R::Response, Error> {
        frame::decode::<R>(self.exchange(&request, version, patience, frame::MAX_HANDSHAKE_BYTES).await?, version)
    }

    fn exchange<R: Request>(
        &self,
        request: &R,
        version: i16,
        patience: Duration,
        max_bytes: usize,
    ) -> impl Future<Output = Result<Bytes, Broken>> + use<'_, R> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let frame = frame::encode(request, version, id, &self.client_id);
        async move {
            let closed = || Error::new(ErrorKind::Unreachable, "the broker closed the connection");
            let (reply, answer) = oneshot::channel();
            let awaited = Awaited { id, max_bytes, patience, reply };
            let outgoing = Outgoing { frame: frame.map_err(Broken::NotSent)?, awaited };
            self.outgoing.send(outgoing).map_err(|_| Broken::NotSent(closed()))?;
            answer.await.unwrap_or_else(|_| Err(Broken::Lost(closed())))
        }
    }
}
