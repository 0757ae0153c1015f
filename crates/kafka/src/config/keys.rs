//! Which settings exist.

/// The settings that take effect.
pub(super) const USED: &[&str] = &[
    "bootstrap.servers",
    "client.id",
    "default.api.timeout.ms",
    "enable.ssl.certificate.verification",
    "https.ca.location",
    "https.ca.password",
    "https.ca.pem",
    "request.timeout.ms",
    "sasl.client.callback.handler.class",
    "sasl.jaas.config",
    "sasl.kerberos.keytab",
    "sasl.kerberos.principal",
    "sasl.kerberos.service.name",
    "sasl.login.callback.handler.class",
    "sasl.mechanism",
    "sasl.oauthbearer.client.credentials.client.id",
    "sasl.oauthbearer.client.credentials.client.secret",
    "sasl.oauthbearer.extensions",
    "sasl.oauthbearer.header.urlencode",
    "sasl.oauthbearer.jwt.retriever.class",
    "sasl.oauthbearer.scope",
    "sasl.oauthbearer.token.endpoint.url",
    "sasl.password",
    "sasl.username",
    "security.protocol",
    "socket.connection.setup.timeout.ms",
    "ssl.certificate.location",
    "ssl.cipher.suites",
    "ssl.enabled.protocols",
    "ssl.endpoint.identification.algorithm",
    "ssl.key.location",
    "ssl.key.password",
    "ssl.keystore.certificate.chain",
    "ssl.keystore.key",
    "ssl.keystore.location",
    "ssl.keystore.password",
    "ssl.truststore.certificates",
    "ssl.truststore.location",
    "ssl.truststore.password",
];

/// Other names, most of them librdkafka's, with Java's name for the same setting.
const ALIASES: &[(&str, &str)] = &[
    ("bootstrap.server", "bootstrap.servers"),
    ("metadata.broker.list", "bootstrap.servers"),
    ("sasl.mechanisms", "sasl.mechanism"),
    ("sasl.oauthbearer.client.id", "sasl.oauthbearer.client.credentials.client.id"),
    ("sasl.oauthbearer.client.secret", "sasl.oauthbearer.client.credentials.client.secret"),
    ("ssl.ca.location", "ssl.truststore.location"),
    ("ssl.ca.pem", "ssl.truststore.certificates"),
    ("ssl.certificate.pem", "ssl.keystore.certificate.chain"),
    ("ssl.key.pem", "ssl.keystore.key"),
];

/// Security settings that change nothing about who is trusted or who we are: tuning, what only brokers read, and
/// store types, which are told from the files. One that ends in a dot stands for all that start so.
const HARMLESS: &[&str] = &[
    "sasl.enabled.mechanisms",
    "sasl.kerberos.kinit.cmd",
    "sasl.kerberos.min.time.before.relogin",
    "sasl.kerberos.principal.to.local.rules",
    "sasl.kerberos.ticket.renew.",
    "sasl.login.connect.timeout.ms",
    "sasl.login.read.timeout.ms",
    "sasl.login.refresh.",
    "sasl.login.retry.",
    "sasl.mechanism.controller.protocol",
    "sasl.mechanism.inter.broker.protocol",
    "sasl.oauthbearer.clock.skew.seconds",
    "sasl.oauthbearer.expected.",
    "sasl.oauthbearer.jwks.",
    "sasl.oauthbearer.jwt.validator.class",
    "sasl.oauthbearer.method",
    "sasl.oauthbearer.scope.claim.name",
    "sasl.oauthbearer.sub.claim.name",
    "security.inter.broker.protocol",
    "ssl.client.auth",
    "ssl.keymanager.algorithm",
    "ssl.keystore.type",
    "ssl.principal.mapping.rules",
    "ssl.protocol",
    "ssl.provider",
    "ssl.secure.random.implementation",
    "ssl.trustmanager.algorithm",
    "ssl.truststore.type",
];

/// Whoever sets one of these expects a secured connection.
pub(super) const IMPLY_SECURITY: &[&str] = &[
    "sasl.jaas.config",
    "sasl.mechanism",
    "sasl.username",
    "sasl.password",
    "ssl.certificate.location",
    "ssl.keystore.key",
    "ssl.keystore.location",
    "ssl.truststore.certificates",
    "ssl.truststore.location",
];

pub(super) enum Key {
    Used(&'static str),
    /// Harmless, or meant for a producer or a consumer.
    Ignored,
    /// About security, and unknown to us.
    Refused {
        nearest: Option<&'static str>,
    },
}

pub(super) fn classify(typed: &str) -> Key {
    let key = typed.to_lowercase().replace(['_', '-'], ".");
    let key = ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key.as_str(), |(_, name)| name);
    if let Some(used) = USED.iter().find(|used| **used == key) {
        return Key::Used(used);
    }
    if HARMLESS.iter().any(|harmless| key == *harmless || harmless.ends_with('.') && key.starts_with(harmless)) {
        return Key::Ignored;
    }
    let known =
        USED.iter().copied().chain(ALIASES.iter().map(|(alias, _)| *alias)).filter(|key| is_about_security(key));
    let slip_for =
        known.filter(|known| known.len().abs_diff(key.len()) <= 2).find(|known| strsim::osa_distance(known, key) <= 2);
    if is_about_security(key) || slip_for.is_some() { Key::Refused { nearest: slip_for } } else { Key::Ignored }
}

fn is_about_security(key: &str) -> bool {
    ["sasl.", "security.", "ssl.", "enable.sasl.", "enable.ssl."].iter().any(|prefix| key.starts_with(prefix))
}
