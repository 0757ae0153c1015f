//! Opens a connection stage by stage, and names the stage that failed.

use std::time::Duration;

use futures::future::select_ok;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::{Address, Connection};
use crate::{ClientConfig, Error, ErrorKind};

pub(crate) struct Dialer {
    client_id: String,
    patience: Duration,
}

impl Dialer {
    pub(crate) fn new(config: &ClientConfig) -> Result<Self, Error> {
        Ok(Self { client_id: config.client_id.clone(), patience: config.timeouts.connect })
    }

    pub(crate) async fn open(&self, address: &Address) -> Result<Connection, Error> {
        let stream = self.reach(address).await.map_err(|why| Error::new(ErrorKind::Unreachable, why).at(address))?;
        Connection::greet(stream, address, &self.client_id, self.patience * 2).await
    }

    async fn reach(&self, address: &Address) -> Result<TcpStream, String> {
        let silent = |stage| format!("{stage}: no answer within {:?}", self.patience);
        let lookup = timeout(self.patience, lookup_host((address.host.as_str(), address.port)));
        let sockets = lookup.await.map_err(|_| silent("DNS"))?.map_err(|error| format!("DNS: {error}"))?;
        let attempts: Vec<_> = sockets.map(|socket| Box::pin(TcpStream::connect(socket))).collect();
        if attempts.is_empty() {
            return Err("DNS: the name has no address".into());
        }
        let first = timeout(self.patience, select_ok(attempts)).await.map_err(|_| silent("TCP"))?;
        first.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)).map_err(|error| format!("TCP: {error}"))
    }
}
