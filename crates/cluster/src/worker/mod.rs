//! The worker's side: it gets the built program, and works until the run ends.

mod client;
mod search;
mod session;

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

use slalom_engine::Report;
use slalom_exec::Core;
use slalom_model::ExecError;

pub use self::search::Assignment;
use self::session::{Ending, Inbox, Session, Unacknowledged};
use crate::net::Connection;
use crate::protocol::{TO_SERVER, TO_WORKER, ToServer, ToWorker};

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
pub struct Worker<'a> {
    /// Does the search that the server asks for.
    pub search: &'a (dyn Fn(Assignment<'_>) -> Result<Report, ExecError> + Sync),
    /// The core to work on, if not the current one.
    pub core: Option<usize>,
    /// Ends the work.
    pub stop: Arc<AtomicBool>,
}

impl Worker<'_> {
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
        let core = self.core.map_or_else(Core::pin, Core::pin_to);
        search::run(self.search, workload, start, session, inbox, core)
    }
}

fn fault(error: io::Error) -> ExecError {
    ExecError::Fault(format!("cannot start to work: {error}"))
}
