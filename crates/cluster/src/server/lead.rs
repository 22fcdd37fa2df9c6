//! Runs a server around the lead search, and ends it with that search.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{io, thread};

use slalom_engine::{Arrival, HostError, Share, StopReason, Team};

use super::{Server, Totals, clients, jobs};
use crate::net::Listener;

/// How long workers get to send their last finds.
const GRACE: Duration = Duration::from_millis(300);

/// Who is to join the lead.
pub struct Workers<'a> {
    /// The core and the budget of executions of each local worker.
    pub local: Vec<(usize, Option<u64>)>,
    /// The command that starts a worker on a core. Its connection will be its standard input.
    pub command: &'a (dyn Fn(usize) -> Command + Sync),
    /// Where clients come from.
    pub listener: Option<&'a Listener>,
}

/// The server as the lead search sees it. Dropping it ends all workers.
pub struct Lead<'a> {
    server: &'a Server<'a>,
    workers: &'a Workers<'a>,
}

impl Server<'_> {
    /// Serves workers while `search` runs. The calling thread must not be pinned to a core yet.
    pub fn lead<T>(
        &self,
        workers: &Workers<'_>,
        search: impl FnOnce(&mut Lead<'_>) -> T,
    ) -> io::Result<(T, Totals)> {
        let result = thread::scope(|scope| {
            // Dropping it ends the threads, whatever happens below.
            let mut lead = Lead { server: self, workers };
            for &(core, budget) in &workers.local {
                let job = move || jobs::run(self, || (workers.command)(core), budget);
                thread::Builder::new().spawn_scoped(scope, job)?;
            }
            if let Some(listener) = workers.listener {
                let accept = move || clients::accept_all(self, listener, scope);
                thread::Builder::new().spawn_scoped(scope, accept)?;
            }
            io::Result::Ok(search(&mut lead))
        })?;
        Ok((result, self.state().take_totals()))
    }
}

impl Lead<'_> {
    fn end_workers(&self) {
        let server = self.server;
        if !server.start_closing() {
            return;
        }
        server.state().end(server.host().is_interrupted());
        let start = Instant::now();
        server.wait_until(|state| !state.has_workers() || start.elapsed() > GRACE);
        server.halt();
        self.workers.listener.inspect(|listener| listener.close());
        // A test that is being written must still reach the lead.
        server.wait_until(|state| !state.has_workers());
    }
}

impl Team for Lead<'_> {
    fn next(&mut self) -> Result<Option<Arrival>, HostError> {
        self.server.state().next_arrival()
    }

    fn share(&self) -> Share {
        self.server.state().lead_share()
    }

    fn close(&mut self, reason: StopReason) {
        // The other jobs have budgets and ideas of their own.
        if matches!(reason, StopReason::Executions | StopReason::Exhausted) {
            let (jobs, host) = (self.workers.local.len(), self.server.host());
            self.server.wait_until(|state| state.ended_jobs() == jobs || host.is_stopped());
        }
        self.end_workers();
    }
}

impl Drop for Lead<'_> {
    fn drop(&mut self) {
        self.end_workers();
    }
}
