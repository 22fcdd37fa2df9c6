//! Connects to a server.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::connection::SILENCE;
use super::frames::Frames;
use super::runtime::runtime;
use super::secret::NAME;
use super::{Address, Connection, Protocol, Secret, tls};

const STOP_CHECK: Duration = Duration::from_millis(25);
const NO_ANSWER: &str = "it did not answer in time";

/// Why there is no connection.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectError {
    /// No Slalom server answered, or the attempt was stopped. Another attempt may succeed.
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    /// The two sides have different secrets.
    #[error("the server has another secret: give both sides the same one")]
    WrongSecret,
    /// The two sides have different versions.
    #[error("the server is Slalom {server}: install the same version on both sides")]
    WrongVersion {
        /// The server's version.
        server: String,
    },
}

impl From<io::Error> for ConnectError {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error.to_string())
    }
}

/// Makes one attempt to join the server. Gives up when `stop` is set.
pub fn connect(
    address: &Address,
    secret: &Secret,
    protocol: &Protocol,
    stop: &AtomicBool,
) -> Result<Connection, ConnectError> {
    let stopped = async {
        while !stop.load(Ordering::Relaxed) {
            sleep(STOP_CHECK).await;
        }
    };
    runtime()?.block_on(async {
        tokio::select! {
            biased;
            () = stopped => Err(ConnectError::Unreachable("the attempt was stopped".into())),
            opened = timeout(protocol.handshake_timeout, open(address, secret, protocol)) => {
                opened.unwrap_or_else(|_| Err(ConnectError::Unreachable(NO_ANSWER.into())))
            }
        }
    })
}

async fn open(
    address: &Address,
    secret: &Secret,
    protocol: &Protocol,
) -> Result<Connection, ConnectError> {
    let tcp = dial(&address.resolve().await?, protocol.handshake_timeout).await?;
    let server = tcp.peer_addr()?;
    tcp.set_nodelay(true)?;
    let failed = |error| match tls::is_wrong_secret(&error) {
        true => ConnectError::WrongSecret,
        false => ConnectError::Unreachable(tls::explain(&error)),
    };
    let name = ServerName::try_from(NAME).map_err(io::Error::other)?;
    let stream = tls::connector(secret).connect(name, tcp).await.map_err(failed)?;
    let mut frames = Frames::new(stream, Some(SILENCE));
    let version = frames.exchange_versions(&protocol.version).await.map_err(failed)?;
    if version != protocol.version {
        return Err(ConnectError::WrongVersion { server: version });
    }
    Ok(Connection::start(frames, Some(server), protocol.to_server, protocol.to_worker))
}

/// Connects to the first of a host's addresses that answers within its share of the time.
async fn dial(candidates: &[SocketAddr], time: Duration) -> io::Result<TcpStream> {
    let mut failure = io::Error::other("its name has no address");
    for server in candidates {
        failure = match timeout(time / candidates.len() as u32, TcpStream::connect(server)).await {
            Ok(Ok(tcp)) => return Ok(tcp),
            Ok(Err(error)) => error,
            Err(_) => io::Error::new(ErrorKind::TimedOut, NO_ANSWER),
        };
    }
    Err(failure)
}
