//! Decides whether to trust a server.
//!
//! The system's roots get the web's rules. A trust store that the user names also gets three things that Java
//! allows and that the usual Kafka recipes produce: a server certificate that is itself in the store, an X.509
//! version 1 certificate signed by a CA in the store, and a host name in the CN where no DNS name is listed.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};
use x509_parser::certificate::X509Certificate;
use x509_parser::extensions::GeneralName;
use x509_parser::x509::X509Version;

use super::store::Store;
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Checks {
    ChainAndName,
    Chain,
    Nothing,
}

#[derive(Debug)]
pub(super) struct Verifier {
    roots: RootCertStore,
    /// Empty where the roots are the system's.
    named: Vec<CertificateDer<'static>>,
    checks: Checks,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub(super) fn new(trusted: Option<Store>, checks: Checks, provider: &CryptoProvider) -> Result<Self, Error> {
        let named = trusted.map(|store| store.certificates).unwrap_or_default();
        let mut roots = RootCertStore::empty();
        if !named.is_empty() {
            if roots.add_parsable_certificates(named.iter().cloned()).0 == 0 {
                return Err(Error::config("no certificate in the trust store can be read"));
            }
        } else if checks != Checks::Nothing {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        Ok(Self { roots, named, checks, algorithms: provider.signature_verification_algorithms })
    }

    fn verify_chain(
        &self,
        der: &CertificateDer<'_>,
        leaf: &X509Certificate<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), rustls::Error> {
        let seconds = i64::try_from(now.as_secs()).unwrap_or(i64::MAX);
        if seconds > leaf.validity().not_after.timestamp() {
            return Err(CertificateError::Expired.into());
        }
        if seconds < leaf.validity().not_before.timestamp() {
            return Err(CertificateError::NotValidYet.into());
        }
        if self.named.contains(der) {
            return Ok(());
        }
        if leaf.version() == X509Version::V1 {
            let mut issuers = self.named.iter().filter_map(|der| parse(der).ok());
            let signed = issuers.any(|issuer| {
                let (content, signature) = (leaf.tbs_certificate.as_ref(), leaf.signature_value.as_ref());
                issuer.subject().as_raw() == leaf.issuer().as_raw()
                    && signs(&issuer, self.algorithms.all, content, signature)
            });
            return if signed { Ok(()) } else { Err(CertificateError::UnknownIssuer.into()) };
        }
        // The library would only complain that it is a CA, which hides the real trouble.
        if leaf.issuer().as_raw() == leaf.subject().as_raw() && leaf.is_ca() {
            return Err(CertificateError::UnknownIssuer.into());
        }
        let leaf = ParsedCertificate::try_from(der)?;
        verify_server_cert_signed_by_trust_anchor(&leaf, &self.roots, intermediates, now, self.algorithms.all)
    }

    fn verify_name(
        &self,
        der: &CertificateDer<'_>,
        leaf: &X509Certificate<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
    ) -> Result<(), rustls::Error> {
        let alternatives = leaf.subject_alternative_name().map_err(|_| CertificateError::BadEncoding)?;
        let alternatives = alternatives.map(|extension| extension.value.general_names.as_slice()).unwrap_or_default();
        let lists_hosts = alternatives.iter().any(|listed| matches!(listed, GeneralName::DNSName(_)));
        // The library holds only the listed names against a CA's name constraints, so a CN would escape them.
        let unconstrained = |der| parse(der).is_ok_and(|issuer| matches!(issuer.name_constraints(), Ok(None)));
        let goes_by_cn = !lists_hosts && !self.named.is_empty() && intermediates.iter().all(unconstrained);
        match name {
            ServerName::DnsName(host) if goes_by_cn => {
                let common = leaf.subject().iter_common_name().last().and_then(|common| common.as_str().ok());
                if common.is_some_and(|common| covers(common, host.as_ref())) {
                    return Ok(());
                }
                let presented = common.map(|common| format!("CN={common}")).into_iter().collect();
                Err(CertificateError::NotValidForNameContext { expected: name.to_owned(), presented }.into())
            }
            _ if alternatives.is_empty() => Err(CertificateError::NotValidForName.into()),
            _ => verify_server_name(&ParsedCertificate::try_from(der)?, name),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let leaf = parse(der)?;
        if self.checks != Checks::Nothing {
            self.verify_chain(der, &leaf, intermediates, now)?;
        }
        if self.checks == Checks::ChainAndName {
            self.verify_name(der, &leaf, intermediates, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    // Both go by the bare public key, since the library reads only version 3 certificates.
    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let scheme = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = scheme.map(|(_, algorithms)| *algorithms).unwrap_or_default();
        let valid = signs(&parse(der)?, algorithms, message, signed.signature());
        if valid { Ok(HandshakeSignatureValid::assertion()) } else { Err(CertificateError::BadSignature.into()) }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature_with_raw_key(message, &parse(der)?.public_key().raw.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse<'a>(der: &'a CertificateDer<'_>) -> Result<X509Certificate<'a>, CertificateError> {
    x509_parser::parse_x509_certificate(der).map(|(_, parsed)| parsed).map_err(|_| CertificateError::BadEncoding)
}

fn signs(
    signer: &X509Certificate<'_>,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = SubjectPublicKeyInfoDer::from(signer.public_key().raw);
    webpki::RawPublicKeyEntity::try_from(&key).is_ok_and(|key| {
        algorithms.iter().any(|algorithm| key.verify_signature(*algorithm, message, signature).is_ok())
    })
}

/// A wildcard stands for exactly one label, the first.
fn covers(pattern: &str, host: &str) -> bool {
    match pattern.strip_prefix("*.") {
        Some(domain) => host.split_once('.').is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(domain)),
        None => pattern.eq_ignore_ascii_case(host),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wildcard_covers_one_label() {
        assert!(super::covers("*.kafka.test", "B1.Kafka.test"));
        for host in ["kafka.test", "a.b.kafka.test", "b1.kafka.test.other"] {
            assert!(!super::covers("*.kafka.test", host), "{host}");
        }
    }
}
