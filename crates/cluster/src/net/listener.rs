//! Listens for clients, and authenticates them.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use async_channel::{Receiver, Sender};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::connection::SILENCE;
use super::frames::Frames;
use super::runtime::runtime;
use super::{Address, Connection, Protocol, Secret, tls};

/// With more handshakes than this, the oldest is dropped: silent peers cannot keep a client out.
const MAX_HANDSHAKES: usize = 256;
/// Anyone can cause a refusal, so none is reported while this many peers wait for `accept`.
const MAX_WAITING_REFUSALS: usize = 64;
const BACKLOG: u32 = 1024;
/// The pause after `accept` fails, as it does when the process has no descriptor left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A peer that has connected.
#[derive(Debug)]
pub enum Incoming {
    /// A client with the right secret and version.
    Accepted(Connection),
    /// Anyone else.
    Refused {
        /// Where the connection came from.
        peer: SocketAddr,
        /// Why, as a clause about the peer, such as "it has a different secret".
        reason: String,
    },
}

/// A listening socket.
pub struct Listener {
    address: SocketAddr,
    waiting: Receiver<Incoming>,
    task: JoinHandle<()>,
}

impl Listener {
    /// Listens at `address` for clients that have this secret and version.
    pub fn bind(address: &Address, secret: &Secret, protocol: &Protocol) -> io::Result<Self> {
        let runtime = runtime()?;
        let socket = runtime.block_on(listen(address))?;
        let address = socket.local_addr()?;
        let (queue, waiting) = async_channel::unbounded();
        let task =
            runtime.spawn(accept_all(socket, tls::acceptor(secret), protocol.clone(), queue));
        Ok(Self { address, waiting, task })
    }

    /// Where it listens, with the port that the system chose for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Waits for the next peer. After [`Self::close`], it gives those that wait and then `None`.
    pub fn accept(&self) -> Option<Incoming> {
        self.waiting.recv_blocking().ok()
    }

    /// Stops listening, and wakes [`Self::accept`]. The connections live on.
    pub fn close(&self) {
        self.waiting.close();
        self.task.abort();
    }
}

impl Drop for Listener {
    /// Waits until the port is free.
    fn drop(&mut self) {
        self.close();
        let _ = runtime().map(|runtime| runtime.block_on(&mut self.task));
    }
}

/// Listens at the first of the host's addresses that allows it.
async fn listen(address: &Address) -> io::Result<TcpListener> {
    let at = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let mut first_error = None;
    for candidate in address.resolve().await? {
        match at(candidate) {
            Ok(listener) => return Ok(listener),
            // Clients would find the other listener first.
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(error),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| io::Error::other("the name has no address")))
}

async fn accept_all(
    socket: TcpListener,
    tls: TlsAcceptor,
    protocol: Protocol,
    queue: Sender<Incoming>,
) {
    let mut handshakes = VecDeque::<JoinHandle<()>>::new();
    loop {
        let Ok((tcp, peer)) = socket.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        handshakes.retain(|handshake| !handshake.is_finished());
        if handshakes.len() >= MAX_HANDSHAKES {
            handshakes.pop_front().inspect(|oldest| oldest.abort());
        }
        let (tls, protocol, queue) = (tls.clone(), protocol.clone(), queue.clone());
        handshakes.push_back(tokio::spawn(async move {
            let result = timeout(protocol.handshake_timeout, handshake(tcp, peer, tls, &protocol));
            let incoming = match result.await.unwrap_or(Err("its handshake took too long".into())) {
                Ok(connection) => Incoming::Accepted(connection),
                Err(_) if queue.len() >= MAX_WAITING_REFUSALS => return,
                Err(reason) => Incoming::Refused { peer, reason },
            };
            let _ = queue.try_send(incoming);
        }));
        // A flood of new peers must leave time for the handshakes and the connections.
        yield_now().await;
    }
}

/// The error says why the peer is refused.
async fn handshake(
    tcp: TcpStream,
    peer: SocketAddr,
    tls: TlsAcceptor,
    protocol: &Protocol,
) -> Result<Connection, String> {
    let (ours, failed) = (&protocol.version, |error| tls::explain(&error));
    tcp.set_nodelay(true).map_err(failed)?;
    let mut frames = Frames::new(tls.accept(tcp).await.map_err(failed)?, Some(SILENCE));
    let theirs = frames.exchange_versions(ours).await.map_err(failed)?;
    if theirs != *ours {
        return Err(format!("it has version {theirs}, and this server has version {ours}"));
    }
    Ok(Connection::start(frames, Some(peer), protocol.to_worker, protocol.to_server))
}
