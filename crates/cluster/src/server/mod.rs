//! The server's side: it confirms what workers find, writes it, and tells the other workers.
//!
//! Each worker is served by a thread of its own, so none can hold up another, or the lead.

mod clients;
mod jobs;
mod lead;
mod session;
mod shared;
mod state;

pub use clients::refuse_waiting_clients;
pub use lead::{Lead, Workers};
pub use shared::{Server, ServerHost};
pub use state::{Totals, WorkerCounts, WorkerRecord};
