//! One end of a stream of messages, over the network or a Unix socket.

use std::future::pending;
use std::io::{self, ErrorKind};
use std::mem;
use std::net::SocketAddr;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_channel::{Receiver, Sender};
use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::codec::LengthDelimitedCodecError;

use super::frames::Frames;
use super::runtime::runtime;

/// A side that has had nothing to send for this long sends an empty frame.
const HEARTBEAT: Duration = Duration::from_secs(2);
/// A peer on the network that is silent for this long is lost.
pub(super) const SILENCE: Duration = Duration::from_secs(10);
/// How long a closed connection lets the peer read the rest, and how much of that `drop` waits.
const LINGER: Duration = Duration::from_secs(5);
const FLUSH: Duration = Duration::from_millis(500);
/// A peer that leaves this many messages unread is lost.
const MAX_UNSENT: usize = 1 << 20;
/// The bytes of the length before each message.
const PREFIX: u64 = 4;

/// Why a message was not sent or received.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectionError {
    /// One side or the other closed the connection.
    #[error("the connection was closed")]
    Closed,
    /// The peer died, cannot be reached, or broke the protocol.
    #[error("the connection was lost: {0}")]
    Lost(&'static str),
    /// From `send`, this leaves the connection usable. From `receive`, it ends the connection.
    #[error("a message is larger than the limit of {limit} bytes")]
    TooLarge {
        /// The largest size allowed, in bytes.
        limit: usize,
    },
}

/// The bytes of messages and their lengths, without those of TLS and TCP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// What `send` has accepted.
    pub sent: u64,
    /// What `receive` has returned.
    pub received: u64,
}

/// An ordered, two-way stream of messages. Threads may send, receive and close at the same time.
#[derive(Debug)]
pub struct Connection {
    peer: Option<SocketAddr>,
    outgoing: Sender<Bytes>,
    incoming: Receiver<Bytes>,
    /// The first reason for its end.
    end: Arc<OnceLock<ConnectionError>>,
    task: JoinHandle<()>,
    send_limit: usize,
    sent: AtomicU64,
    received: AtomicU64,
}

impl Connection {
    /// A connection over one end of a socket pair, for a process on this machine.
    pub fn local(stream: UnixStream, send_limit: usize, receive_limit: usize) -> io::Result<Self> {
        let _context = runtime()?.enter();
        stream.set_nonblocking(true)?;
        let frames = Frames::new(tokio::net::UnixStream::from_std(stream)?, None);
        Ok(Self::start(frames, None, send_limit, receive_limit))
    }

    /// Starts the task that moves the messages. This must be called within the runtime.
    pub(super) fn start(
        mut frames: Frames,
        peer: Option<SocketAddr>,
        send_limit: usize,
        receive_limit: usize,
    ) -> Self {
        frames.reader.decoder_mut().set_max_frame_length(receive_limit);
        let (outgoing, to_write) = async_channel::unbounded();
        let (read, incoming) = async_channel::bounded(1);
        let end = Arc::new(OnceLock::new());
        let reason = end.clone();
        let task = tokio::spawn(async move {
            let _ = reason.set(transfer(frames, &to_write, &read).await);
        });
        Self { peer, outgoing, incoming, end, task, send_limit, sent: 0.into(), received: 0.into() }
    }

    /// Queues `message`, and never waits. An empty message is not delivered.
    pub fn send(&self, message: Bytes) -> Result<(), ConnectionError> {
        if message.len() > self.send_limit {
            return Err(ConnectionError::TooLarge { limit: self.send_limit });
        } else if self.outgoing.len() >= MAX_UNSENT {
            self.end_with(ConnectionError::Lost("the peer does not read"));
        }
        let size = PREFIX + message.len() as u64;
        self.outgoing.try_send(message).map_err(|_| self.reason())?;
        self.sent.fetch_add(size, Relaxed);
        Ok(())
    }

    /// Waits for the next message. Those that came before the peer left are returned first.
    pub fn receive(&self) -> Result<Bytes, ConnectionError> {
        let message = self.incoming.recv_blocking().map_err(|_| self.reason())?;
        self.received.fetch_add(PREFIX + message.len() as u64, Relaxed);
        Ok(message)
    }

    /// Ends the connection and wakes `receive`. The messages that `send` has accepted are still
    /// delivered, if the peer reads them within a few seconds.
    pub fn close(&self) {
        self.end_with(ConnectionError::Closed);
    }

    fn end_with(&self, reason: ConnectionError) {
        let _ = self.end.set(reason);
        self.outgoing.close();
        self.incoming.close();
    }

    fn reason(&self) -> ConnectionError {
        self.end.get().cloned().unwrap_or(ConnectionError::Closed)
    }

