//! Runs one local job: starts its worker, serves it, and replaces it if it dies.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::{Server, session};
use crate::net::Connection;
use crate::protocol::{TO_SERVER, TO_WORKER};
use slalom_tools::process::{Supervised, supervise};

/// How long a worker whose connection has ended gets to clean up.
const CLEAN_UP: Duration = Duration::from_millis(300);
/// A worker that is suspended at this many checks in a row, a second apart, counts as dead.
const SUSPENDED_CHECKS: u32 = 5;

pub(super) fn run(server: &Server<'_>, command: impl Fn() -> Command, mut budget: Option<u64>) {
    let mut last_error: Option<String> = None;
    let result = supervise(|| {
        if server.is_closing() || server.host().is_stopped() || budget == Some(0) {
            return Ok(());
        }
        if let Some(error) = last_error.take() {
            server.host().note(&format!("A worker is replaced: {error}"));
        }
        last_error = run_worker(server, command(), &mut budget)
            .unwrap_or_else(|error| Some(format!("it cannot be started: {error}")));
        last_error.clone().map_or(Ok(()), Err)
    });
    let warning = |reason| format!("a job was given up, since its workers kept failing: {reason}");
    server.update(|state| state.end_job(result.err().map(warning)));
}

/// Returns what went wrong, unless the worker finished its search.
fn run_worker(
    server: &Server<'_>,
    mut command: Command,
    budget: &mut Option<u64>,
) -> io::Result<Option<String>> {
    let (near, far) = UnixStream::pair()?;
    let connection = Arc::new(Connection::local(near, TO_WORKER, TO_SERVER)?);
    command.stdin(OwnedFd::from(far)).stdout(Stdio::null());
    let worker = Supervised::spawn(command)?;
    let outcome = thread::scope(|scope| {
        let (_serving, served) = mpsc::channel();
        thread::Builder::new().spawn_scoped(scope, || watch(&worker, &connection, served))?;
        io::Result::Ok(session::serve(server, &connection, *budget))
    })?;
    *budget = budget.map(|budget| budget.saturating_sub(outcome.executions));
    let ended = Instant::now();
    let status = worker.wait(Supervised::GRACE, || ended.elapsed() > CLEAN_UP)?;
    Ok(match status.code() {
        Some(0) => None,
        Some(..128) if outcome.error.is_some() => outcome.error,
        _ => Some(format!("it ended with {status}")),
    })
}

/// Ends the connection of a worker that stays suspended. Checks are counted, and not time, so that
/// suspending the whole run does no harm.
fn watch(worker: &Supervised, connection: &Connection, served: Receiver<()>) {
    let mut checks = 0;
    while served.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
        checks = if worker.is_suspended() { checks + 1 } else { 0 };
        if checks == SUSPENDED_CHECKS {
            connection.close();
        }
    }
}
