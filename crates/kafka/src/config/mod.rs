//! Connection settings, from the files and flags that Kafka's own tools take.
//!
//! Values can be secrets. No type here derives `Debug`, and a message quotes a value only through [`shown`].

mod file;
pub(crate) mod jaas;
mod keys;
mod login_options;
pub(crate) mod properties;
mod providers;
mod settings;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use file::{read_bytes, read_text};
use itertools::Itertools;
pub use properties::read_properties;
pub(crate) use settings::{Setting, Settings, shown};

use crate::net::Address;
use crate::sasl::Login;
use crate::{Error, tls};

/// Later sources win: the file, then `RETOPIC_*` variables, then `overrides`, then `bootstrap`.
#[derive(Clone, Default)]
pub struct ConfigSources {
    pub bootstrap: Option<String>,
    pub command_config: Option<PathBuf>,
    /// Each `key=value`.
    pub overrides: Vec<String>,
    /// The process environment.
    pub env: Vec<(String, String)>,
}

#[derive(Clone)]
pub struct ClientConfig {
    pub(crate) bootstrap: Vec<Address>,
    pub(crate) client_id: String,
    pub(crate) timeouts: Timeouts,
    pub(crate) tls: Option<Arc<rustls::ClientConfig>>,
    pub(crate) login: Option<Arc<Login>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeouts {
    /// For DNS and for TCP. Each step of a handshake gets twice as long.
    pub connect: Duration,
    pub request: Duration,
    /// No retry starts later than this after its call.
    pub call: Duration,
}

#[derive(Clone, Copy)]
enum Protocol {
    Plaintext,
    Ssl,
    SaslPlaintext,
    SaslSsl,
}

impl ConfigSources {
    /// An empty variable counts as unset.
    fn variable(&self, name: &str) -> Option<&str> {
        self.env.iter().rfind(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }
}

impl ClientConfig {
    /// Reads and checks the settings and the stores that they name. Touches no network.
    pub fn load(sources: &ConfigSources) -> Result<Self, Error> {
        let mut settings = Settings::gather(sources)?;
        let protocol = protocol(&settings)?;
        let uses_sasl = matches!(protocol, Protocol::SaslPlaintext | Protocol::SaslSsl);
        if uses_sasl {
            login_options::expand(&mut settings, sources)?;
        }
        let duration = |key, seconds| settings.get(key).map_or(Ok(Duration::from_secs(seconds)), Setting::duration);
        Ok(Self {
            bootstrap: bootstrap(&settings)?,
            client_id: settings.text("client.id").unwrap_or("retopic").to_owned(),
            timeouts: Timeouts {
                connect: duration("socket.connection.setup.timeout.ms", 5)?,
                request: duration("request.timeout.ms", 30)?,
                call: duration("default.api.timeout.ms", 60)?,
            },
            tls: matches!(protocol, Protocol::Ssl | Protocol::SaslSsl)
                .then(|| tls::for_brokers(&settings).map(Arc::new))
                .transpose()?,
            login: uses_sasl.then(|| Login::from_settings(&settings).map(Arc::new)).transpose()?,
        })
    }
}

impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientConfig")
            .field("bootstrap", &self.bootstrap.iter().join(","))
            .field("tls", &self.tls.is_some())
            .field("sasl", &self.login.as_ref().map(|login| login.mechanism()))
            .finish_non_exhaustive()
    }
}

fn protocol(settings: &Settings) -> Result<Protocol, Error> {
    if let Some(protocol) = settings.get("security.protocol") {
        return protocol.one_of(&[
            ("PLAINTEXT", Protocol::Plaintext),
            ("SSL", Protocol::Ssl),
            ("SASL_PLAINTEXT", Protocol::SaslPlaintext),
            ("SASL_SSL", Protocol::SaslSsl),
        ]);
    }
    match keys::IMPLY_SECURITY.iter().find_map(|key| settings.get(key)) {
        Some(setting) => Err(setting.error(
            "would be ignored, since `security.protocol` is not set; \
             set that to SSL, SASL_SSL or SASL_PLAINTEXT, or to PLAINTEXT to go without",
        )),
        None => Ok(Protocol::Plaintext),
    }
}

fn bootstrap(settings: &Settings) -> Result<Vec<Address>, Error> {
    let Some(setting) = settings.get("bootstrap.servers") else {
        return Err(Error::config(
            "no cluster is named: pass `--bootstrap-server HOST:PORT`, set RETOPIC_BOOTSTRAP_SERVER, \
             or put `bootstrap.servers` in the file of `--command-config`",
        ));
    };
    let addresses: Vec<Address> = setting
        .list()
        .map(str::parse)
        .try_collect()
        .map_err(|why: String| setting.error(format!("is wrong: {why}")))?;
    if addresses.is_empty() {
        return Err(setting.error("lists no address"));
    }
    Ok(addresses.into_iter().unique().collect())
}
