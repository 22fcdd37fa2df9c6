//! A worker's or a client's side: it gets the built program, and works until the run ends.

mod client;
mod line;
mod search;

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

use crate::net::Link;
use slalom_exec::{Core, Mode, Options, Role, Target};
use slalom_model::ExecError;

use self::line::{Inbox, Line, Parting, Unheard};
use crate::team::protocol::{self, Down, Kit, Start, Up};

/// Why a member cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum MemberError {
    /// The server will not have it.
    #[error("{0}")]
    Refused(String),
    /// A fault of its machine or of the network.
    #[error("{0}")]
    Fault(String),
}

/// How to take part in another process's run.
pub struct Member {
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
    member: &'a Member,
    line: &'a Line<'a>,
    kit: Kit,
    start: Start,
    /// For the binaries.
    folder: &'a Path,
}

impl Member {
    /// Works for the hub at the other end of `stream`, until its own search or the run ends.
    pub fn work(&self, stream: UnixStream) -> Result<(), MemberError> {
        let terms = protocol::terms();
        let link = Link::local(stream, terms.to_server, terms.to_client);
        self.attend(&link, &Unheard::default(), false).map(drop)
    }

    /// Works over one link. With `stays`, a search that ends early waits for the run's end.
    fn attend(&self, link: &Link, unheard: &Unheard, stays: bool) -> Result<Parting, MemberError> {
        let (line, post, inbox) = Line::new(link, unheard);
        let result = thread::scope(|scope| {
            let _closer = line.closer();
            thread::Builder::new().spawn_scoped(scope, || line.watch(&self.stop)).map_err(fault)?;
            thread::Builder::new().spawn_scoped(scope, || line.read(post)).map_err(fault)?;
            line.repeat_unheard();
            match self.do_job(&line, &inbox) {
                Ok(()) | Err(ExecError::Interrupted) => {}
                Err(ExecError::Fault(reason)) => {
                    line.send(&Up::Failed(reason.clone()));
                    return Err(ExecError::Fault(reason));
                }
            }
            while stays && inbox.messages.recv().is_ok() {}
            Ok(())
        });
        result.map_err(|error| MemberError::Fault(error.to_string()))?;
        Ok(line.into_parting())
    }

    fn do_job(&self, line: &Line<'_>, inbox: &Inbox) -> Result<(), ExecError> {
        let (kit, start) = match (inbox.messages.recv(), inbox.messages.recv()) {
            (Ok(Down::Kit(kit)), Ok(Down::Start(start))) => (*kit, start),
            (_, Err(_)) => return Ok(()),
            _ => return Err(ExecError::Fault("the server did not send its program".into())),
        };
        let folder = tempfile::tempdir().map_err(fault)?;
        let mut core = self.core.map_or_else(Core::pin, Core::pin_to);
        let job = Job { member: self, line, kit, start, folder: folder.path() };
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
            sandbox: self.member.sandbox,
            memory: self.kit.config.limits.memory,
            stop: self.line.stop.clone(),
            show_output: false,
        }
    }

    fn start_fast(&self) -> Result<Target, ExecError> {
        let binary = self.unpack("fast", &self.kit.fast)?;
        self.start_target(&binary, Role::Fast, self.kit.mode)
    }

    fn start_target(&self, binary: &Path, role: Role, mode: Mode) -> Result<Target, ExecError> {
        let started = Target::start(binary, &self.kit.program, &self.options(role, mode));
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
