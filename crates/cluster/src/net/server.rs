//! Listens for clients, and carries all their links on one thread.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime;
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet, yield_now};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::net::call::{self, Call, PATIENCE};
use crate::net::carry::carry;
use crate::net::lobby::Lobby;
use crate::net::pipe::Pipe;
use crate::net::{Address, Caller, Link, Secret, Terms, tls};

/// With more handshakes than this, the oldest is dropped: silent peers cannot keep a client out.
const MOST_HANDSHAKES: usize = 256;
const BACKLOG: u32 = 1024;

/// The pause after `accept` fails, as it does when the process has no descriptor left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// How long a server that is dropped lets queued messages go out.
const FLUSH: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Accepting,
    NotAccepting,
    Closing,
}

/// A listening socket. Dropping it closes all its links, and waits briefly for their last messages.
pub struct Server {
    address: SocketAddr,
    lobby: Arc<Lobby>,
    phase: watch::Sender<Phase>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Listens at `address` for clients that have this secret and version.
    pub fn bind(address: &Address, secret: &Secret, terms: &Terms) -> io::Result<Server> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(async { listen(address) })?;
        let address = listener.local_addr()?;
        let lobby = Arc::new(Lobby::new());
        let phase = watch::Sender::new(Phase::Accepting);
        let host = Host {
            tls: tls::acceptor(secret),
            terms: terms.clone(),
            lobby: lobby.clone(),
            phase: phase.subscribe(),
            links: JoinSet::new(),
        };
        let work = move || runtime.block_on(host.run(listener));
        let thread = thread::Builder::new().name("server".into()).spawn(work)?;
        Ok(Server { address, lobby, phase, thread: Some(thread) })
    }

    /// Where the server listens, with the port that the system chose for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Waits for the next caller. Returns `None` once [`Server::stop_accepting`] was called.
    pub fn accept(&self) -> Option<Caller> {
        self.lobby.next()
    }

    /// Stops listening, and wakes [`Server::accept`]. The links that it has returned live on.
    pub fn stop_accepting(&self) {
        self.lobby.shut();
        self.phase.send_replace(Phase::NotAccepting);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.phase.send_replace(Phase::Closing);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Listens at the first of the host's addresses that allows it.
fn listen(address: &Address) -> io::Result<TcpListener> {
    let at = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let mut first_error = None;
    for candidate in address.resolve()? {
        match at(candidate) {
            Ok(listener) => return Ok(listener),
            // Clients would find the other listener first.
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(error),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| io::Error::other("the name has no address")))
}

/// What the server's thread works with.
struct Host {
    tls: TlsAcceptor,
    terms: Terms,
    lobby: Arc<Lobby>,
    phase: watch::Receiver<Phase>,
    links: JoinSet<()>,
}

impl Host {
    async fn run(mut self, listener: TcpListener) {
        self.take_callers(listener).await;
        reach(self.phase, Phase::Closing).await;
        let _ = timeout(FLUSH, async { while self.links.join_next().await.is_some() {} }).await;
    }

    async fn take_callers(&mut self, listener: TcpListener) {
        let mut handshakes = JoinSet::new();
        let mut by_age = VecDeque::<AbortHandle>::new();
        loop {
            tokio::select! {
                biased;
                () = reach(self.phase.clone(), Phase::NotAccepting) => return,
                Some(_) = self.links.join_next() => {}
                Some(done) = handshakes.join_next() => match done {
                    Ok((peer, Ok(call))) => self.admit(peer, call),
                    Ok((peer, Err(reason))) => self.lobby.enter(Caller::Refused { peer, reason }),
                    Err(_dropped) => {}
                },
                (tcp, peer) = next_connection(&listener) => {
                    by_age.retain(|handshake| !handshake.is_finished());
                    if by_age.len() >= MOST_HANDSHAKES && let Some(oldest) = by_age.pop_front() {
                        oldest.abort();
                    }
                    let (tls, version) = (self.tls.clone(), self.terms.version.clone());
                    by_age.push_back(handshakes.spawn(async move {
                        let call = timeout(PATIENCE, call::answer(tcp, tls, &version)).await;
                        (peer, call.unwrap_or(Err("its handshake took too long".to_owned())))
                    }));
                    // A flood of connections must leave time for the handshakes and the links.
                    yield_now().await;
                }
            }
        }
    }

    fn admit(&mut self, peer: SocketAddr, call: Call) {
        let pipe = Arc::new(Pipe::default());
        let link = Link::remote(pipe.clone(), peer, self.terms.to_client, None);
        let (phase, limit) = (self.phase.clone(), self.terms.to_server);
        self.links.spawn(async move {
            let mut carrying = std::pin::pin!(carry(call, &pipe, limit));
            tokio::select! {
                () = &mut carrying => {}
                () = reach(phase, Phase::Closing) => {
                    pipe.close();
                    carrying.await;
                }
            }
        });
        self.lobby.enter(Caller::Admitted(link));
    }
}

async fn reach(mut phase: watch::Receiver<Phase>, wanted: Phase) {
    // An error means that the server is gone, which is past every phase.
    let _ = phase.wait_for(|&now| now >= wanted).await;
}

async fn next_connection(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(connection) => return connection,
            Err(_) => sleep(ACCEPT_PAUSE).await,
        }
    }
}
