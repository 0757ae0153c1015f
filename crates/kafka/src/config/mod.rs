//! Connection settings.

use std::path::PathBuf;
use std::time::Duration;

use crate::Error;
use crate::net::Address;

#[derive(Clone, Default)]
pub struct ConfigSources {
    pub bootstrap: Option<String>,
    pub command_config: Option<PathBuf>,
    /// Each `key=value`.
    pub overrides: Vec<String>,
    /// The process environment.
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct ClientConfig {
    pub(crate) bootstrap: Vec<Address>,
    pub(crate) client_id: String,
    pub(crate) timeouts: Timeouts,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeouts {
    pub connect: Duration,
    pub request: Duration,
    pub call: Duration,
}

impl ClientConfig {
    pub fn load(sources: &ConfigSources) -> Result<Self, Error> {
        if sources.command_config.is_some() || !sources.overrides.is_empty() {
            return Err(Error::config("client properties are not supported yet"));
        }
        let from_env = sources.env.iter().find(|(name, _)| name == "RETOPIC_BOOTSTRAP_SERVER").map(|(_, value)| value);
        let list = sources.bootstrap.as_ref().or(from_env).ok_or_else(|| Error::config("pass --bootstrap-server"))?;
        let bootstrap = list.split(',').map(|text| text.trim().parse()).collect::<Result<_, String>>();
        let seconds = Duration::from_secs;
        Ok(Self {
            bootstrap: bootstrap.map_err(Error::config)?,
            client_id: "retopic".into(),
            timeouts: Timeouts { connect: seconds(5), request: seconds(30), call: seconds(60) },
        })
    }
}
