//! Messages over a Unix socket, each after its length as 32 little-endian bits.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, OnceLock};

use crate::net::{LinkError, lock};

pub(crate) const PREFIX: usize = size_of::<u32>();

/// Up to this size, copying a message costs less than a second write.
const SMALL: usize = 64 << 10;

pub(crate) struct Local {
    stream: UnixStream,
    receive_limit: usize,
    sending: Mutex<()>,
    receiving: Mutex<()>,
    /// Why this side shut the socket.
    end: OnceLock<LinkError>,
}

impl Local {
    pub(crate) fn new(stream: UnixStream, receive_limit: usize) -> Local {
        let (sending, receiving) = Default::default();
        Local { stream, receive_limit, sending, receiving, end: OnceLock::new() }
    }

    /// The caller has checked that the length fits in the prefix.
    pub(crate) fn send(&self, message: &[u8]) -> Result<(), LinkError> {
        let _turn = lock(&self.sending);
        let prefix = (message.len() as u32).to_le_bytes();
        let mut stream = &self.stream;
        let written = if message.len() <= SMALL {
            stream.write_all(&[&prefix, message].concat())
        } else {
            stream.write_all(&prefix).and_then(|()| stream.write_all(message))
        };
        written.map_err(|error| reason(&error))
    }

    pub(crate) fn receive(&self) -> Result<Vec<u8>, LinkError> {
        let _turn = lock(&self.receiving);
        match self.end.get() {
            Some(end) => Err(end.clone()),
            None => self.read_message().map_err(|error| self.shut(error)),
        }
    }

    fn read_message(&self) -> Result<Vec<u8>, LinkError> {
        let mut prefix = [0; PREFIX];
        (&self.stream).read_exact(&mut prefix).map_err(|error| reason(&error))?;
        let length = u32::from_le_bytes(prefix) as usize;
        if length > self.receive_limit {
            return Err(LinkError::TooLarge { limit: self.receive_limit });
        }
        let mut message = vec![0; length];
        (&self.stream)
            .read_exact(&mut message)
            .map_err(|_| LinkError::Lost("it ended in the middle of a message".to_owned()))?;
        Ok(message)
    }

    /// Wakes blocked calls. The peer can still read what was written. Returns the first reason.
    pub(crate) fn shut(&self, reason: LinkError) -> LinkError {
        let first = self.end.get_or_init(|| reason).clone();
        // This fails only if the socket is shut already.
        let _ = self.stream.shutdown(Shutdown::Both);
        first
    }
}

fn reason(error: &io::Error) -> LinkError {
    match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
            LinkError::Closed
        }
        _ => LinkError::Lost(error.to_string()),
    }
}
