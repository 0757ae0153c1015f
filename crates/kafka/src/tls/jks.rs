//! Java's JKS key stores: a list of keys and certificates, sealed with a digest of the password.

use bytes::Buf;
use sha1::{Digest, Sha1};

use super::store::{Store, StoredKey};

pub(super) const MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];
const DIGEST_BYTES: usize = 20;
/// Part of the format.
const SEAL_PHRASE: &[u8] = b"Mighty Aphrodite";
const KEY_ENTRY: u32 = 1;
const CERTIFICATE_ENTRY: u32 = 2;

/// Without a password the seal goes unchecked, as in Java.
pub(super) fn parse(bytes: &[u8], password: Option<&str>) -> Result<Store, &'static str> {
    let damaged = "is a damaged JKS store";
    let (content, seal) = bytes.split_last_chunk::<DIGEST_BYTES>().ok_or(damaged)?;
    let store = entries(content).ok_or(damaged)?;
    if password.is_some_and(|password| digest(password, &[SEAL_PHRASE, content]) != *seal) {
        return Err("does not open with the store's password");
    }
    Ok(store)
}

fn entries(content: &[u8]) -> Option<Store> {
    let input = &mut content.strip_prefix(&MAGIC)?;
    let names_types = input.try_get_u32().ok()? > 1;
    let mut store = Store::default();
    for _ in 0..input.try_get_u32().ok()? {
        let kind = input.try_get_u32().ok()?;
        let (_alias, _created) = (short_bytes(input)?, input.try_get_u64().ok()?);
        let certificates = match kind {
            KEY_ENTRY => {
                store.keys.push(StoredKey::Encrypted(long_bytes(input)?.to_vec()));
                input.try_get_u32().ok()?
            }
            CERTIFICATE_ENTRY => 1,
            _ => return None,
        };
        for _ in 0..certificates {
            if names_types {
                short_bytes(input)?;
            }
            store.certificates.push(long_bytes(input)?.to_vec().into());
        }
    }
    Some(store)
}

fn short_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = input.try_get_u16().ok()?;
    input.split_off(..usize::from(length))
}

fn long_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = input.try_get_u32().ok()?;
    input.split_off(..length as usize)
}

/// Undoes Sun's key protector: a salt, the key masked by a chain of digests, and a digest of the plain key.
pub(super) fn unmask_key(protected: &[u8], password: &str) -> Option<Vec<u8>> {
    let (salt, rest) = protected.split_first_chunk::<DIGEST_BYTES>()?;
    let (masked, check) = rest.split_last_chunk::<DIGEST_BYTES>()?;
    let mask = std::iter::successors(Some(*salt), |previous| Some(digest(password, &[previous]))).skip(1).flatten();
    let key: Vec<u8> = masked.iter().zip(mask).map(|(byte, mask)| byte ^ mask).collect();
    (digest(password, &[&key]) == *check).then_some(key)
}

fn digest(password: &str, parts: &[&[u8]]) -> [u8; DIGEST_BYTES] {
    let mut hash = Sha1::new();
    password.encode_utf16().for_each(|unit| hash.update(unit.to_be_bytes()));
    parts.iter().for_each(|part| hash.update(part));
    hash.finalize().into()
}
