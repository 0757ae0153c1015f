//! Certificates and keys, from whichever format holds them.

use std::path::Path;

use p12_keystore::Pkcs12Archive;
use p12_keystore::error::Error as Pkcs12Error;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::{jks, pem};
use crate::Error;
use crate::config::{Setting, read_bytes, shown};

const JCEKS_MAGIC: [u8; 4] = [0xce; 4];
const DER_SEQUENCE: u8 = 0x30;

#[derive(Default)]
pub(crate) struct Store {
    pub certificates: Vec<CertificateDer<'static>>,
    pub keys: Vec<StoredKey>,
}

pub(crate) enum StoredKey {
    Plain(PrivateKeyDer<'static>),
    /// An `EncryptedPrivateKeyInfo`. A trust store's keys are never opened.
    Encrypted(Vec<u8>),
}

impl Store {
    /// All that is in the named files and the inline PEM texts.
    pub(super) fn gather<'a>(
        files: impl IntoIterator<Item = &'a Setting>,
        password: Option<&str>,
        inline: impl IntoIterator<Item = &'a Setting>,
    ) -> Result<Self, Error> {
        let mut store = Self::default();
        let quoted = password.is_some_and(|password| password.starts_with(['"', '\'']));
        let note = if quoted { " (the quotes around its password count as part of it)" } else { "" };
        for setting in files {
            let unusable = |why| setting.error(format!("cannot be used: {why}{note}"));
            store.add(Self::read(setting.path(), password).map_err(unusable)?);
        }
        for setting in inline {
            store.add(pem::parse(&setting.value).map_err(|why| setting.error(why))?);
        }
        Ok(store)
    }

    fn add(&mut self, other: Self) {
        self.certificates.extend(other.certificates);
        self.keys.extend(other.keys);
    }

    fn read(path: &Path, password: Option<&str>) -> Result<Self, String> {
        if path.is_dir() {
            let certificates = rustls_native_certs::load_certs_from_paths(None, Some(path)).certs;
            return Ok(Self { certificates, keys: Vec::new() });
        }
        let bytes = read_bytes(path).map_err(|error| error.message)?;
        Self::parse(&bytes, password).map_err(|why| format!("{} {why}", shown(&path.to_string_lossy())))
    }

    /// Goes by the content, as Java does when the declared type is wrong.
    pub(crate) fn parse(bytes: &[u8], password: Option<&str>) -> Result<Self, &'static str> {
        if bytes.starts_with(&jks::MAGIC) {
            jks::parse(bytes, password)
        } else if bytes.starts_with(&JCEKS_MAGIC) {
            Err("is a JCEKS store; convert it with `keytool -importkeystore -deststoretype PKCS12`")
        } else if bytes.first() != Some(&DER_SEQUENCE) {
            pem::parse(&encoding_rs::UTF_8.decode(bytes).0)
        } else if x509_parser::parse_x509_certificate(bytes).is_ok() {
            Ok(Self { certificates: vec![bytes.to_vec().into()], keys: Vec::new() })
        } else {
            pkcs12(bytes, password)
        }
    }
}

fn pkcs12(bytes: &[u8], password: Option<&str>) -> Result<Store, &'static str> {
    let archive = Pkcs12Archive::from_pkcs12(bytes, password.unwrap_or_default()).map_err(|error| match error {
        Pkcs12Error::MacError(_) if password.is_none() => "is a PKCS12 store that needs its password",
        Pkcs12Error::MacError(_) => "does not open with the store's password",
        Pkcs12Error::UnsupportedEncryptionScheme | Pkcs12Error::UnsupportedMacAlgorithm => {
            "uses an algorithm that retopic lacks; write it again with `keytool -importkeystore`"
        }
        _ => "is damaged, or is not a JKS, PKCS12 or PEM file",
    })?;
    let key = |der: &[u8]| StoredKey::Plain(PrivateKeyDer::Pkcs8(der.to_vec().into()));
    Ok(Store {
        certificates: archive.certs.iter().map(|bag| bag.cert.as_der().to_vec().into()).collect(),
        keys: archive.keys.iter().map(|bag| key(bag.key.as_der())).collect(),
    })
}
