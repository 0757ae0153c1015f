use crate::proxy::Visibility;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum SecurityProtocol {
    Plaintext,
    Ssl,
    SaslPlaintext,
    SaslSsl,
}

/// One more listener on every broker, on ports that the cluster picks.
#[derive(Clone, Debug)]
pub struct Listener {
    pub(super) name: String,
    pub(super) protocol: SecurityProtocol,
    pub(super) advertised_host: String,
    /// `None` if clients reach the brokers directly.
    pub(super) proxy: Option<Visibility>,
    pub(super) settings: Vec<(String, String)>,
}

impl Listener {
    pub fn new(name: &str, protocol: SecurityProtocol) -> Self {
        Self {
            name: name.to_uppercase(),
            protocol,
            advertised_host: "127.0.0.1".into(),
            proxy: None,
            settings: Vec::new(),
        }
    }

    /// Sets `listener.name.<name>.<key>` on every broker.
    pub fn setting(mut self, key: &str, value: impl ToString) -> Self {
        self.settings.push((format!("listener.name.{}.{key}", self.name.to_lowercase()), value.to_string()));
        self
    }

    /// Sends its clients through the cluster's proxy. Under TLS the proxy can only add latency and count round trips.
    pub fn behind_proxy(mut self) -> Self {
        self.proxy = Some(match self.protocol {
            SecurityProtocol::Plaintext | SecurityProtocol::SaslPlaintext => Visibility::Frames,
            SecurityProtocol::Ssl | SecurityProtocol::SaslSsl => Visibility::Encrypted,
        });
        self
    }

    /// The host that brokers tell clients to use, in place of 127.0.0.1. They still listen on 127.0.0.1.
    pub fn advertised_host(mut self, host: &str) -> Self {
        self.advertised_host = host.into();
        self
    }
}
