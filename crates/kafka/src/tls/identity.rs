//! Our own keys and certificates, for mutual TLS.

use std::sync::Arc;

use rustls::SignatureScheme;
use rustls::client::ResolvesClientCert;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::sign::CertifiedKey;
use x509_parser::certificate::X509Certificate;

use super::encrypted_key;
use super::store::{Store, StoredKey};
use crate::Error;
use crate::config::Settings;

const MAX_CHAIN: usize = 10;

#[derive(Debug, Default)]
pub(super) struct Identities(Vec<Identity>);

#[derive(Debug)]
struct Identity {
    certified: Arc<CertifiedKey>,
    /// The name of the issuer of each certificate in the chain.
    issuers: Vec<Vec<u8>>,
}

impl Identities {
    pub(super) fn from_settings(settings: &Settings, provider: &CryptoProvider) -> Result<Self, Error> {
        let present = |keys: &[&str]| keys.iter().filter_map(|key| settings.get(key)).collect::<Vec<_>>();
        let files = present(&["ssl.keystore.location", "ssl.key.location", "ssl.certificate.location"]);
        let inline = present(&["ssl.keystore.key", "ssl.keystore.certificate.chain"]);
        let Some(&named) = files.first().or(inline.first()) else { return Ok(Self::default()) };
        let store_password = settings.text("ssl.keystore.password");
        let Store { certificates, keys } = Store::gather(files, store_password, inline)?;
        if keys.is_empty() && certificates.is_empty() {
            return Err(named.error("holds no key"));
        }
        if keys.is_empty() && settings.get("ssl.keystore.location").is_none() {
            return Err(named.error("comes with no private key; set `ssl.key.location` or `ssl.keystore.key`"));
        }
        // Java takes a key store with no key, such as the trust store named twice, and then offers no certificate.
        let password = settings.text("ssl.key.password").or(store_password);
        let identities = keys.into_iter().map(|key| Identity::new(key, password, &certificates, provider));
        identities.collect::<Result<_, _>>().map(Self).map_err(|why| named.error(format!("holds a key that {why}")))
    }
}

impl Identity {
    /// Finds the key's certificate by its public key and the chain by names, so their order does not matter.
    fn new(
        key: StoredKey,
        password: Option<&str>,
        certificates: &[CertificateDer<'static>],
        provider: &CryptoProvider,
    ) -> Result<Self, &'static str> {
        let key = match key {
            StoredKey::Plain(key) => key,
            StoredKey::Encrypted(der) => {
                encrypted_key::open(&der, password.ok_or("is encrypted; set `ssl.key.password`")?)?
            }
        };
        let unusable = "cannot be used: it must be RSA of 2048 bits or more, ECDSA or Ed25519";
        let key = provider.key_provider.load_private_key(key).map_err(|_| unusable)?;
        let public = key.public_key().ok_or(unusable)?.to_vec();

        let parsed =
            certificates.iter().filter_map(|der| Some((der, x509_parser::parse_x509_certificate(der).ok()?.1)));
        let parsed: Vec<(_, X509Certificate<'_>)> = parsed.collect();
        let leaf = parsed.iter().find(|(_, certificate)| certificate.public_key().raw == public);
        let chain = std::iter::successors(Some(leaf.ok_or("matches none of the certificates given")?), |(_, below)| {
            let issuer = Some(below.issuer().as_raw()).filter(|issuer| *issuer != below.subject().as_raw())?;
            parsed.iter().find(|(_, above)| above.subject().as_raw() == issuer)
        });
        let (chain, issuers) = chain
            .take(MAX_CHAIN)
            .map(|(der, certificate)| ((*der).clone(), certificate.issuer().as_raw().to_vec()))
            .unzip();
        Ok(Self { certified: Arc::new(CertifiedKey::new(chain, key)), issuers })
    }
}

impl ResolvesClientCert for Identities {
    /// Like Java, offers only a certificate from a CA that the broker names.
    fn resolve(&self, accepted_issuers: &[&[u8]], schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let accepted = |issuer: &Vec<u8>| accepted_issuers.is_empty() || accepted_issuers.contains(&issuer.as_slice());
        let mut usable = self.0.iter().filter(|identity| identity.certified.key.choose_scheme(schemes).is_some());
        usable.find(|identity| identity.issuers.iter().any(accepted)).map(|identity| identity.certified.clone())
    }

    fn has_certs(&self) -> bool {
        !self.0.is_empty()
    }
}
