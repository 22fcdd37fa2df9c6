//! The thread that starts a jail's targets.
//!
//! Installing a seccomp filter costs about as much as starting a process. Filters, capabilities
//! and the personality belong to a thread and are inherited, so this thread takes them on once.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::JoinHandle;

use super::child::{self, Plan};
use super::policy::Policy;
use super::{SandboxError, sys};
use crate::affinity;

struct Request {
    plan: Plan,
    cores: Vec<usize>,
    reply: SyncSender<io::Result<()>>,
}

/// The handle of the thread, which ends on drop.
pub struct Launcher {
    requests: Option<SyncSender<Request>>,
    thread: Option<JoinHandle<()>>,
}

impl Launcher {
    /// Also returns the descriptor for a supervisor, if the kernel gives one.
    pub fn start(policy: Policy) -> Result<(Launcher, Option<OwnedFd>), SandboxError> {
        let (requests, inbox) = mpsc::sync_channel(1);
        let (report, outcome) = mpsc::sync_channel(1);
        let thread = sys::spawn_thread("launcher", move || {
            let restricted = restrict_thread(policy);
            let ready = restricted.is_ok();
            if report.send(restricted).is_ok() && ready {
                serve(&inbox, policy.key);
            }
        })?;
        let launcher = Launcher { requests: Some(requests), thread: Some(thread) };
        Ok((launcher, outcome.recv().map_err(|_| ended())??))
    }

    /// Carries out `plan`, on the cores of the calling thread.
    pub fn launch(&self, plan: Plan) -> io::Result<()> {
        let (reply, outcome) = mpsc::sync_channel(1);
        let request = Request { plan, cores: affinity::allowed_cores(), reply };
        self.requests.as_ref().ok_or_else(ended)?.send(request).map_err(|_| ended())?;
        outcome.recv().map_err(|_| ended())?
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        self.requests = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn ended() -> io::Error {
    io::Error::other("the thread that starts targets has ended")
}

fn serve(inbox: &Receiver<Request>, key: u64) {
    for request in inbox {
        affinity::set_cores(0, &request.cores);
        let _ = request.reply.send(child::start(&request.plan, key));
    }
}

fn restrict_thread(policy: Policy) -> Result<Option<OwnedFd>, SandboxError> {
    // Some containers refuse this. Targets still run there, at addresses that vary.
    // SAFETY: the call takes no pointers.
    unsafe { libc::personality(libc::ADDR_NO_RANDOMIZE as _) };
    let no_new_privileges = rustix::thread::set_no_new_privs(true).map_err(io::Error::from);
    let Some(abi) = policy.landlock else {
        let listener = policy.filter(true).install_with_listener().ok();
        if listener.is_none() {
            // Without seccomp at all, only a target that stays in its group dies with it.
            let _ = policy.filter(false).install();
        }
        return Ok(listener);
    };
    let failed = |what: &str, error| SandboxError::Unavailable(format!("{what} ({error})"));
    no_new_privileges
        .and_then(|()| sys::drop_capabilities())
        .map_err(|error| failed("privileges cannot be given up", error))?;
    let installed = match policy.filter(true).install_with_listener() {
        // A process can have one supervisor only, and some container managers are that one.
        Err(error) if error.raw_os_error() == Some(libc::EBUSY) => {
            if rustix::process::getuid().is_root() || !abi.covers_signals() {
                let reason = "another program already supervises Slalom's system calls, which \
                              works only for a user other than root, on Linux 6.12 or later";
                return Err(failed(reason, error));
            }
            policy.filter(false).install().map(|()| None)
        }
        result => result.map(Some),
    };
    installed.map_err(|error| failed("the kernel refuses seccomp filters", error))
}
