//! The requests that carry a SASL conversation.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use itertools::Itertools;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::{SaslAuthenticateRequest, SaslHandshakeRequest, SaslHandshakeResponse};

use super::refused;
use crate::error::one_line;
use crate::net::Connection;
use crate::{Error, wire};

pub(super) struct Exchange<'a> {
    connection: &'a Connection,
    patience: Duration,
    renew_at: Option<SystemTime>,
}

impl<'a> Exchange<'a> {
    pub(super) async fn start(connection: &'a Connection, mechanism: &str, patience: Duration) -> Result<Self, Error> {
        let response = handshake(connection, mechanism, patience).await?;
        match ResponseError::try_from_code(response.error_code) {
            None => Ok(Self { connection, patience, renew_at: None }),
            Some(ResponseError::IllegalSaslState) => {
                Err(refused("this listener takes no SASL login; set `security.protocol` to PLAINTEXT or SSL"))
            }
            Some(_) => {
                Err(refused(format!("this listener has not enabled that mechanism, only {}", offered(&response))))
            }
        }
    }

    pub(super) async fn send(&mut self, message: impl Into<Bytes>) -> Result<Bytes, Error> {
        let version = self.connection.versions.pick::<SaslAuthenticateRequest>(0..=2)?;
        let request = SaslAuthenticateRequest::default().with_auth_bytes(message.into());
        let sent = SystemTime::now();
        let response = self.connection.call_before_login(request, version, self.patience).await?;
        if response.error_code != 0 {
            let reason = response.error_message.as_deref().map_or("no reason given".into(), one_line);
            return Err(refused(format!("the broker refused the login: {reason}")));
        }
        // Early enough that a request which queues behind slow ones is still in time.
        let lifetime = u64::try_from(response.session_lifetime_ms).ok().filter(|&ms| ms > 0).map(Duration::from_millis);
        self.renew_at = lifetime.and_then(|lifetime| sent.checked_add(lifetime / 4 * 3));
        Ok(response.auth_bytes)
    }

    pub(super) fn renew_at(&self) -> Option<SystemTime> {
        self.renew_at
    }
}

/// The error to report if this listener wants a login. Such a listener hangs up on the first request without a
/// word, but a handshake makes it list its mechanisms.
pub(crate) async fn demand_for_login(connection: &Connection, patience: Duration) -> Option<Error> {
    let response = handshake(connection, "", patience).await.ok()?;
    (response.error_code == ResponseError::UnsupportedSaslMechanism.code()).then(|| {
        let advice = "set `security.protocol` to SASL_SSL or SASL_PLAINTEXT";
        refused(format!("SASL: this listener wants a login with {}; {advice}", offered(&response)))
    })
}

async fn handshake(
    connection: &Connection,
    mechanism: &str,
    patience: Duration,
) -> Result<SaslHandshakeResponse, Error> {
    let version = connection.versions.pick::<SaslHandshakeRequest>(1..=1)?;
    let request = SaslHandshakeRequest::default().with_mechanism(wire::text(mechanism));
    connection.call_before_login(request, version, patience).await
}

fn offered(response: &SaslHandshakeResponse) -> String {
    one_line(&response.mechanisms.iter().sorted().join(", "))
}
