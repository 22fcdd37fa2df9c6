//! One end of a stream of messages, over the network or a Unix socket.

use std::fmt;
use std::net::SocketAddr;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use crate::net::codec::{self, LARGEST_BODY};
use crate::net::local::{self, Local};
use crate::net::lock;
use crate::net::pipe::Pipe;

/// How long dropping a client's link waits for the server to take its last messages.
const FLUSH: Duration = Duration::from_secs(1);

/// Why a message was not sent or received.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    /// One side or the other closed the link.
    #[error("the connection was closed")]
    Closed,
    /// The peer died, cannot be reached, or broke the protocol.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// From `send`, this leaves the link usable. From `receive`, it ends the link.
    #[error("a message is larger than the limit of {limit} bytes")]
    TooLarge {
        /// The largest size allowed, in bytes.
        limit: usize,
    },
}

/// The bytes of messages and their framing, without those of HTTP/2, TLS and TCP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// What `send` has accepted.
    pub sent: u64,
    /// What `receive` has returned.
    pub received: u64,
}

/// An ordered, two-way stream of messages. Threads may send, receive and close at the same time.
pub struct Link {
    carrier: Carrier,
    send_limit: usize,
    sent: AtomicU64,
    received: AtomicU64,
}

enum Carrier {
    Local(Local),
    Remote { pipe: Arc<Pipe>, peer: SocketAddr, thread: Option<Mutex<mpsc::Receiver<()>>> },
}

impl Link {
    /// A link over one end of a blocking socket pair, for a process on this machine.
    pub fn local(stream: UnixStream, send_limit: usize, receive_limit: usize) -> Link {
        Link::new(Carrier::Local(Local::new(stream, receive_limit)), send_limit)
    }

    /// `thread` disconnects when the link's own thread, if it has one, is done.
    pub(crate) fn remote(
        pipe: Arc<Pipe>,
        peer: SocketAddr,
        send_limit: usize,
        thread: Option<mpsc::Receiver<()>>,
    ) -> Link {
        Link::new(Carrier::Remote { pipe, peer, thread: thread.map(Mutex::new) }, send_limit)
    }

    fn new(carrier: Carrier, send_limit: usize) -> Link {
        let send_limit = send_limit.min(LARGEST_BODY);
        Link { carrier, send_limit, sent: 0.into(), received: 0.into() }
    }

    /// Sends `message`. Blocks while the peer is too far behind.
    pub fn send(&self, message: Vec<u8>) -> Result<(), LinkError> {
        if message.len() > self.send_limit {
            return Err(LinkError::TooLarge { limit: self.send_limit });
        }
        let size = self.wire_size(&message);
        match &self.carrier {
            Carrier::Local(local) => local.send(&message)?,
            Carrier::Remote { pipe, .. } => pipe.outgoing.push(message)?,
        }
        self.sent.fetch_add(size, Relaxed);
        Ok(())
    }

    /// Waits for the next message. Those that came before the peer left are returned first.
    pub fn receive(&self) -> Result<Vec<u8>, LinkError> {
        let message = match &self.carrier {
            Carrier::Local(local) => local.receive()?,
            Carrier::Remote { pipe, .. } => pipe.incoming.pop()?,
        };
        self.received.fetch_add(self.wire_size(&message), Relaxed);
        Ok(message)
    }

    /// Ends the link and wakes blocked calls. The messages that `send` has accepted are still
    /// delivered, if the peer reads them within a few seconds.
    pub fn close(&self) {
        match &self.carrier {
            Carrier::Local(local) => drop(local.shut(LinkError::Closed)),
            Carrier::Remote { pipe, .. } => pipe.close(),
        }
    }

    /// The peer's address, or `local`.
    pub fn peer(&self) -> String {
        match &self.carrier {
            Carrier::Local(_) => "local".to_owned(),
            Carrier::Remote { peer, .. } => peer.to_string(),
        }
    }

    /// The bytes so far.
    pub fn traffic(&self) -> Traffic {
        Traffic { sent: self.sent.load(Relaxed), received: self.received.load(Relaxed) }
    }

    fn wire_size(&self, message: &[u8]) -> u64 {
        match self.carrier {
            Carrier::Local(_) => (local::PREFIX + message.len()) as u64,
            Carrier::Remote { .. } => codec::wire_size(message.len()) as u64,
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close();
        if let Carrier::Remote { thread: Some(thread), .. } = &self.carrier {
            let _ = lock(thread).recv_timeout(FLUSH);
        }
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Link").field("peer", &self.peer()).finish_non_exhaustive()
    }
}
