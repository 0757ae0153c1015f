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
    pub(super) settings: Vec<(String, String)>,
}

impl Listener {
    pub fn new(name: &str, protocol: SecurityProtocol) -> Self {
        Self { name: name.to_uppercase(), protocol, advertised_host: "127.0.0.1".into(), settings: Vec::new() }
    }

    /// Sets `listener.name.<name>.<key>` on every broker.
    pub fn setting(mut self, key: &str, value: impl ToString) -> Self {
        self.settings.push((format!("listener.name.{}.{key}", self.name.to_lowercase()), value.to_string()));
        self
    }

    /// The host that brokers tell clients to use, in place of 127.0.0.1. They still listen on 127.0.0.1.
    pub fn advertised_host(mut self, host: &str) -> Self {
        self.advertised_host = host.into();
        self
    }
}
