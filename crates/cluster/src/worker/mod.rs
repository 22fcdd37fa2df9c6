//! The worker's side: it gets the built program, and works until the run ends.

mod client;
mod search;
mod session;

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

use slalom_exec::{Core, Mode, Options, Role, Target};
use slalom_model::ExecError;

use self::session::{Ending, Inbox, Session, Unacknowledged};
use crate::net::Connection;
use crate::protocol::{Start, TO_SERVER, TO_WORKER, ToServer, ToWorker, Workload};

/// Why a worker cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    /// The server will not have it.
    #[error("{0}")]
    Refused(String),
    /// A fault of its machine or of the network.
    #[error("{0}")]
    Fault(String),
}

/// How to take part in another process's run.
pub struct Worker {
    /// Whether to confine the program.
    pub sandbox: bool,
    /// This machine's solver.
    pub solver: Option<slalom_symbolic::smt::Program>,
    /// The core to work on, if not the current one.
    pub core: Option<usize>,
    /// Ends the work.
    pub stop: Arc<AtomicBool>,
}

/// What a search works with.
struct Job<'a> {
    worker: &'a Worker,
    session: &'a Session<'a>,
    workload: Workload,
    start: Start,
    /// For the binaries.
    folder: &'a Path,
}

impl Worker {
    /// Works for the server at the other end of `stream`, until its own search or the run ends.
    pub fn work(&self, stream: UnixStream) -> Result<(), WorkerError> {
        let connection = Connection::local(stream, TO_SERVER, TO_WORKER);
        let connection = connection.map_err(|error| WorkerError::Fault(error.to_string()))?;
        self.run_session(&connection, &Unacknowledged::default(), false).map(drop)
    }

    /// Works over one connection. With `stays`, a search that ends early waits for the run's end.
    fn run_session(
        &self,
        connection: &Connection,
        unacknowledged: &Unacknowledged,
        stays: bool,
    ) -> Result<Ending, WorkerError> {
        let (session, sender, inbox) = Session::new(connection, unacknowledged);
        let result = thread::scope(|scope| {
            let _closer = session.closer();
            thread::Builder::new()
                .spawn_scoped(scope, || session.watch(&self.stop))
                .map_err(fault)?;
            thread::Builder::new().spawn_scoped(scope, || session.read(sender)).map_err(fault)?;
            session.resend_unacknowledged();
            match self.do_job(&session, &inbox) {
                Ok(()) | Err(ExecError::Interrupted) => {}
                Err(ExecError::Fault(reason)) => {
                    session.send(&ToServer::Failed(reason.clone()));
                    return Err(ExecError::Fault(reason));
                }
            }
            while stays && inbox.messages.recv().is_ok() {}
            Ok(())
        });
        result.map_err(|error| WorkerError::Fault(error.to_string()))?;
        Ok(session.into_ending())
    }

    fn do_job(&self, session: &Session<'_>, inbox: &Inbox) -> Result<(), ExecError> {
        let (workload, start) = match (inbox.messages.recv(), inbox.messages.recv()) {
            (Ok(ToWorker::Workload(workload)), Ok(ToWorker::Start(start))) => (*workload, start),
            (_, Err(_)) => return Ok(()),
            _ => return Err(ExecError::Fault("the server did not send its program".into())),
        };
        let folder = tempfile::tempdir().map_err(fault)?;
        let mut core = self.core.map_or_else(Core::pin, Core::pin_to);
        let job = Job { worker: self, session, workload, start, folder: folder.path() };
        job.search(inbox, &mut core)
    }
}

impl Job<'_> {
    /// Writes one of the server's builds to a file.
    fn unpack(&self, name: &str, binary: &[u8]) -> Result<PathBuf, ExecError> {
        let path = self.folder.join(name);
        let file = OpenOptions::new().write(true).create_new(true).mode(0o700).open(&path);
        file.and_then(|mut file| file.write_all(binary)).map_err(|error| {
            ExecError::Fault(format!("cannot write {}: {error}", path.display()))
        })?;
        Ok(path)
    }

    fn options(&self, role: Role, mode: Mode) -> Options {
        Options {
            role,
            mode,
            sandbox: self.worker.sandbox,
            memory: self.workload.config.limits.memory,
            stop: self.session.stop_flag(),
            show_output: false,
        }
    }

    fn start_fast(&self) -> Result<Target, ExecError> {
        let binary = self.unpack("fast", &self.workload.fast)?;
        self.start_target(&binary, Role::Events, self.workload.mode)
    }

    fn start_target(&self, binary: &Path, role: Role, mode: Mode) -> Result<Target, ExecError> {
        let started = Target::start(binary, &self.workload.program, &self.options(role, mode));
        started.map_err(|error| match error {
            ExecError::Fault(reason) if reason.contains("library") => ExecError::Fault(format!(
                "{reason}. A client needs the shared libraries that the server's program is linked \
                 with, in the same folders"
            )),
            other => other,
        })
    }
}

fn fault(error: io::Error) -> ExecError {
    ExecError::Fault(format!("cannot start to work: {error}"))
}
