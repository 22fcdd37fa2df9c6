//! Runs one local job: starts its worker, serves it, and replaces it if it dies.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use slalom_net::Link;

use super::Hub;
use super::seat::Origin;
use crate::{Supervised, lock, protocol, supervise};

/// How long a worker whose link has ended gets to clean up.
const CLEAN_UP: Duration = Duration::from_millis(300);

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
        let stay =
            self.serve(Link::local(near, terms.to_client, terms.to_server), Origin::Local(*budget));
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
