//! PEM, also on one line: a properties file's continuations leave no line breaks, which strict parsers need.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls::pki_types::PrivateKeyDer;

use super::store::{Store, StoredKey};

pub(super) fn parse(text: &str) -> Result<Store, &'static str> {
    let mut blocks = text.split("-----BEGIN ").skip(1).peekable();
    blocks.peek().ok_or("is not JKS, PKCS12 or PEM: it has no `-----BEGIN` line")?;
    let mut store = Store::default();
    for block in blocks {
        let cut_off = "has a PEM block with no `-----END` line; in a properties file each line needs a `\\` at its end";
        let (label, rest) = block.split_once("-----").ok_or(cut_off)?;
        let (body, _) = rest.split_once("-----END ").ok_or(cut_off)?;
        if body.contains("Proc-Type:") {
            return Err("holds a key in OpenSSL's old encrypted format; convert it with `openssl pkcs8 -topk8`");
        }
        // Variables and JSON carry line breaks as a backslash and an n.
        let digits: String = body.replace("\\n", "").split_whitespace().collect();
        let der = BASE64_STANDARD.decode(digits).map_err(|_| "has a PEM block that is not valid Base64")?;
        match label {
            "CERTIFICATE" | "X509 CERTIFICATE" => store.certificates.push(der.into()),
            "ENCRYPTED PRIVATE KEY" => store.keys.push(StoredKey::Encrypted(der)),
            "PRIVATE KEY" => store.keys.push(StoredKey::Plain(PrivateKeyDer::Pkcs8(der.into()))),
            "RSA PRIVATE KEY" => store.keys.push(StoredKey::Plain(PrivateKeyDer::Pkcs1(der.into()))),
            "EC PRIVATE KEY" => store.keys.push(StoredKey::Plain(PrivateKeyDer::Sec1(der.into()))),
            _ => {}
        }
    }
    Ok(store)
}
