//! TLS on rustls, with the stores and the rules of trust of Kafka's Java client.

pub(crate) mod encrypted_key;
mod failure;
mod identity;
mod jks;
mod pem;
pub(crate) mod store;
mod verifier;

use std::sync::Arc;

pub(crate) use failure::explain;
use identity::Identities;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use store::Store;
use verifier::{Checks, Verifier};

use crate::Error;
use crate::config::{Setting, Settings};

pub(crate) fn for_brokers(settings: &Settings) -> Result<ClientConfig, Error> {
    let provider = Arc::new(provider(settings.get("ssl.cipher.suites"))?);
    let file = settings.get("ssl.truststore.location");
    let trusted = trusted(file, settings.text("ssl.truststore.password"), settings.get("ssl.truststore.certificates"))?;
    let verifier = Verifier::new(trusted, checks(settings)?, &provider)?;
    let identities = Identities::from_settings(settings, &provider)?;
    let builder = builder(provider, &versions(settings.get("ssl.enabled.protocols"))?, verifier)?;
    Ok(builder.with_client_cert_resolver(Arc::new(identities)))
}

/// As in Java, the brokers' trust store does not apply here.
pub(crate) fn for_token_endpoint(settings: &Settings) -> Result<ClientConfig, Error> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let trusted =
        trusted(settings.get("https.ca.location"), settings.text("https.ca.password"), settings.get("https.ca.pem"))?;
    let verifier = Verifier::new(trusted, Checks::ChainAndName, &provider)?;
    Ok(builder(provider, rustls::DEFAULT_VERSIONS, verifier)?.with_no_client_auth())
}

fn builder(
    provider: Arc<CryptoProvider>,
    versions: &[&'static SupportedProtocolVersion],
    verifier: Verifier,
) -> Result<rustls::ConfigBuilder<ClientConfig, rustls::client::WantsClientCert>, Error> {
    let builder = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(versions)
        .map_err(|_| Error::config("no suite of `ssl.cipher.suites` goes with a version of `ssl.enabled.protocols`"))?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)))
}

/// `None` stands for the system's roots, which librdkafka calls `probe`.
fn trusted(file: Option<&Setting>, password: Option<&str>, inline: Option<&Setting>) -> Result<Option<Store>, Error> {
    let file = file.filter(|file| file.value != "probe");
    let Some(named) = file.or(inline) else { return Ok(None) };
    let store = Store::gather(file, password, inline)?;
    if store.certificates.is_empty() {
        return Err(named.error("holds no certificate"));
    }
    Ok(Some(store))
}

fn checks(settings: &Settings) -> Result<Checks, Error> {
    if settings.flag("enable.ssl.certificate.verification")? == Some(false) {
        return Ok(Checks::Nothing);
    }
    match settings.get_even_empty("ssl.endpoint.identification.algorithm") {
        None => Ok(Checks::ChainAndName),
        Some(setting) if setting.list().next().is_none() => Ok(Checks::Chain),
        Some(setting) => setting.one_of(&[("https", Checks::ChainAndName), ("none", Checks::Chain)]),
    }
}

fn versions(enabled: Option<&Setting>) -> Result<Vec<&'static SupportedProtocolVersion>, Error> {
    let Some(enabled) = enabled else { return Ok(rustls::DEFAULT_VERSIONS.to_vec()) };
    let mut versions = vec![("TLSv1.3", &TLS13), ("TLSv1.2", &TLS12)];
    versions.retain(|(name, _)| enabled.list().any(|listed| listed.eq_ignore_ascii_case(name)));
    if versions.is_empty() {
        return Err(enabled.error("must list TLSv1.2 or TLSv1.3"));
    }
    Ok(versions.into_iter().map(|(_, version)| version).collect())
}

fn provider(suites: Option<&Setting>) -> Result<CryptoProvider, Error> {
    let mut provider = aws_lc_rs::default_provider();
    let Some(suites) = suites else { return Ok(provider) };
    let name = |suite: &rustls::SupportedCipherSuite| format!("{:?}", suite.suite()).replace("TLS13_", "TLS_");
    let known: Vec<_> = provider.cipher_suites.iter().map(name).collect();
    provider.cipher_suites.retain(|suite| suites.list().any(|listed| listed.eq_ignore_ascii_case(&name(suite))));
    if provider.cipher_suites.is_empty() {
        return Err(suites.error(format!("must list one of {}", known.join(", "))));
    }
    Ok(provider)
}
