//! Links on loopback and on socket pairs.

#![allow(clippy::unwrap_used)]

mod joining;
mod links;
mod outages;
mod parsing;

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;

use slalom_cluster::net::{Caller, ConnectError, Link, Secret, Server, Terms, connect};

static SECRET: LazyLock<Secret> =
    LazyLock::new(|| Secret::new(b"the secret of this team").unwrap());

fn terms(limit: usize) -> Terms {
    Terms { version: "1.0".to_owned(), to_server: limit, to_client: limit }
}

fn serve(terms: &Terms) -> Server {
    Server::bind(&"0".parse().unwrap(), &SECRET, terms).unwrap()
}

fn dial(address: SocketAddr, secret: &Secret, terms: &Terms) -> Result<Link, ConnectError> {
    connect(&address.to_string().parse().unwrap(), secret, terms, &AtomicBool::new(false))
}

/// The next link, past any refusals.
fn admitted(server: &Server) -> Link {
    loop {
        if let Caller::Admitted(link) = server.accept().unwrap() {
            return link;
        }
    }
}

fn refusal(server: &Server) -> String {
    match server.accept().unwrap() {
        Caller::Refused { reason, .. } => reason,
        Caller::Admitted(link) => panic!("{link:?} was admitted"),
    }
}

fn pattern(length: usize) -> Vec<u8> {
    let period: Vec<u8> = (0..251).collect();
    let mut bytes = period.repeat(length / period.len() + 1);
    bytes.truncate(length);
    bytes
}

/// Sends until that fails, and returns the error.
fn flood(link: &Link) -> slalom_cluster::net::LinkError {
    loop {
        if let Err(error) = link.send(vec![0; 1 << 16]) {
            return error;
        }
    }
}
