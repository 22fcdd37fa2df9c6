//! A worker on the network, which connects again whenever it loses its server.

use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use super::session::{Ending, Unacknowledged};
use super::{Worker, WorkerError};
use crate::net::{Address, ConnectError, Secret, connect};
use crate::protocol;

/// The first pause between two attempts, and the longest.
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));
/// A connection that ends sooner than this does not shorten the pauses, nor restart the wait.
const SETTLED: Duration = Duration::from_secs(2);

impl Worker<'_> {
    /// Works for a server until its run ends, or it has been away for `max_wait`.
    pub fn run_client(
        &self,
        address: &Address,
        secret: &Secret,
        max_wait: Duration,
        note: &dyn Fn(&str),
    ) -> Result<(), WorkerError> {
        let unacknowledged = Unacknowledged::default();
        let (mut alone_since, mut pause) = (Instant::now(), PAUSES.0);
        let (mut was_interrupted, mut has_said) = (false, false);
        while !self.is_stopped() {
            let reason = match connect(address, secret, &protocol::current(), &self.stop) {
                Err(ConnectError::Unreachable(reason)) => reason,
                Err(error) => return Err(WorkerError::Refused(format!("{address}: {error}"))),
                Ok(connection) => {
                    note(&format!("Joined {address}"));
                    let joined = Instant::now();
                    let ending = self.run_session(&connection, &unacknowledged, true)?;
                    has_said = false;
                    was_interrupted = matches!(ending, Ending::Ended { .. });
                    if joined.elapsed() > SETTLED || was_interrupted {
                        (alone_since, pause) = (Instant::now(), PAUSES.0);
                    }
                    match ending {
                        Ending::Ended { is_interrupted: false } => {
                            note("The run has ended");
                            return Ok(());
                        }
                        Ending::Ended { .. } => "its run was interrupted".into(),
                        Ending::Refused(reason) => return Err(WorkerError::Refused(reason)),
                        Ending::Lost(reason) => reason,
                    }
                }
            };
            if self.is_stopped() || (alone_since.elapsed() >= max_wait && was_interrupted) {
                break;
            } else if alone_since.elapsed() >= max_wait {
                return Err(WorkerError::Fault(format!(
                    "no server answers at {address}: {reason}. Start one with `slalom run \
                     --listen`, or give a longer --wait"
                )));
            } else if !std::mem::replace(&mut has_said, true) {
                note(&format!("Waiting for {address}: {reason}"));
            }
            self.sleep(pause.min(max_wait.saturating_sub(alone_since.elapsed())));
            pause = (2 * pause).min(PAUSES.1);
        }
        Ok(())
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
