//! A running target, and the end of it and of all its descendants.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::{io, mem};

use libc::pid_t;

use super::groups::Groups;
use super::output::Relay;
use super::sys;

/// Makes orphans children of this process, so that it can wait for them and leaves no zombies,
/// whatever the machine's first process does.
pub(super) fn adopt_orphans() {
    // Where this fails, they go to the first process as usual.
    let _ = sys::set_option(libc::PR_SET_CHILD_SUBREAPER, 1);
}

/// A target, which leads a process group. Dropping it kills the group.
pub struct Process {
    groups: Arc<Groups>,
    /// Keeps the jail's threads and its scratch folder for as long as the target.
    _jail: Arc<dyn Send + Sync>,
    slot: usize,
    id: pid_t,
    state: State,
    relays: Vec<Relay>,
}

#[derive(Clone, Copy)]
enum State {
    Live,
    /// The status is missing if something else reaped the target.
    Ended(Option<ExitStatus>),
}

impl Process {
    /// Takes a slot in the table of groups, for a target that is about to start.
    pub(super) fn reserve(groups: Arc<Groups>, _jail: Arc<dyn Send + Sync>) -> io::Result<Process> {
        let slot = groups.reserve()?;
        Ok(Process { groups, _jail, slot, id: 0, state: State::Ended(None), relays: Vec::new() })
    }

    pub(super) fn slot(&self) -> usize {
        self.slot
    }

    /// Takes charge of the process that listed itself in the slot, if one did.
    pub(super) fn attach(&mut self, relays: Vec<Relay>) {
        self.relays = relays;
        match self.groups.get(self.slot) {
            Some(id) => (self.id, self.state) = (id, State::Live),
            None => self.groups.release(self.slot),
        }
    }

    /// The id of the process, and of its group.
    pub fn id(&self) -> u32 {
        self.id as u32
    }

    /// How the target ended, if it has. By then its descendants are gone too.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        if matches!(self.state, State::Live) && self.has_ended()? {
            self.kill();
        }
        match self.state {
            State::Live => Ok(None),
            State::Ended(Some(status)) => Ok(Some(status)),
            State::Ended(None) => Err(io::Error::from_raw_os_error(libc::ECHILD)),
        }
    }

    /// Sends `signal` to the target and its descendants, unless they are known to be gone.
    pub fn signal_group(&self, signal: i32) {
        if matches!(self.state, State::Live) {
            // SAFETY: the leader is not reaped yet, so the id is still this group's.
            unsafe { libc::killpg(self.id, signal) };
        }
    }

    /// Kills the target and its descendants, and waits until they are gone.
    pub fn kill(&mut self) {
        if !matches!(self.state, State::Live) {
            return;
        }
        self.signal_group(libc::SIGKILL);
        // It is outside its group only if it failed to start or there is no seccomp.
        // SAFETY: the target is not reaped yet, so the id is still its own.
        unsafe { libc::kill(self.id, libc::SIGKILL) };
        self.groups.release(self.slot);
        self.state = State::Ended(reap(self.id));
        // Each descendant becomes a child before its parent can be reaped, so none is missed.
        while reap(-self.id).is_some() {}
        for relay in self.relays.drain(..) {
            let _ = relay.join();
        }
    }

    /// Looks without reaping, so that the group's id cannot be reused before the group is killed.
    fn has_ended(&self) -> io::Result<bool> {
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: `info` is plain numbers and valid for writing; its id stays 0 if nothing ended.
        unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            sys::check(libc::waitid(libc::P_PID, self.id(), &mut info, options))?;
            Ok(info.si_pid() != 0)
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Waits for one child, chosen as by `waitpid`. `None` if there is none.
fn reap(which: pid_t) -> Option<ExitStatus> {
    let mut status = 0;
    // SAFETY: `status` is valid for writing.
    sys::retry(|| sys::check(unsafe { libc::waitpid(which, &mut status, libc::__WALL) })).ok()?;
    Some(ExitStatus::from_raw(status))
}
