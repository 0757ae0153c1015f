//! Opens an `EncryptedPrivateKeyInfo`, in the three schemes that `openssl` and `keytool` write.

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use pkcs8::der::Decode;
use pkcs8::pkcs5::pbes2::{self, Kdf};
use pkcs8::{EncryptedPrivateKeyInfoRef, ObjectIdentifier, PrivateKeyInfoRef};
use pkcs12::PKCS_12_PBE_WITH_SHAAND3_KEY_TRIPLE_DES_CBC as PBE_SHA1_3DES;
use pkcs12::kdf::{Pkcs12KeyType, derive_key_utf8};
use pkcs12::pbe_params::{EncryptedPrivateKeyInfo, Pkcs12PbeParams};
use rustls::pki_types::PrivateKeyDer;
use sha1::Sha1;

use super::jks;

const SUN_KEY_PROTECTOR: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.42.2.17.1.1");
/// Several times what any tool writes, and a second or two of work.
const MAX_ITERATIONS: u32 = 5_000_000;

const DAMAGED: &str = "is damaged";
const UNKNOWN_SCHEME: &str = "is encrypted in a way that retopic cannot undo; convert it with `openssl pkcs8 -topk8`";

pub(crate) fn open(der: &[u8], password: &str) -> Result<PrivateKeyDer<'static>, &'static str> {
    let info = EncryptedPrivateKeyInfo::from_der(der).map_err(|_| DAMAGED)?;
    let plain = match info.encryption_algorithm.oid {
        SUN_KEY_PROTECTOR => jks::unmask_key(info.encrypted_data.as_bytes(), password),
        PBE_SHA1_3DES => triple_des(&info, password)?,
        pbes2::PBES2_OID => pbes2(der, password)?,
        _ => return Err(UNKNOWN_SCHEME),
    };
    // A wrong password gives valid padding one time in 256.
    let plain = plain.filter(|plain| PrivateKeyInfoRef::from_der(plain).is_ok());
    Ok(PrivateKeyDer::Pkcs8(plain.ok_or("does not open with `ssl.key.password`")?.into()))
}

fn pbes2(der: &[u8], password: &str) -> Result<Option<Vec<u8>>, &'static str> {
    let info = EncryptedPrivateKeyInfoRef::from_der(der).map_err(|_| UNKNOWN_SCHEME)?;
    match info.encryption_algorithm.pbes2().map(|parameters| &parameters.kdf) {
        Some(Kdf::Pbkdf2(kdf)) if kdf.iteration_count <= MAX_ITERATIONS => {
            Ok(info.decrypt(password).ok().map(|key| key.as_bytes().to_vec()))
        }
        _ => Err(UNKNOWN_SCHEME),
    }
}

/// The scheme that Kafka's documentation recommends for PEM keys, and that the `pkcs8` crate lacks.
fn triple_des(info: &EncryptedPrivateKeyInfo, password: &str) -> Result<Option<Vec<u8>>, &'static str> {
    let parameters = info.encryption_algorithm.parameters.as_ref().ok_or(DAMAGED)?;
    let Pkcs12PbeParams { salt, iterations } = parameters.decode_as().map_err(|_| DAMAGED)?;
    if !(1..=MAX_ITERATIONS).contains(&iterations.cast_unsigned()) || salt.is_empty() {
        return Err(UNKNOWN_SCHEME);
    }
    let derive = |kind, length| derive_key_utf8::<Sha1>(password, salt.as_bytes(), kind, iterations, length).ok();
    let decrypt = || {
        let (key, iv) = (derive(Pkcs12KeyType::EncryptionKey, 24)?, derive(Pkcs12KeyType::Iv, 8)?);
        let cipher = cbc::Decryptor::<des::TdesEde3>::new_from_slices(&key, &iv).ok()?;
        cipher.decrypt_padded_vec::<Pkcs7>(info.encrypted_data.as_bytes()).ok()
    };
    Ok(decrypt())
}
