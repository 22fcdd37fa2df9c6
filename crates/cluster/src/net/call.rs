//! Opens the gRPC call on a TCP connection: TLS, then HTTP/2, then the version.
//!
//! This uses `h2` in place of tonic's transport. A link is one call on one connection, which must
//! end as soon as a ping goes unanswered, even when the socket is too full to say goodbye.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use h2::{PingPong, RecvStream, SendStream};
use http::header::{CONTENT_TYPE, TE};
use http::{HeaderMap, HeaderValue, Request, Response};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::{TlsAcceptor, TlsConnector};
use tonic::metadata::{MetadataMap, MetadataValue};
use tonic::{Code, Status};

use crate::net::{ConnectError, tls};

/// How long either side gives the other to open the call.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

const METHOD: &str = "/slalom.Link/Exchange";
const VERSION_KEY: &str = "slalom-version-bin";
const GRPC: HeaderValue = HeaderValue::from_static("application/grpc");

/// The bytes that a peer may send ahead of our reading.
const WINDOW: u32 = 2 << 20;

/// `h2` ends a connection when unread frames, at up to 256 bytes each, pass this. It allows a
/// window full of our smallest, of 7 bytes, so that a slow reader blocks its peer and keeps it.
const FRAME_BUDGET: usize = WINDOW as usize * 40;

/// The builders of the two sides have the same methods, but no common trait.
macro_rules! http2 {
    ($side:ident) => {
        h2::$side::Builder::new()
            .initial_window_size(WINDOW)
            .initial_connection_window_size(WINDOW)
            .data_frame_budget(FRAME_BUDGET)
            .max_frame_size(64 << 10)
            .max_header_list_size(8 << 10)
            .max_concurrent_streams(1)
    };
}

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Server,
    Client,
}

/// An open call.
pub(crate) struct Call {
    pub(crate) side: Side,
    /// Does all reading and writing, and owns the socket.
    pub(crate) connection: Pin<Box<dyn Future<Output = Result<(), h2::Error>> + Send>>,
    pub(crate) pings: PingPong,
    pub(crate) send: SendStream<Bytes>,
    pub(crate) receive: RecvStream,
}

/// The server's half. The error says why the peer is refused.
pub(crate) async fn answer(tcp: TcpStream, tls: TlsAcceptor, ours: &str) -> Result<Call, String> {
    let broken = |error: h2::Error| format!("it did not open a call ({error})");
    tcp.set_nodelay(true).map_err(|error| error.to_string())?;
    let stream = tls.accept(tcp).await.map_err(|error| tls::explain(&error))?;
    let mut connection = http2!(server).handshake(stream).await.map_err(broken)?;
    let pings = connection.ping_pong().expect("it is taken only here");
    let first = connection.accept().await.ok_or("it hung up before it opened a call")?;
    let (request, mut respond) = first.map_err(broken)?;

    let refusal = match version_in(request.headers()) {
        _ if request.uri().path() != METHOD => Status::unimplemented("it called an unknown method"),
        None => Status::invalid_argument("it did not give its version"),
        Some(theirs) if theirs != ours => Status::with_metadata(
            Code::FailedPrecondition,
            format!("it has version {}, and this server has version {ours}", printable(&theirs)),
            version_metadata(ours),
        ),
        Some(_) => {
            let mut response = Response::new(());
            response.headers_mut().insert(CONTENT_TYPE, GRPC);
            let send = respond.send_response(response, false).map_err(broken)?;
            let connection = Box::pin(poll_fn(move |context| connection.poll_closed(context)));
            let receive = request.into_body();
            return Ok(Call { side: Side::Server, connection, pings, send, receive });
        }
    };
    let reason = refusal.message().to_owned();
    if respond.send_response(refusal.into_http(), true).is_ok() {
        // The client hangs up when it has read the answer.
        let _ = timeout(PATIENCE / 5, poll_fn(|context| connection.poll_closed(context))).await;
    }
    Err(reason)
}

/// The client's half.
pub(crate) async fn place(
    tcp: TcpStream,
    server: SocketAddr,
    tls: &TlsConnector,
    ours: &str,
) -> Result<Call, ConnectError> {
    tcp.set_nodelay(true).map_err(ConnectError::unreachable)?;
    let stream = tls.connect(server.ip().into(), tcp).await.map_err(|error| {
        if tls::is_wrong_secret(&error) {
            ConnectError::WrongSecret
        } else {
            ConnectError::Unreachable(tls::explain(&error))
        }
    })?;
    let (mut calls, mut connection) =
        http2!(client).handshake(stream).await.map_err(ConnectError::unreachable)?;
    let pings = connection.ping_pong().expect("it is taken only here");

    let mut request = Request::post(format!("https://slalom{METHOD}"))
        .header(CONTENT_TYPE, GRPC)
        .header(TE, "trailers")
        .body(())
        .map_err(ConnectError::unreachable)?;
    request.headers_mut().extend(version_metadata(ours).into_headers());
    let (mut response, send) =
        calls.send_request(request, false).map_err(ConnectError::unreachable)?;
    // A connection may end just after it has brought the response, and even some messages.
    let (response, connection): (_, Pin<Box<dyn Future<Output = _> + Send>>) = tokio::select! {
        response = &mut response => (response, Box::pin(connection)),
        end = &mut connection => {
            drop(connection);
            (response.await, Box::pin(async { end }))
        }
    };
    let response = response.map_err(ConnectError::unreachable)?;

    match (Status::from_header_map(response.headers()), version_in(response.headers())) {
        (None, _) => {
            Ok(Call { side: Side::Client, connection, pings, send, receive: response.into_body() })
        }
        (Some(_), Some(theirs)) => Err(ConnectError::WrongVersion { server: printable(&theirs) }),
        (Some(status), None) => Err(ConnectError::Unreachable(printable(status.message()))),
    }
}

fn version_metadata(version: &str) -> MetadataMap {
    let mut metadata = MetadataMap::new();
    metadata.insert_bin(VERSION_KEY, MetadataValue::from_bytes(version.as_bytes()));
    metadata
}

fn version_in(headers: &HeaderMap) -> Option<String> {
    let bytes = MetadataMap::from_headers(headers.clone()).get_bin(VERSION_KEY)?.to_bytes().ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// A peer's text, made fit for a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(200).collect()
}
