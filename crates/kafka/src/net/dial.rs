//! Opens a connection stage by stage, and names the stage that failed.

use std::sync::Arc;
use std::time::Duration;

use futures::future::select_ok;
use rustls::pki_types::ServerName;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::connection::History;
use super::{Address, Connection};
use crate::sasl::{self, Login};
use crate::{ClientConfig, Error, ErrorKind, tls};

pub(crate) struct Dialer {
    client_id: String,
    /// For DNS and for TCP.
    reach_within: Duration,
    /// For each later step. A broker that has just started is slow at its first handshakes.
    patience: Duration,
    tls: Option<TlsConnector>,
    login: Option<Arc<Login>>,
    history: Arc<History>,
}

impl Dialer {
    pub(crate) fn new(config: &ClientConfig) -> Self {
        Self {
            client_id: config.client_id.clone(),
            reach_within: config.timeouts.connect,
            patience: config.timeouts.connect * 2,
            tls: config.tls.clone().map(TlsConnector::from),
            login: config.login.clone(),
            history: Arc::default(),
        }
    }

    pub(crate) async fn open(&self, address: &Address) -> Result<Connection, Error> {
        self.stages(address).await.map_err(|error| error.at(address))
    }

    async fn stages(&self, address: &Address) -> Result<Connection, Error> {
        let stream = self.reach(address).await.map_err(|why| Error::new(ErrorKind::Unreachable, why))?;
        let (client_id, history) = (&self.client_id, self.history.clone());
        let (mut connection, likely_cause) = match &self.tls {
            Some(tls) => (
                Connection::over(self.secure(tls, stream, address).await?, address, client_id, history),
                "it may want a client certificate (`ssl.keystore.location`)",
            ),
            None => (
                Connection::over(stream, address, client_id, history),
                "if this port speaks TLS, set `security.protocol` to SSL or SASL_SSL",
            ),
        };
        connection.learn_versions(self.patience).await.map_err(|error| match error.kind {
            ErrorKind::Unreachable => Error::new(error.kind, format!("after connecting, {error}; {likely_cause}")),
            _ => error,
        })?;
        if let Some(login) = &self.login {
            connection.renew_at = login.perform(&connection, self.patience).await?;
        } else if self.history.has_only_failed()
            && let Some(demand) = sasl::demand_for_login(&connection, self.patience).await
        {
            return Err(demand);
        }
        Ok(connection)
    }

    async fn reach(&self, address: &Address) -> Result<TcpStream, String> {
        let silent = |stage| format!("{stage}: no answer within {:?}", self.reach_within);
        let lookup = timeout(self.reach_within, lookup_host((address.host.as_str(), address.port)));
        let sockets = lookup.await.map_err(|_| silent("DNS"))?.map_err(|error| format!("DNS: {error}"))?;
        let attempts: Vec<_> = sockets.map(|socket| Box::pin(TcpStream::connect(socket))).collect();
        if attempts.is_empty() {
            return Err("DNS: the name has no address".into());
        }
        let first = timeout(self.reach_within, select_ok(attempts)).await.map_err(|_| silent("TCP"))?;
        first.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)).map_err(|error| format!("TCP: {error}"))
    }

    async fn secure(
        &self,
        tls: &TlsConnector,
        stream: TcpStream,
        address: &Address,
    ) -> Result<TlsStream<TcpStream>, Error> {
        let failed = |why: String| {
            let advice = "if this port does not speak TLS, set `security.protocol` to PLAINTEXT or SASL_PLAINTEXT";
            Error::new(ErrorKind::Unreachable, format!("TLS: {why}; {advice}"))
        };
        let name = ServerName::try_from(address.host.clone());
        let name = name.map_err(|_| Error::new(ErrorKind::Unreachable, "TLS: no certificate can name this host"))?;
        let handshake = timeout(self.patience, tls.connect(name, stream)).await;
        handshake
            .map_err(|_| failed(format!("no answer within {:?}", self.patience)))?
            .map_err(|cause| tls::explain(&cause).unwrap_or_else(|| failed("the broker closed the connection".into())))
    }
}
