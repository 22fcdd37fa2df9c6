//! Several searches of one program, on one machine or many. `docs/scaling.md` describes them.
//!
//! The process that owns the output folder has the [`Hub`] and the *lead* search. Every other
//! search is a [`Member`] at the far end of a link: a local worker or a client.

mod hub;
mod member;
pub mod protocol;
mod respawn;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use hub::{Crew, Headcount, Hub, Lead, Office, Record, Totals, turn_away};
pub use member::{Member, MemberError};
pub use respawn::{Supervised, supervise};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
