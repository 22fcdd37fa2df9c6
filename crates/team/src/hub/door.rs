//! Lets clients in, and says who comes and goes.

use std::fmt::Display;
use std::thread::{self, Scope};

use slalom_net::{Caller, Server};

use super::Hub;
use super::seat::Origin;

/// After this many refusals, only each hundredth is mentioned.
const ALL_REFUSALS: usize = 20;

impl Hub<'_> {
    /// Serves each client on a thread of its own, until the server stops accepting.
    pub(super) fn admit<'s>(&'s self, server: &Server, scope: &'s Scope<'s, '_>) {
        let mut refusals = 0usize;
        let mut refuse = |peer: &dyn Display, reason: &dyn Display| {
            refusals += 1;
            if refusals <= ALL_REFUSALS || refusals.is_multiple_of(100) {
                self.office.note(&format!("Refused {peer}: {reason}"));
            }
        };
        while let Some(caller) = server.accept() {
            let link = match caller {
                Caller::Admitted(link) => link,
                Caller::Refused { peer, reason } => {
                    refuse(&peer, &reason);
                    continue;
                }
            };
            let peer = link.peer();
            let name = format!("Client {peer}");
            let visit = move || {
                self.office.note(&format!("{name} joined"));
                match self.serve(link, Origin::Network).complaint {
                    _ if self.is_closing() => {}
                    Some(reason) => self.office.note(&format!("{name} is dropped: {reason}")),
                    None => self.office.note(&format!("{name} left")),
                }
            };
            if let Err(error) = thread::Builder::new().spawn_scoped(scope, visit) {
                refuse(&peer, &error);
            }
        }
    }
}
