//! The brokers' side of each mechanism.

use strum::VariantArray;

use super::{Identity, Pki, SECRET, USER};
use crate::SecurityProtocol::{SaslPlaintext, SaslSsl, Ssl};
use crate::{ClusterBuilder, Listener};

const SECURITY: &str = "org.apache.kafka.common.security";

/// A listener of the secure cluster. All are advertised as `localhost`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Door {
    Tls,
    /// Demands a client certificate.
    MutualTls,
    /// As the oldest guides set it up: TLS 1.2, and a certificate with no extensions that names its host in the CN.
    ClassicTls,
    /// Has the self-signed `lone.pem`, which is for another host.
    LoneTls,
    ExpiredTls,
    /// SASL_SSL with PLAIN, both SCRAMs and OAUTHBEARER, behind the proxy.
    Sasl,
    /// SASL_PLAINTEXT with the same, behind the proxy. A login lasts four seconds at most.
    BriefSasl,
    /// SASL_SSL with GSSAPI.
    Kerberos,
    /// SASL_SSL with AWS_MSK_IAM, and with IAM over OAUTHBEARER.
    Iam,
}

pub(super) fn add_all(builder: ClusterBuilder, pki: &Pki, identity: &Identity) -> ClusterBuilder {
    let keys = format!("file:{}", identity.file("jwks.json"));
    let builder = builder
        .jvm_option(format!("-Djava.security.krb5.conf={}", identity.file("krb5.conf")))
        .jvm_option(format!("-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={}", allowed_urls(identity)))
        .setting("sasl.kerberos.service.name", "kafka")
        .setting("sasl.oauthbearer.jwks.endpoint.url", keys)
        .setting("sasl.oauthbearer.expected.audience", "kafka")
        .setting("sasl.oauthbearer.expected.issuer", "retopic")
        .setting("sasl.oauthbearer.clock.skew.seconds", 0);
    let listeners = Door::VARIANTS.iter().map(|door| listener(*door, pki, identity).advertised_host("localhost"));
    listeners.fold(builder, ClusterBuilder::listener)
}

/// Kafka's Java code reads tokens and keys only from addresses on this list.
fn allowed_urls(identity: &Identity) -> String {
    format!("file:{},file:{},{}", identity.file("jwks.json"), identity.file("token"), identity.token_url())
}

fn listener(door: Door, pki: &Pki, identity: &Identity) -> Listener {
    let name = door.to_string();
    let secured = |protocol, key_store| pki.listener(&name, protocol, key_store);
    match door {
        Door::Tls => secured(Ssl, "broker.p12"),
        Door::MutualTls => secured(Ssl, "broker.p12")
            .setting("ssl.client.auth", "required")
            .setting("ssl.truststore.location", pki.file("trust.jks")),
        Door::ClassicTls => secured(Ssl, "classic.p12").setting("ssl.enabled.protocols", "TLSv1.2"),
        Door::LoneTls => secured(Ssl, "lone.p12"),
        Door::ExpiredTls => secured(Ssl, "expired.p12"),
        Door::Sasl => with_logins(secured(SaslSsl, "broker.p12")),
        Door::BriefSasl => ["plain", "scram-sha-256", "scram-sha-512", "oauthbearer"]
            .into_iter()
            .fold(with_logins(Listener::new(&name, SaslPlaintext)), |listener, mechanism| {
                listener.setting(&format!("{mechanism}.connections.max.reauth.ms"), 4000)
            }),
        Door::Kerberos => {
            let module = format!(
                "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true isInitiator=false \
                 keyTab=\"{}\" principal=\"kafka/localhost@RETOPIC.TEST\";",
                identity.file("broker.keytab")
            );
            let listener = secured(SaslSsl, "broker.p12").setting("sasl.enabled.mechanisms", "GSSAPI");
            listener.setting("gssapi.sasl.jaas.config", module)
        }
        Door::Iam => with_tokens(secured(SaslSsl, "broker.p12"), "IamTokenValidator")
            .setting("sasl.enabled.mechanisms", "AWS_MSK_IAM,OAUTHBEARER")
            .setting("aws_msk_iam.sasl.jaas.config", "IamServerModule required;"),
    }
}

fn with_logins(listener: Listener) -> Listener {
    let scram = format!("{SECURITY}.scram.ScramLoginModule required;");
    with_tokens(listener, &format!("{SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler"))
        .setting("sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER")
        .setting(
            "plain.sasl.jaas.config",
            format!("{SECURITY}.plain.PlainLoginModule required user_{USER}=\"{SECRET}\";"),
        )
        .setting("scram-sha-256.sasl.jaas.config", &scram)
        .setting("scram-sha-512.sasl.jaas.config", &scram)
        .behind_proxy()
}

fn with_tokens(listener: Listener, validator: &str) -> Listener {
    listener
        .setting("oauthbearer.sasl.jaas.config", format!("{SECURITY}.oauthbearer.OAuthBearerLoginModule required;"))
        .setting("oauthbearer.sasl.server.callback.handler.class", validator)
}
