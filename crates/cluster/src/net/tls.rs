//! Mutual TLS 1.3, in which each side trusts only the other's certificate.

use std::io;
use std::sync::Arc;

use rustls::client::Resumption;
use rustls::crypto::CryptoProvider;
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::TLS13;
use rustls::{
    AlertDescription, CertificateError, ClientConfig, Error, RootCertStore, ServerConfig,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::net::Secret;

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is quick to build")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn only(peer: &CertifiedKey) -> Arc<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(peer.cert.clone());
    roots.into()
}

pub(crate) fn acceptor(secret: &Secret) -> TlsAcceptor {
    let clients =
        WebPkiClientVerifier::builder_with_provider(only(&secret.client), provider().into());
    let mut config = ServerConfig::builder_with_provider(provider().into())
        .with_protocol_versions(&[&TLS13])
        .expect("ring has TLS 1.3")
        .with_client_cert_verifier(clients.build().expect("it has a root"))
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(secret.server.clone())));
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Arc::new(config).into()
}

pub(crate) fn connector(secret: &Secret) -> TlsConnector {
    let mut config = ClientConfig::builder_with_provider(provider().into())
        .with_protocol_versions(&[&TLS13])
        .expect("ring has TLS 1.3")
        .with_root_certificates(only(&secret.server))
        .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(secret.client.clone())));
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
            Error::InvalidCertificate(CertificateError::BadSignature)
                | Error::AlertReceived(AlertDescription::DecryptError)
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
