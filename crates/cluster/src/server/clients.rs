//! Accepts clients, and tells the user who comes and goes.

use std::iter;
use std::thread::{self, Scope};

use super::{Server, session};
use crate::net::{Incoming, Listener};
use crate::protocol::{self, ToWorker};

/// After this many refusals, only each hundredth is mentioned.
const ALL_REFUSALS: usize = 20;

/// Tells the clients that came during the build, and that were never served, that the run is over.
pub fn refuse_waiting_clients(listener: &Listener, is_interrupted: bool) {
    let message = protocol::encode(&match is_interrupted {
        true => ToWorker::End { is_interrupted },
        false => ToWorker::Refused("the server's run ended before its program was built".into()),
    });
    listener.close();
    let waiting: Vec<_> = iter::from_fn(|| listener.accept()).collect();
    for incoming in &waiting {
        if let Incoming::Accepted(connection) = incoming {
            let _ = connection.send(message.clone());
            connection.close();
        }
    }
}

/// Serves each client on a thread of its own, until the listener is closed.
pub(super) fn accept_all<'s>(
    server: &'s Server<'_>,
    listener: &Listener,
    scope: &'s Scope<'s, '_>,
) {
    let (host, mut refusals) = (server.host(), 0usize);
    while let Some(incoming) = listener.accept() {
        let (peer, reason) = match incoming {
            Incoming::Refused { peer, reason } => (peer.to_string(), reason),
            Incoming::Accepted(connection) => {
                let peer = connection.peer().map(|peer| peer.to_string()).unwrap_or_default();
                let name = format!("Client {peer}");
                let serve = move || {
                    host.note(&format!("{name} joined"));
                    match session::serve(server, &connection.into(), None).error {
                        _ if server.is_closing() => {}
                        Some(reason) => host.note(&format!("{name} is dropped: {reason}")),
                        None => host.note(&format!("{name} left")),
                    }
                };
                let Err(error) = thread::Builder::new().spawn_scoped(scope, serve) else {
                    continue;
                };
                (peer, error.to_string())
            }
        };
        refusals += 1;
        if refusals <= ALL_REFUSALS || refusals.is_multiple_of(100) {
            host.note(&format!("Refused {peer}: {reason}"));
        }
    }
}
