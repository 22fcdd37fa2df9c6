//! Length-delimited frames on a byte stream. On the network, each side's first is its version.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_io_timeout::TimeoutReader;
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

const MAX_VERSION_BYTES: usize = 200;

/// What a server and its clients agree on.
#[derive(Clone, Debug)]
pub struct Protocol {
    /// The server refuses a client that has another.
    pub version: String,
    /// The largest message to the server, in bytes.
    pub to_server: usize,
    /// The largest message from the server, in bytes.
    pub to_worker: usize,
    /// How long either side gives the other to open a connection.
    pub handshake_timeout: Duration,
}

/// The two directions of a stream.
pub(super) struct Frames {
    pub reader: FramedRead<Pin<Box<dyn AsyncRead + Send>>, LengthDelimitedCodec>,
    pub writer: FramedWrite<Pin<Box<dyn AsyncWrite + Send>>, LengthDelimitedCodec>,
}

impl Frames {
    /// A read fails once no byte has come for `read_timeout`.
    pub fn new(
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        read_timeout: Option<Duration>,
    ) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        let mut reader = TimeoutReader::new(reader);
        reader.set_timeout(read_timeout);
        let codec = |limit| LengthDelimitedCodec::builder().max_frame_length(limit).new_codec();
        Self {
            reader: FramedRead::new(Box::pin(reader), codec(MAX_VERSION_BYTES)),
            writer: FramedWrite::new(Box::pin(writer), codec(usize::MAX)),
        }
    }

    /// Sends our version, and returns the peer's in a form that is safe to print.
    pub async fn exchange_versions(&mut self, ours: &str) -> io::Result<String> {
        self.writer.send(Bytes::from(ours.to_owned())).await?;
        let theirs = self.reader.try_next().await?.ok_or(ErrorKind::UnexpectedEof)?;
        Ok(String::from_utf8_lossy(&theirs).replace(char::is_control, ""))
    }
}
