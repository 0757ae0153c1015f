//! From routes to open connections.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use itertools::Itertools;
use retopic_model::TopicName;
use tokio::time::timeout;

use super::Route;
use super::directory::Destination;
use crate::net::Connection;
use crate::{Client, Error, ErrorKind};

/// How long the home broker gets to take us back before any other may replace it.
const HOME_ADVANTAGE: Duration = Duration::from_secs(2);

impl Client {
    /// Where each route leads, after at most one read of metadata.
    pub(super) async fn resolve(&self, routes: &[Route<'_>]) -> Vec<Result<Destination, Error>> {
        let topics = {
            let directory = self.directory();
            if !routes.iter().any(|route| directory.needs_refresh(*route)) {
                return routes.iter().map(|route| directory.resolve(*route)).collect();
            }
            let unknown = routes.iter().filter_map(|route| match route {
                Route::Leader(at) if directory.needs_refresh(*route) => Some(&at.topic),
                _ => None,
            });
            unknown.unique().cloned().collect()
        };
        let refreshed = self.refresh(topics).await;
        let directory = self.directory();
        routes.iter().map(|route| directory.resolve(*route).map_err(|e| refreshed.clone().err().unwrap_or(e))).collect()
    }

    /// Boxed because reading metadata goes through the driver again.
    fn refresh(&self, topics: Vec<TopicName>) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(async move { self.metadata(Some(&topics)).await.map(drop) })
    }

    pub(super) async fn connection(&self, destination: Destination) -> Result<Arc<Connection>, Error> {
        let Destination::Broker(broker) = destination else { return self.home().await };
        let address = self.directory().address(broker)?.clone();
        self.pool().get(&address).await.map_err(|error| {
            if error.kind != ErrorKind::Unreachable {
                return error.at(format_args!("broker {broker}"));
            }
            let hint = "the broker is down, or its `advertised.listeners` cannot be reached from here";
            Error::new(error.kind, format!("cannot reach broker {broker} at {error} ({hint})"))
        })
    }

    pub(crate) async fn home(&self) -> Result<Arc<Connection>, Error> {
        self.home_slot().get_or(Box::pin(self.find_home())).await
    }

    async fn find_home(&self) -> Result<Arc<Connection>, Error> {
        let former = self.directory().home.clone();
        if let Some(former) = former {
            match timeout(HOME_ADVANTAGE, self.pool().get(&former)).await {
                Ok(Ok(connection)) => return Ok(connection),
                Ok(Err(error)) if error.kind == ErrorKind::Authentication => return Err(error),
                _ => {}
            }
        }
        let addresses = self.directory().all_addresses();
        let connection = self.pool().race(&addresses).await?;
        self.directory().home = Some(connection.address.clone());
        Ok(connection)
    }
}
