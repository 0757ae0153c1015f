//! SCRAM (RFC 5802) as Kafka speaks it.
//!
//! General SASL crates do not fit: Kafka takes passwords without SASLprep, and marks a delegation token with an
//! extension of its own.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use aws_lc_rs::{digest, hmac, pbkdf2, rand};
use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;

use super::{Credentials, Exchange, refused};
use crate::Error;
use crate::config::Settings;

/// Fewer would let an impostor test passwords cheaply. Kafka itself stores at most 16,384.
const ITERATIONS: RangeInclusive<u32> = 4096..=1_000_000;
/// No channel binding and no other identity.
const HEADER: &str = "n,,";

#[derive(Clone, Copy)]
pub(super) enum Hash {
    Sha256,
    Sha512,
}

pub(crate) struct Scram {
    hash: Hash,
    credentials: Credentials,
    delegation_token: bool,
}

struct Proof {
    message: String,
    /// What a server that knows the password will answer.
    expected_reply: String,
}

impl Scram {
    pub(super) fn from_settings(hash: Hash, settings: &Settings) -> Result<Self, Error> {
        let delegation_token = settings.flag("sasl.scram.tokenauth")?.unwrap_or(false);
        Ok(Self { hash, credentials: Credentials::from_settings(settings)?, delegation_token })
    }

    pub(super) fn mechanism(&self) -> &'static str {
        match self.hash {
            Hash::Sha256 => "SCRAM-SHA-256",
            Hash::Sha512 => "SCRAM-SHA-512",
        }
    }

    pub(super) async fn log_in(&self, exchange: &mut Exchange<'_>) -> Result<(), Error> {
        let mut random = [0; 24];
        rand::fill(&mut random).map_err(|_| refused("the system gave no random numbers"))?;
        let nonce = BASE64.encode(random);
        let challenge = exchange.send(format!("{HEADER}{}", self.greeting(&nonce))).await?;
        let proof = str::from_utf8(&challenge).ok().and_then(|challenge| self.prove(&nonce, challenge));
        let proof = proof.ok_or_else(|| refused("the broker's challenge is malformed or too weak"))?;
        let reply = exchange.send(proof.message).await?;
        if reply.split(|&byte| byte == b',').next() != Some(proof.expected_reply.as_bytes()) {
            return Err(refused("the broker did not prove that it knows the password"));
        }
        Ok(())
    }

    fn greeting(&self, nonce: &str) -> String {
        let user = self.credentials.user.replace('=', "=3D").replace(',', "=2C");
        format!("n={user},r={nonce}{}", if self.delegation_token { ",tokenauth=true" } else { "" })
    }

    fn prove(&self, nonce: &str, challenge: &str) -> Option<Proof> {
        let mut fields = challenge.split(',');
        let mut field = |name| fields.next()?.strip_prefix(name);
        let joint_nonce = field("r=").filter(|joint| joint.starts_with(nonce))?;
        let salt = BASE64.decode(field("s=")?).ok()?;
        let iterations = NonZeroU32::new(field("i=")?.parse().ok().filter(|count| ITERATIONS.contains(count))?)?;

        let (derivation, mac) = match self.hash {
            Hash::Sha256 => (pbkdf2::PBKDF2_HMAC_SHA256, hmac::HMAC_SHA256),
            Hash::Sha512 => (pbkdf2::PBKDF2_HMAC_SHA512, hmac::HMAC_SHA512),
        };
        let sign = |key: &[u8], text: &str| hmac::sign(&hmac::Key::new(mac, key), text.as_bytes());
        let mut salted = vec![0; mac.digest_algorithm().output_len()];
        pbkdf2::derive(derivation, iterations, &salt, self.credentials.password.as_bytes(), &mut salted);

        let unproven = format!("c={},r={joint_nonce}", BASE64.encode(HEADER));
        let transcript = format!("{},{challenge},{unproven}", self.greeting(nonce));
        let client_key = sign(&salted, "Client Key");
        let signature = sign(digest::digest(mac.digest_algorithm(), client_key.as_ref()).as_ref(), &transcript);
        let proof: Vec<u8> = client_key.as_ref().iter().zip(signature.as_ref()).map(|(a, b)| a ^ b).collect();
        Some(Proof {
            message: format!("{unproven},p={}", BASE64.encode(proof)),
            expected_reply: format!("v={}", BASE64.encode(sign(sign(&salted, "Server Key").as_ref(), &transcript))),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONCE: &str = "rOprNGfwEbeRWgbNEkqO";
    const CHALLENGE: &str = "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";

    fn scram() -> Scram {
        let credentials = Credentials { user: "user".into(), password: "pencil".into() };
        Scram { hash: Hash::Sha256, credentials, delegation_token: false }
    }

    #[test]
    fn matches_the_example_of_rfc_7677() {
        let proof = scram().prove(NONCE, CHALLENGE).unwrap();
        assert!(proof.message.ends_with(",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="));
        assert_eq!(proof.expected_reply, "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
    }

    #[test]
    fn a_weak_endless_or_replayed_challenge_gets_no_proof() {
        for (good, bad) in [("i=4096", "i=1"), ("i=4096", "i=4000000000"), ("r=rOpr", "r=xOpr")] {
            assert!(scram().prove(NONCE, &CHALLENGE.replace(good, bad)).is_none(), "{bad}");
        }
    }
}
