//! Authenticated, ordered, two-way streams of byte messages, with a blocking interface.
//!
//! On the network a [`Link`] is one call of this gRPC method, on a TLS 1.3 connection of its own:
//!
//! ```proto
//! package slalom;
//! service Link { rpc Exchange(stream Frame) returns (stream Frame); }
//! message Frame { bytes body = 1; }
//! ```
//!
//! One [`Secret`] proves each side to the other in the TLS handshake. A [`Server`] has one
//! background thread, and so has each link that [`connect`] returns.

mod address;
mod call;
mod carry;
mod client;
mod codec;
mod link;
mod lobby;
mod local;
mod pipe;
mod secret;
mod server;
mod tls;

pub use address::Address;
pub use client::{ConnectError, connect};
pub use link::{Link, LinkError, Traffic};
pub use lobby::Caller;
pub use secret::{Secret, SecretError};
pub use server::Server;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a server and its clients agree on.
#[derive(Clone, Debug)]
pub struct Terms {
    /// The version of the protocol. The server refuses a client that has another.
    pub version: String,
    /// The largest message from a client, in bytes.
    pub to_server: usize,
    /// The largest message from the server, in bytes.
    pub to_client: usize,
}

/// Locks `mutex`. No holder leaves its data half changed, so poison means nothing here.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
