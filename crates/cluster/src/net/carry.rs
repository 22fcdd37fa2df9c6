//! Moves messages between a pipe and an open call, until the link ends.
//!
//! The side that closes sends what it has queued, and ends its stream. The other side reads to that
//! end and ends its own stream. That tells the first side that all has arrived, and it hangs up.

use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use h2::{Ping, PingPong, RecvStream, SendStream};
use http::StatusCode;
use http_body::{Body, Frame};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_stream::Stream;
use tonic::codec::EncodeBody;
use tonic::{Code, Status, Streaming};

use crate::net::LinkError;
use crate::net::call::{Call, Side, printable};
use crate::net::codec::{FrameCodec, LARGEST_BODY, frame_size};
use crate::net::pipe::{Pipe, Queue};

const PING_INTERVAL: Duration = Duration::from_secs(2);
const PING_TIMEOUT: Duration = Duration::from_secs(8);

/// How long a closed link waits for the peer to read the rest.
const LINGER: Duration = Duration::from_secs(5);

const BROKEN: &str = "the peer went away";

/// Runs until the connection is gone, and `pipe` has all the messages that came over it.
pub(crate) async fn carry(call: Call, pipe: &Pipe, receive_limit: usize) {
    let Call { side, connection, pings, mut send, receive } = call;
    let hang_up = Notify::new();

    let transport = async {
        let writing = async {
            // If this fails, the connection or the reader says why.
            write(side, &pipe.outgoing, &mut send).await;
            pending().await
        };
        let lingering = async {
            pipe.closing.notified().await;
            sleep(LINGER).await;
        };
        let reason = tokio::select! {
            biased;
            never = writing => never,
            _ = connection => LinkError::Lost(BROKEN.to_owned()),
            reason = keep_alive(pings) => reason,
            () = lingering => LinkError::Closed,
            () = hang_up.notified() => LinkError::Closed,
        };
        pipe.outgoing.end(reason);
        pipe.outgoing.clear();
    };

    let reading = async {
        let mut reason = read(side, receive, &pipe.incoming, receive_limit).await;
        let peer_closed_first = reason == LinkError::Closed && !pipe.incoming.has_ended();
        if let LinkError::Lost(_) = reason {
            // The transport knows better, if it ended first.
            if let first @ LinkError::Lost(_) = pipe.outgoing.end(reason.clone()) {
                reason = first;
            }
        }
        pipe.outgoing.end(LinkError::Closed);
        pipe.outgoing.clear();
        pipe.incoming.end(reason);
        if peer_closed_first { pipe.closing.notify_one() } else { hang_up.notify_one() }
    };

    tokio::join!(biased; transport, reading);
}

/// Returns when the peer has stopped answering.
async fn keep_alive(mut pings: PingPong) -> LinkError {
    loop {
        sleep(PING_INTERVAL).await;
        match timeout(PING_TIMEOUT, pings.ping(Ping::opaque())).await {
            Ok(Ok(_)) => {}
            Ok(Err(_)) => return LinkError::Lost(BROKEN.to_owned()),
            Err(_) => return LinkError::Lost("the peer stopped answering".to_owned()),
        }
    }
}

/// Fills `queue` from the peer's stream, and returns why the stream ended.
async fn read(side: Side, stream: RecvStream, queue: &Queue, limit: usize) -> LinkError {
    let largest = Some(frame_size(limit.min(LARGEST_BODY)));
    let body = Incoming(stream);
    let mut messages = match side {
        Side::Server => Streaming::new_request(FrameCodec, body, None, largest),
        Side::Client => Streaming::new_response(FrameCodec, body, StatusCode::OK, None, largest),
    };
    loop {
        poll_fn(|context| queue.poll_room(context)).await;
        match messages.message().await {
            // Once we have closed, messages are dropped, so as to reach the end of the stream.
            Ok(Some(message)) => drop(queue.push(message)),
            Ok(None) => return LinkError::Closed,
            Err(status) if status.code() == Code::OutOfRange => {
                return LinkError::TooLarge { limit };
            }
            Err(status) => return LinkError::Lost(printable(status.message())),
        }
    }
}

/// Sends the messages of `queue`, and then ends our stream. Returns `None` if the stream broke.
async fn write(side: Side, queue: &Queue, stream: &mut SendStream<Bytes>) -> Option<()> {
    let messages = Outgoing(queue);
    let mut body = pin!(match side {
        Side::Server =>
            EncodeBody::new_server(FrameCodec, messages, None, Default::default(), None),
        Side::Client => EncodeBody::new_client(FrameCodec, messages, None, None),
    });
    while let Some(frame) = poll_fn(|context| body.as_mut().poll_frame(context)).await {
        let mut data = match frame.ok()?.into_data() {
            Ok(data) => data,
            Err(frame) => return stream.send_trailers(frame.into_trailers().ok()?).ok(),
        };
        while !data.is_empty() {
            stream.reserve_capacity(data.len());
            while stream.capacity() == 0 {
                poll_fn(|context| stream.poll_capacity(context)).await?.ok()?;
            }
            stream.send_data(data.split_to(stream.capacity().min(data.len())), false).ok()?;
        }
    }
    stream.send_data(Bytes::new(), true).ok()
}

/// A queue, as the stream that tonic encodes.
struct Outgoing<'a>(&'a Queue);

impl Stream for Outgoing<'_> {
    type Item = Result<Vec<u8>, Status>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_message(context).map(|()| self.0.pop().ok().map(Ok))
    }
}

/// The peer's stream, as the body that tonic decodes.
struct Incoming(RecvStream);

impl Body for Incoming {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = match ready!(self.0.poll_data(context)) {
            Some(Ok(data)) => {
                let released = self.0.flow_control().release_capacity(data.len());
                Some(released.map(|()| Frame::data(data)))
            }
            Some(Err(error)) => Some(Err(error)),
            None => ready!(self.0.poll_trailers(context))
                .transpose()
                .map(|trailers| trailers.map(Frame::trailers)),
        };
        Poll::Ready(frame.map(|frame| frame.map_err(|_| Status::unavailable(BROKEN))))
    }
}
