//! Ordered, two-way streams of byte messages, with a blocking interface.
//!
//! Each message is sent after its length. On the network that is inside TLS 1.3, in whose handshake
//! one [`Secret`] proves each side to the other. One background thread moves the bytes of all the
//! connections of a process.

mod address;
mod connect;
mod connection;
mod frames;
mod listener;
mod runtime;
mod secret;
mod tls;

pub use address::Address;
pub use connect::{ConnectError, connect};
pub use connection::{Connection, ConnectionError, Traffic};
pub use frames::Protocol;
pub use listener::{Incoming, Listener};
pub use secret::Secret;
