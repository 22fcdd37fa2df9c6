//! The join secret, and the two keys that it stands for.

use std::error::Error;
use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use rcgen::{CertificateParams, DnType, KeyPair, PKCS_ED25519};
use ring::{hmac, pbkdf2};
use rustls::crypto::ring::sign::any_eddsa_type;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::CertifiedKey;

const SHORTEST: usize = 16;

/// The cost of one guess. It is part of the protocol, as are the salt and the sides' labels.
const ROUNDS: NonZeroU32 = NonZeroU32::new(100_000).expect("it is not zero");
const SALT: &[u8] = b"slalom join secret 1";
/// The name in both certificates, whatever the hosts are called.
pub(super) const NAME: &str = "slalom";

/// What comes before the seed in the PKCS #8 form of an Ed25519 key (RFC 8410, section 7).
const PKCS8_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// The secret that a server shares with its clients. Only the keys made from it are kept.
#[derive(Clone)]
pub struct Secret {
    pub(crate) server: Arc<CertifiedKey>,
    pub(crate) client: Arc<CertifiedKey>,
}

impl Secret {
    /// Makes the keys from `text`, less the whitespace around it. This is slow on purpose.
    pub fn new(text: &[u8]) -> Result<Secret, String> {
        let text = text.trim_ascii();
        if text.len() < SHORTEST {
            return Err(format!(
                "the secret has {} bytes and needs at least {SHORTEST}; make one with \
                 `head -c 32 /dev/urandom | base64`",
                text.len()
            ));
        }
        let mut stretched = [0; 32];
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, SALT, text, &mut stretched);
        let root = hmac::Key::new(hmac::HMAC_SHA256, &stretched);
        let key = |side| key(&root, side).map_err(|error| format!("cannot make a key: {error}"));
        Ok(Secret { server: key("server")?, client: key("client")? })
    }
}

/// The key of one side, with a certificate that it has signed itself.
fn key(root: &hmac::Key, side: &str) -> Result<Arc<CertifiedKey>, Box<dyn Error>> {
    let seed = hmac::sign(root, side.as_bytes());
    let private = PrivatePkcs8KeyDer::from([PKCS8_PREFIX, seed.as_ref()].concat());
    let mut contents = CertificateParams::new([NAME.to_owned()])?;
    contents.distinguished_name.push(DnType::CommonName, NAME);
    let pair = KeyPair::from_pkcs8_der_and_sign_algo(&private, &PKCS_ED25519)?;
    let chain = vec![contents.self_signed(&pair)?.into()];
    Ok(Arc::new(CertifiedKey::new(chain, any_eddsa_type(&private)?)))
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secret").finish_non_exhaustive()
    }
}
