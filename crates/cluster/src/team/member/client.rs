//! A member on the network, which connects again whenever it loses its server.

use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use crate::net::{Address, ConnectError, Link, Secret};

use super::line::{Parting, Unheard};
use super::{Member, MemberError};
use crate::team::protocol;

/// The first pause between two attempts, and the longest.
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));
/// A link that ends sooner than this does not shorten the pauses, nor renew the patience.
const SETTLED: Duration = Duration::from_secs(2);

impl Member {
    /// Works for a server until its run ends, or it has been away for `patience`.
    pub fn visit(
        &self,
        address: &Address,
        secret: &Secret,
        patience: Duration,
        note: &dyn Fn(&str),
    ) -> Result<(), MemberError> {
        let unheard = Unheard::default();
        let (mut alone_since, mut pause) = (Instant::now(), PAUSES.0);
        let (mut was_interrupted, mut has_said) = (false, false);
        while !self.is_stopped() {
            let trouble = match self.connect(address, secret)? {
                Err(reason) => reason,
                Ok(link) => {
                    note(&format!("Joined {address}"));
                    let joined = Instant::now();
                    let parting = self.attend(&link, &unheard, true)?;
                    has_said = false;
                    was_interrupted = matches!(parting, Parting::Ended { .. });
                    if joined.elapsed() > SETTLED || was_interrupted {
                        (alone_since, pause) = (Instant::now(), PAUSES.0);
                    }
                    match parting {
                        Parting::Ended { is_interrupted: false } => {
                            note("The run has ended");
                            return Ok(());
                        }
                        Parting::Ended { .. } => "its run was interrupted".into(),
                        Parting::Dismissed(reason) => return Err(MemberError::Refused(reason)),
                        Parting::Lost(reason) => reason,
                    }
                }
            };
            if self.is_stopped() || (alone_since.elapsed() >= patience && was_interrupted) {
                break;
            } else if alone_since.elapsed() >= patience {
                return Err(MemberError::Fault(format!(
                    "no server answers at {address}: {trouble}. Start one with `slalom run \
                     --listen`, or give a longer --wait"
                )));
            } else if !std::mem::replace(&mut has_said, true) {
                note(&format!("Waiting for {address}: {trouble}"));
            }
            self.sleep(pause.min(patience.saturating_sub(alone_since.elapsed())));
            pause = (2 * pause).min(PAUSES.1);
        }
        Ok(())
    }

    /// A link, or why there is none for now.
    fn connect(
        &self,
        address: &Address,
        secret: &Secret,
    ) -> Result<Result<Link, String>, MemberError> {
        let terms = protocol::terms();
        match crate::net::connect(address, secret, &terms, &self.stop) {
            Ok(link) => Ok(Ok(link)),
            Err(ConnectError::Unreachable(reason)) => Ok(Err(reason)),
            Err(ConnectError::WrongSecret) => Err(MemberError::Refused(format!(
                "the server at {address} has another secret: give both sides the same one"
            ))),
            Err(ConnectError::WrongVersion { server }) => Err(MemberError::Refused(format!(
                "the server at {address} is Slalom {server}, and this is {}: install the same \
                 version on both",
                terms.version
            ))),
        }
    }

    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::SeqCst)
    }

    fn sleep(&self, time: Duration) {
        let start = Instant::now();
        while start.elapsed() < time && !self.is_stopped() {
            thread::sleep(Duration::from_millis(20));
        }
    }
}
