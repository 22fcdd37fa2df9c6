//! A process that outlives Slalom just long enough to kill its targets and remove their folder.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::thread;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Signal, WaitOptions, kill_process, kill_process_group, setpgid, waitpid,
};

use super::groups::Groups;
use super::scratch::Scratch;
use super::sys;

/// The guardian acts when the pipe that this holds is closed by Slalom's death.
pub struct Guardian {
    id: Pid,
    _lifeline: PipeWriter,
}

impl Guardian {
    pub fn start(groups: &Groups, scratch: &Scratch) -> io::Result<Guardian> {
        let (watched, lifeline) = io::pipe()?;
        let id = sys::with_signals_blocked(|| {
            // SAFETY: the child takes no lock, allocates nothing and never returns.
            let id = sys::check(unsafe { libc::fork() })?;
            io::Result::Ok(Pid::from_raw(id).unwrap_or_else(|| guard(&watched, groups, scratch)))
        })?;
        let guardian = Guardian { id, _lifeline: lifeline };
        // In a group of its own, it survives the killing of Slalom's.
        setpgid(Some(id), Some(id))?;
        Ok(guardian)
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        let _ = kill_process(self.id, Signal::KILL);
        let _ = retry_on_intr(|| waitpid(Some(self.id), WaitOptions::empty()));
    }
}

fn guard(watched: &PipeReader, groups: &Groups, scratch: &Scratch) -> ! {
    // Another name, so that killing Slalom by name spares it.
    let _ = rustix::thread::set_name(c"sandbox-guard");
    // SAFETY: this new process uses no inherited descriptor but `watched`, which becomes its 0.
    let watched = unsafe {
        libc::dup2(watched.as_raw_fd(), 0);
        sys::close_from(1);
        BorrowedFd::borrow_raw(0)
    };
    let _ = retry_on_intr(|| rustix::io::read(watched, &mut [0u8]));
    for group in groups.live() {
        let _ = kill_process_group(group, Signal::KILL);
    }
    // A dying target may still finish the call that makes a file.
    for _ in 0..100 {
        if scratch.remove().is_ok() {
            break;
        }
        thread::sleep(Duration::from_millis(10));
    }
    // SAFETY: it ends the process without running any of Slalom's exit handlers.
    unsafe { libc::_exit(0) }
}
