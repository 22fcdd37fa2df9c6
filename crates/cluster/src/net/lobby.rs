//! The callers that a server has not yet handed to its owner.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::net::{Link, lock};

/// Strangers cause refusals, so those beyond this many waiting callers go unreported.
const MOST_REFUSED: usize = 64;

/// Someone who connected to a server.
#[derive(Debug)]
pub enum Caller {
    /// A client with the right secret and version.
    Admitted(Link),
    /// Anyone else.
    Refused {
        /// Where the connection came from.
        peer: SocketAddr,
        /// Why, as a clause about the peer, such as "it has a different secret".
        reason: String,
    },
}

pub(crate) struct Lobby {
    /// `None` once the lobby is shut.
    waiting: Mutex<Option<VecDeque<Caller>>>,
    changed: Condvar,
}

impl Lobby {
    pub(crate) fn new() -> Lobby {
        Lobby { waiting: Mutex::new(Some(VecDeque::new())), changed: Condvar::new() }
    }

    pub(crate) fn enter(&self, caller: Caller) {
        if let Some(waiting) = lock(&self.waiting).as_mut()
            && (matches!(caller, Caller::Admitted(_)) || waiting.len() < MOST_REFUSED)
        {
            waiting.push_back(caller);
            self.changed.notify_one();
        }
    }

    pub(crate) fn next(&self) -> Option<Caller> {
        let empty = |waiting: &mut Option<_>| waiting.as_ref().is_some_and(VecDeque::is_empty);
        let waiting = self.changed.wait_while(lock(&self.waiting), empty);
        waiting.unwrap_or_else(PoisonError::into_inner).as_mut()?.pop_front()
    }

    /// Closes the links that still wait, and wakes `next`.
    pub(crate) fn shut(&self) {
        lock(&self.waiting).take();
        self.changed.notify_all();
    }
}