    /// The peer's address, unless it is on a socket pair.
    pub fn peer(&self) -> Option<SocketAddr> {
        self.peer
    }

    /// The bytes so far.
    pub fn traffic(&self) -> Traffic {
        Traffic { sent: self.sent.load(Relaxed), received: self.received.load(Relaxed) }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
        // The background thread cannot wait for its own work.
        if let (Err(_), Ok(runtime)) = (Handle::try_current(), runtime()) {
            let _ = runtime.block_on(async { timeout(FLUSH, &mut self.task).await });
        }
    }
}

/// Moves messages between the queues and the stream, and returns why that has ended.
///
/// The side that closes writes what it has queued, and reads on until the peer hangs up. To hang up
/// first, with bytes unread, would reset the socket and lose what the peer has yet to get.
async fn transfer(
    Frames { mut reader, mut writer }: Frames,
    outgoing: &Receiver<Bytes>,
    incoming: &Sender<Bytes>,
) -> ConnectionError {
    let limit = reader.decoder().max_frame_length();
    let reading = async {
        while let Some(frame) = reader.try_next().await? {
            if !frame.is_empty() {
                let _ = incoming.send(frame.freeze()).await;
            }
        }
        io::Result::Ok(())
    };
    let writing = async {
        while let Ok(message) =
            timeout(HEARTBEAT, outgoing.recv()).await.unwrap_or(Ok(Bytes::new()))
            && writer.send(message).await.is_ok()
        {
            // The buffer has grown to the size of the message, which may be a whole program.
            mem::take(writer.write_buffer_mut());
        }
        // After a failure, the reader says why.
        let _ = SinkExt::<Bytes>::close(&mut writer).await;
        pending().await
    };
    let lingering = async {
        incoming.closed().await;
        sleep(LINGER).await;
    };
    let result = tokio::select! {
        result = reading => result,
        never = writing => never,
        () = lingering => Ok(()),
    };
    match result {
        Ok(()) => ConnectionError::Closed,
        Err(error) if error.get_ref().is_some_and(|it| it.is::<LengthDelimitedCodecError>()) => {
            ConnectionError::TooLarge { limit }
        }
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            ConnectionError::Lost("the peer stopped answering")
        }
        Err(_) => ConnectionError::Lost("the peer went away"),
    }
}

/// These run on a simulated clock, which jumps ahead whenever all tasks wait.
#[cfg(test)]
mod tests {
    use tokio::io::{AsyncWriteExt, DuplexStream, duplex};

    use super::*;

    const LIMIT: usize = 1 << 16;

    fn start(stream: DuplexStream) -> Connection {
        Connection::start(Frames::new(stream, Some(SILENCE)), None, LIMIT, LIMIT)
    }

    #[tokio::test(start_paused = true)]
    async fn a_partition_is_noticed_even_while_the_socket_is_full() {
        let (near, _cut) = duplex(100);
        let connection = start(near);
        connection.send(vec![0; LIMIT].into()).unwrap();
        sleep(SILENCE + HEARTBEAT).await;
        let lost = ConnectionError::Lost("the peer stopped answering");
        assert_eq!(connection.send(vec![0].into()), Err(lost.clone()));
        assert_eq!(connection.receive(), Err(lost));
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_reader_holds_its_peer_back_and_is_no_partition() {
        let (near, far) = duplex(100);
        let (feeder, slow) = (start(near), start(far));
        (0..100).for_each(|_| feeder.send(vec![0; LIMIT].into()).unwrap());
        sleep(10 * SILENCE).await;
        assert!(feeder.outgoing.len() > 90);
        for _ in 0..100 {
            assert_eq!(slow.incoming.recv().await.unwrap().len(), LIMIT);
        }
        sleep(10 * SILENCE).await;
        assert_eq!((feeder.end.get(), slow.end.get()), (None, None));
    }

    #[tokio::test(start_paused = true)]
    async fn a_message_may_take_longer_than_a_silence() {
        let (near, mut far) = duplex(100);
        let connection = start(near);
        for byte in [0, 0, 0, 2, 7, 8] {
            sleep(SILENCE / 2).await;
            far.write_u8(byte).await.unwrap();
        }
        assert_eq!(connection.incoming.recv().await.unwrap(), [7, 8][..]);
    }

    #[tokio::test(start_paused = true)]
    async fn messages_cannot_pile_up_for_a_peer_that_never_reads() {
        let (near, _idle) = duplex(100);
        let connection = start(near);
        let error = (0..=MAX_UNSENT).find_map(|_| connection.send(Bytes::from_static(b"a")).err());
        assert_eq!(error, Some(ConnectionError::Lost("the peer does not read")));
    }
}
