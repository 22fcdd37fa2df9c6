//! The join secret, and the two keys that it stands for.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use ring::{hmac, pbkdf2};
use rustls::crypto::ring::sign::any_eddsa_type;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::CertifiedKey;

const SHORTEST: usize = 16;

/// The cost of one guess. It is part of the protocol, as are the salt and the sides' labels.
const ROUNDS: NonZeroU32 = NonZeroU32::new(100_000).expect("it is not zero");
const SALT: &[u8] = b"slalom join secret 1";

/// What comes before the seed in the PKCS #8 form of an Ed25519 key (RFC 8410, section 7).
const PKCS8_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// The secret that a server shares with its clients. Only the keys made from it are kept.
#[derive(Clone)]
pub struct Secret {
    pub(crate) server: Arc<CertifiedKey>,
    pub(crate) client: Arc<CertifiedKey>,
}

/// The text is too short to be a secret.
#[derive(Debug, thiserror::Error)]
#[error(
    "the secret has {length} bytes and needs at least {SHORTEST}; \
     make one with `head -c 32 /dev/urandom | base64`"
)]
pub struct SecretError {
    length: usize,
}

impl Secret {
    /// Makes the keys from `text`, less the whitespace around it. This is slow on purpose.
    pub fn new(text: &[u8]) -> Result<Secret, SecretError> {
        let text = text.trim_ascii();
        if text.len() < SHORTEST {
            return Err(SecretError { length: text.len() });
        }
        let mut stretched = [0; 32];
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, SALT, text, &mut stretched);
        let root = hmac::Key::new(hmac::HMAC_SHA256, &stretched);
        Ok(Secret { server: key(&root, b"server"), client: key(&root, b"client") })
    }
}

/// The key of one side. Its public half takes the place of a certificate (RFC 7250).
fn key(root: &hmac::Key, side: &[u8]) -> Arc<CertifiedKey> {
    let document = [PKCS8_PREFIX, hmac::sign(root, side).as_ref()].concat();
    let private = any_eddsa_type(&PrivatePkcs8KeyDer::from(document))
        .expect("any 32 bytes are an Ed25519 seed");
    let public = private.public_key().expect("an Ed25519 key has a public half").to_vec();
    Arc::new(CertifiedKey::new(vec![public.into()], private))
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secret").finish_non_exhaustive()
    }
}
