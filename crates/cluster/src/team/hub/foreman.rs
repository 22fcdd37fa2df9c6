//! Runs one local job: starts its worker, serves it, and replaces it if it dies.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::net::Link;

use super::Hub;
use super::seat::Origin;
use crate::team::{Supervised, lock, protocol, supervise};

/// How long a worker whose link has ended gets to clean up.
const CLEAN_UP: Duration = Duration::from_millis(300);
/// After this many looks, a second apart, a suspended worker counts as dead.
const SUSPENDED_LOOKS: u32 = 5;

impl Hub<'_> {
    pub(super) fn run_job(&self, command: impl Fn() -> Command, mut budget: Option<u64>) {
        let mut last_complaint: Option<String> = None;
        let result = supervise(|| {
            if self.is_closing() || self.office.is_stopped() || budget == Some(0) {
                return Ok(());
            }
            if let Some(complaint) = last_complaint.take() {
                self.office.note(&format!("A worker is replaced: {complaint}"));
            }
            last_complaint = self
                .run_worker(command(), &mut budget)
                .unwrap_or_else(|error| Some(format!("it cannot be started: {error}")));
            last_complaint.clone().map_or(Ok(()), Err)
        });
        let mut table = lock(&self.table);
        if let Err(reason) = result {
            let warning = format!("a job was given up, since its workers kept failing: {reason}");
            table.totals.warnings.push(warning);
        }
        table.jobs -= 1;
        self.departures.notify_all();
    }

    /// Returns what went wrong, unless the worker finished its search.
    fn run_worker(
        &self,
        mut command: Command,
        budget: &mut Option<u64>,
    ) -> io::Result<Option<String>> {
        let (near, far) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(far)).stdout(Stdio::null());
        let worker = Supervised::spawn(command)?;
        let terms = protocol::terms();
        let link = Arc::new(Link::local(near, terms.to_client, terms.to_server));
        let stay = thread::scope(|scope| {
            let (_serving, served) = mpsc::channel();
            thread::Builder::new().spawn_scoped(scope, || watch(&worker, &link, served))?;
            io::Result::Ok(self.serve(link.clone(), Origin::Local(*budget)))
        })?;
        *budget = budget.map(|budget| budget.saturating_sub(stay.executions));
        let ended = Instant::now();
        let status = worker.wait(|| ended.elapsed() > CLEAN_UP)?;
        Ok(match status.code() {
            Some(0) => None,
            Some(..128) if stay.complaint.is_some() => stay.complaint,
            _ => Some(format!("it ended with {status}")),
        })
    }
}

/// Ends the link of a worker that stays suspended. Looks are counted, and not time, so that
/// suspending the whole run does no harm.
fn watch(worker: &Supervised, link: &Link, served: Receiver<()>) {
    let mut looks = 0;
    while served.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
        looks = if worker.is_suspended() { looks + 1 } else { 0 };
        if looks == SUSPENDED_LOOKS {
            link.close();
        }
    }
}
