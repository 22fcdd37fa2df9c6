//! Several searches of one program, on one machine or many.
//! `docs/internals/cluster.md` describes them.
//!
//! The process that owns the output folder has the [`Server`] and the *lead* search. Every other
//! search is a [`Worker`] with a connection to the server. It is a child process, or a *client* on
//! the network.

pub mod net;
pub mod protocol;
mod server;
mod worker;

pub use server::{
    Lead, Server, ServerHost, Totals, WorkerCounts, WorkerRecord, Workers, refuse_waiting_clients,
};
pub use worker::{Assignment, Worker, WorkerError};
