//! Connects to a server.

use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use tokio::net::TcpStream;
use tokio::runtime;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::net::call::{self, Call, PATIENCE};
use crate::net::carry::carry;
use crate::net::pipe::Pipe;
use crate::net::{Address, Link, Secret, Terms, tls};

const STOP_CHECK: Duration = Duration::from_millis(25);
const NO_ANSWER: &str = "it did not answer in time";

/// Why there is no link.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectError {
    /// No Slalom server answered, or the attempt was stopped. Another attempt may succeed.
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    /// The two sides have different secrets.
    #[error("the server has a different secret")]
    WrongSecret,
    /// The two sides have different versions.
    #[error("the server has a different version, {server}")]
    WrongVersion {
        /// The server's version.
        server: String,
    },
}

impl ConnectError {
    pub(crate) fn unreachable(reason: impl Display) -> ConnectError {
        ConnectError::Unreachable(reason.to_string())
    }
}

/// Makes one attempt, of at most five seconds, to join the server. Gives up when `stop` is set.
pub fn connect(
    address: &Address,
    secret: &Secret,
    terms: &Terms,
    stop: &AtomicBool,
) -> Result<Link, ConnectError> {
    let pipe = Arc::new(Pipe::default());
    let (report, outcome) = mpsc::channel();
    let (running, finished) = mpsc::channel();
    let client = Client {
        address: address.clone(),
        tls: tls::connector(secret),
        terms: terms.clone(),
        pipe: pipe.clone(),
    };
    let work = move || {
        let _running = running;
        if let Err(error) = client.run(|server| drop(report.send(Ok(server)))) {
            let _ = report.send(Err(error));
        }
    };
    thread::Builder::new().name("link".into()).spawn(work).map_err(ConnectError::unreachable)?;

    let deadline = Instant::now() + PATIENCE;
    let error = loop {
        match outcome.recv_timeout(STOP_CHECK) {
            Ok(Ok(peer)) => return Ok(Link::remote(pipe, peer, terms.to_server, Some(finished))),
            Ok(Err(error)) => break error,
            Err(_) if stop.load(Ordering::Relaxed) => {
                break ConnectError::unreachable("the attempt was stopped");
            }
            Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
            Err(_) => break ConnectError::unreachable(NO_ANSWER),
        }
    };
    pipe.close();
    Err(error)
}

/// What a link's thread works with. It looks the name up too, since that cannot be interrupted.
struct Client {
    address: Address,
    tls: TlsConnector,
    terms: Terms,
    pipe: Arc<Pipe>,
}

impl Client {
    /// Opens the call, tells `connected`, and carries messages until the link ends.
    fn run(&self, connected: impl FnOnce(SocketAddr)) -> Result<(), ConnectError> {
        let candidates = self.address.resolve().map_err(ConnectError::unreachable)?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(ConnectError::unreachable)?.block_on(async {
            let (server, call) = tokio::select! {
                biased;
                () = self.pipe.closing.notified() => return Ok(()),
                opened = self.dial(&candidates) => opened?,
            };
            connected(server);
            carry(call, &self.pipe, self.terms.to_client).await;
            Ok(())
        })
    }

    /// Opens the call at the first of a host's addresses that takes a connection.
    async fn dial(&self, candidates: &[SocketAddr]) -> Result<(SocketAddr, Call), ConnectError> {
        let mut failure = ConnectError::unreachable("its name has no address");
        for &server in candidates {
            match timeout(PATIENCE / candidates.len() as u32, TcpStream::connect(server)).await {
                Ok(Ok(tcp)) => {
                    let call = call::place(tcp, server, &self.tls, &self.terms.version).await?;
                    return Ok((server, call));
                }
                Ok(Err(error)) => failure = ConnectError::unreachable(error),
                Err(_) => failure = ConnectError::unreachable(NO_ANSWER),
            }
        }
        Err(failure)
    }
}
