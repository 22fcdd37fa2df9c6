//! A running target, and the end of it and of all its descendants.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;

use rustix::io::{Errno, retry_on_intr};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, waitid, waitpgid, waitpid,
};

use super::groups::Groups;
use super::output::Relay;

/// Waits for a child whichever signal it sends at its end.
pub(super) const ANY_KIND: WaitOptions = WaitOptions::from_bits_retain(libc::__WALL as u32);

/// A target, which leads a process group. Dropping it kills the group.
pub struct Process {
    groups: Arc<Groups>,
    /// Keeps the jail's threads and its scratch folder for as long as the target.
    _jail: Arc<dyn Send + Sync>,
    slot: usize,
    id: Pid,
    state: State,
    relays: Vec<Relay>,
}

#[derive(Clone, Copy)]
enum State {
    /// It has not been reaped, so the id is still its own and its group's.
    Live,
    /// The status is missing if something else reaped the target.
    Ended(Option<ExitStatus>),
}

impl Process {
    /// Takes charge of the process that has listed itself in a slot. If none has, the slot is freed.
    pub(super) fn of_slot(
        groups: Arc<Groups>,
        slot: usize,
        relays: Vec<Relay>,
        _jail: Arc<dyn Send + Sync>,
    ) -> Option<Process> {
        let Some(id) = groups.get(slot) else {
            groups.release(slot);
            return None;
        };
        Some(Process { groups, _jail, slot, id, state: State::Live, relays })
    }

    /// The id of the process, and of its group.
    pub fn id(&self) -> u32 {
        self.id.as_raw_pid() as u32
    }

    /// How the target ended, if it has. By then its descendants are gone too.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        // It is not reaped here, so that the group's id cannot be reused before the group is killed.
        let look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        if matches!(self.state, State::Live) && waitid(WaitId::Pid(self.id), look)?.is_some() {
            self.kill();
        }
        match self.state {
            State::Live => Ok(None),
            State::Ended(Some(status)) => Ok(Some(status)),
            State::Ended(None) => Err(Errno::CHILD.into()),
        }
    }

    /// Sends `signal` to the target and its descendants, unless they are known to be gone.
    pub fn signal_group(&self, signal: i32) {
        if matches!(self.state, State::Live) {
            // SAFETY: the call takes no pointers.
            unsafe { libc::killpg(self.id.as_raw_pid(), signal) };
        }
    }

    /// Kills the target and its descendants, and waits until they are gone.
    pub fn kill(&mut self) {
        if !matches!(self.state, State::Live) {
            return;
        }
        self.signal_group(libc::SIGKILL);
        // It is outside its group only if it failed to start or there is no seccomp.
        let _ = kill_process(self.id, Signal::KILL);
        self.groups.release(self.slot);
        let reaped = retry_on_intr(|| waitpid(Some(self.id), ANY_KIND)).ok().flatten();
        self.state = State::Ended(reaped.map(|(_, status)| ExitStatus::from_raw(status.as_raw())));
        // Each descendant becomes a child before its parent can be reaped, so none is missed.
        while retry_on_intr(|| waitpgid(self.id, ANY_KIND)).is_ok() {}
        for relay in self.relays.drain(..) {
            let _ = relay.join();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
