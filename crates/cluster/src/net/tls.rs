//! Mutual TLS 1.3 with raw public keys, in which each side accepts only the other's key.

use std::io;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::{CryptoProvider, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{AlwaysResolvesServerRawPublicKeys, NoServerSessionStorage};
use rustls::sign::CertifiedKey;
use rustls::version::TLS13;
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName,
    Error, ServerConfig, SignatureScheme,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::net::Secret;

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is quick to build")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(crate) fn acceptor(secret: &Secret) -> TlsAcceptor {
    let identity = AlwaysResolvesServerRawPublicKeys::new(secret.server.clone());
    let mut config = ServerConfig::builder_with_provider(provider().into())
        .with_protocol_versions(&[&TLS13])
        .expect("ring has TLS 1.3")
        .with_client_cert_verifier(Arc::new(OnlyKey(secret.client.clone())))
        .with_cert_resolver(Arc::new(identity));
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Arc::new(config).into()
}

pub(crate) fn connector(secret: &Secret) -> TlsConnector {
    let identity = AlwaysResolvesClientRawPublicKeys::new(secret.client.clone());
    let mut config = ClientConfig::builder_with_provider(provider().into())
        .with_protocol_versions(&[&TLS13])
        .expect("ring has TLS 1.3")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(OnlyKey(secret.server.clone())))
        .with_client_cert_resolver(Arc::new(identity));
    config.resumption = Resumption::disabled();
    Arc::new(config).into()
}

fn cause(error: &io::Error) -> Option<&Error> {
    error.get_ref()?.downcast_ref()
}

/// Whether a handshake failed because one side, either one, did not know the other's key.
pub(crate) fn is_wrong_secret(error: &io::Error) -> bool {
    matches!(
        cause(error),
        Some(
            Error::InvalidCertificate(CertificateError::ApplicationVerificationFailure)
                | Error::AlertReceived(AlertDescription::AccessDenied)
        )
    )
}

/// Why a handshake failed, as a sentence about the peer.
pub(crate) fn explain(error: &io::Error) -> String {
    match cause(error) {
        _ if is_wrong_secret(error) => "it has a different secret".to_owned(),
        Some(Error::InvalidMessage(_)) => "it does not speak TLS, so it is not Slalom".to_owned(),
        Some(error) => format!("it speaks TLS, but not as Slalom does ({error})"),
        None => "it hung up during the TLS handshake".to_owned(),
    }
}

/// Accepts the peer that shows this key, and signs the handshake with it.
#[derive(Debug)]
struct OnlyKey(Arc<CertifiedKey>);

type Signed = Result<HandshakeSignatureValid, Error>;

impl OnlyKey {
    fn check_key(&self, shown: &CertificateDer<'_>) -> Result<(), Error> {
        if self.0.end_entity_cert()? == shown {
            Ok(())
        } else {
            Err(CertificateError::ApplicationVerificationFailure.into())
        }
    }

    fn check_signature(&self, message: &[u8], signature: &DigitallySignedStruct) -> Signed {
        let key = SubjectPublicKeyInfoDer::from(self.0.end_entity_cert()?.as_ref());
        let algorithms = provider().signature_verification_algorithms;
        verify_tls13_signature_with_raw_key(message, &key, signature, &algorithms)
    }
}

/// The methods that the two verifier traits have in common.
macro_rules! signature_methods {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Signed {
            Err(Error::General("TLS 1.2 is not offered".to_owned()))
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            _: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Signed {
            self.check_signature(message, signature)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for OnlyKey {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.check_key(shown).map(|()| ServerCertVerified::assertion())
    }

    signature_methods!();
}

impl ClientCertVerifier for OnlyKey {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.check_key(shown).map(|()| ClientCertVerified::assertion())
    }

    signature_methods!();
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::net::{Incoming, Listener, connect};

    fn admits(server: &Secret, client: &Secret) -> bool {
        let protocol = crate::protocol::current();
        let server = Listener::bind(&"0".parse().unwrap(), server, &protocol).unwrap();
        let address = server.address().to_string().parse().unwrap();
        let connection = connect(&address, client, &protocol, &AtomicBool::new(false));
        let admitted = matches!(server.accept(), Some(Incoming::Accepted(_)));
        assert_eq!(connection.is_ok(), admitted);
        admitted
    }

    #[test]
    fn each_side_needs_its_own_private_key() {
        let ours = Secret::new(b"the secret of this team").unwrap();
        let other = Secret::new(b"the secret of another team").unwrap();
        let public_half_of = |key: &CertifiedKey| {
            Arc::new(CertifiedKey::new(key.cert.clone(), other.client.key.clone()))
        };
        assert!(admits(&ours, &ours));
        for client in [other.client.clone(), ours.server.clone(), public_half_of(&ours.client)] {
            assert!(!admits(&ours, &Secret { client, ..ours.clone() }));
        }
        for server in [other.server.clone(), ours.client.clone(), public_half_of(&ours.server)] {
            assert!(!admits(&Secret { server, ..ours.clone() }, &ours));
        }
    }
}
