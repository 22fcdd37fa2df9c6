//! Connections on loopback and on socket pairs.

#![allow(clippy::unwrap_used)]

mod connections;
mod joining;
mod outages;
mod parsing;

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use bytes::Bytes;
use slalom_cluster::net::{
    ConnectError, Connection, Incoming, Listener, Protocol, Secret, connect,
};

static SECRET: LazyLock<Secret> =
    LazyLock::new(|| Secret::new(b"the secret of this team").unwrap());

fn protocol(limit: usize) -> Protocol {
    Protocol {
        version: "1.0".to_owned(),
        to_server: limit,
        to_worker: limit,
        handshake_timeout: Duration::from_secs(600),
    }
}

fn serve(protocol: &Protocol) -> Listener {
    Listener::bind(&"0".parse().unwrap(), &SECRET, protocol).unwrap()
}

fn dial(
    address: SocketAddr,
    secret: &Secret,
    protocol: &Protocol,
) -> Result<Connection, ConnectError> {
    connect(&address.to_string().parse().unwrap(), secret, protocol, &AtomicBool::new(false))
}

/// The next connection, past any refusals.
fn accepted(server: &Listener) -> Connection {
    loop {
        if let Incoming::Accepted(connection) = server.accept().unwrap() {
            return connection;
        }
    }
}

fn refusal(server: &Listener) -> String {
    match server.accept().unwrap() {
        Incoming::Refused { reason, .. } => reason,
        Incoming::Accepted(connection) => panic!("{connection:?} was accepted"),
    }
}

fn pattern(length: usize) -> Bytes {
    let period: Vec<u8> = (0..251).collect();
    let mut bytes = period.repeat(length / period.len() + 1);
    bytes.truncate(length);
    bytes.into()
}
