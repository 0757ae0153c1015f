//! Gets tokens by OAuth's client credentials grant, and keeps each for most of its life.

use std::time::{Duration, SystemTime};

use reqwest::{Response, StatusCode};
use serde_json::Value;
use tokio::sync::Mutex;
use url::{Host, Url, form_urlencoded};

use super::refused;
use crate::config::Settings;
use crate::error::one_line;
use crate::{Error, ErrorKind, tls};

const MAX_REPLY_BYTES: usize = 1 << 20;
/// Lets connections that open together share a token whose life is not stated.
const UNSTATED_LIFETIME: Duration = Duration::from_secs(10);

pub(super) struct TokenEndpoint {
    http: reqwest::Client,
    url: Url,
    client_id: String,
    client_secret: String,
    scope: Option<String>,
    /// With the time at which to replace it.
    kept: Mutex<Option<(String, SystemTime)>>,
}

impl TokenEndpoint {
    pub(super) fn from_settings(url: Url, settings: &Settings) -> Result<Self, Error> {
        let encodes = settings.flag("sasl.oauthbearer.header.urlencode")?.unwrap_or(false);
        let needed = |key, option| match settings.text(key) {
            Some(value) if encodes => Ok(form_urlencoded::byte_serialize(value.as_bytes()).collect()),
            Some(value) => Ok(value.to_owned()),
            None => Err(Error::config(format!("OAUTHBEARER needs `{key}`, or `{option}` in `sasl.jaas.config`"))),
        };
        // A redirect would carry the secret to a place that nobody configured.
        let mut http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .tls_backend_preconfigured(tls::for_token_endpoint(settings)?);
        if is_loopback(&url) {
            http = http.no_proxy();
        }
        Ok(Self {
            http: http.build().map_err(|error| Error::config(format!("cannot set up HTTP: {error}")))?,
            url,
            client_id: needed("sasl.oauthbearer.client.credentials.client.id", "clientId")?,
            client_secret: needed("sasl.oauthbearer.client.credentials.client.secret", "clientSecret")?,
            scope: settings.text("sasl.oauthbearer.scope").map(str::to_owned),
            kept: Mutex::default(),
        })
    }

    pub(super) async fn token(&self) -> Result<String, Error> {
        let mut kept = self.kept.lock().await;
        let now = SystemTime::now();
        if let Some((token, _)) = kept.as_ref().filter(|(_, replace_at)| now < *replace_at) {
            return Ok(token.clone());
        }
        // The rest of the address may hold secrets.
        let place = format!("the token endpoint {}", self.url.origin().ascii_serialization());
        let (token, lifetime) = self.fetch().await.map_err(|error| error.at(place))?;
        *kept = Some((token.clone(), now.checked_add(lifetime / 2).unwrap_or(now)));
        Ok(token)
    }

    async fn fetch(&self) -> Result<(String, Duration), Error> {
        let mut form = vec![("grant_type", "client_credentials")];
        form.extend(self.scope.as_deref().map(|scope| ("scope", scope)));
        let request = self.http.post(self.url.clone()).basic_auth(&self.client_id, Some(&self.client_secret));
        let response = request.header("Accept", "application/json").form(&form).send().await.map_err(unreachable)?;
        let status = response.status();
        let reply: Value = serde_json::from_slice(&body(response).await?).unwrap_or_default();
        if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
            return Err(Error::new(ErrorKind::Unreachable, format!("answered {status}")));
        }
        if !status.is_success() {
            // Only the standard code is passed on, since descriptions can repeat what was sent.
            let code = reply["error"].as_str().filter(|code| code.bytes().all(|b| b == b'_' || b.is_ascii_lowercase()));
            return Err(refused(format!("answered {status} ({})", code.map_or("no error code".into(), one_line))));
        }
        let token = reply["access_token"].as_str().ok_or_else(|| refused("answered with no `access_token`"))?;
        let seconds = reply["expires_in"].as_u64().or_else(|| reply["expires_in"].as_str()?.parse().ok());
        Ok((token.to_owned(), seconds.map_or(UNSTATED_LIFETIME, Duration::from_secs)))
    }
}

async fn body(mut response: Response) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err(refused(format!("answered with more than {} MiB", MAX_REPLY_BYTES >> 20)));
        }
    }
    Ok(body)
}

fn unreachable(error: reqwest::Error) -> Error {
    Error::new(ErrorKind::Unreachable, crate::error::root_cause(&error.without_url()))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
