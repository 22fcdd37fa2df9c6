//! Lets clients in, and says who comes and goes.

use std::fmt::Display;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use crate::net::{Caller, Server};

use super::Hub;
use super::seat::Origin;
use crate::team::protocol::{self, Down};

/// After this many refusals, only each hundredth is mentioned.
const ALL_REFUSALS: usize = 20;
/// How long it takes at most to reach the clients that are waiting.
const TURNING_AWAY: Duration = Duration::from_millis(50);

/// Tells the clients that came during the build, and that no hub has served, that the run is over.
pub fn turn_away(server: &Server, is_interrupted: bool) {
    let message = protocol::encode(&match is_interrupted {
        true => Down::End { is_interrupted },
        false => Down::Dismissed("the server's run ended before its program was built".into()),
    });
    let tell_all = || {
        while let Some(caller) = server.accept() {
            if let Caller::Admitted(link) = caller {
                let _ = link.send(message.clone());
            }
        }
    };
    thread::scope(|scope| {
        let (start, teller) =
            (Instant::now(), thread::Builder::new().spawn_scoped(scope, tell_all));
        while teller.as_ref().is_ok_and(|it| !it.is_finished()) && start.elapsed() < TURNING_AWAY {
            thread::sleep(Duration::from_millis(1));
        }
        server.stop_accepting();
    });
}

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
                match self.serve(link.into(), Origin::Network).complaint {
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
