//! A process that outlives Slalom just long enough to kill its targets and remove their folder.

use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::time::Duration;
use std::{ptr, thread};

use super::groups::Groups;
use super::scratch::Scratch;
use super::sys;

/// The guardian acts when the pipe that this holds is closed by Slalom's death.
pub struct Guardian {
    id: libc::pid_t,
    _lifeline: PipeWriter,
}

impl Guardian {
    pub fn start(groups: &Groups, scratch: &Scratch) -> io::Result<Guardian> {
        let (watched, lifeline) = io::pipe()?;
        let id = sys::with_signals_blocked(|| {
            // SAFETY: the child takes no lock, allocates nothing and never returns.
            match unsafe { libc::fork() } {
                0 => guard(watched.as_raw_fd(), groups, scratch),
                result => sys::check(result),
            }
        })?;
        let guardian = Guardian { id, _lifeline: lifeline };
        // In a group of its own, it survives the killing of Slalom's.
        // SAFETY: the call takes no pointers.
        sys::check(unsafe { libc::setpgid(id, id) })?;
        Ok(guardian)
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        // SAFETY: the guardian is a child that has not been reaped, so the id is still its own.
        unsafe { libc::kill(self.id, libc::SIGKILL) };
        // SAFETY: the status may be null.
        let _ = sys::retry(|| sys::check(unsafe { libc::waitpid(self.id, ptr::null_mut(), 0) }));
    }
}

fn guard(watched: RawFd, groups: &Groups, scratch: &Scratch) -> ! {
    // SAFETY: this new process uses no inherited descriptor but `watched`, and the pointers are to
    // a C string and to one byte.
    unsafe {
        // Another name, so that killing Slalom by name spares it.
        libc::prctl(libc::PR_SET_NAME, c"sandbox-guard".as_ptr());
        libc::dup2(watched, 0);
        sys::close_from(1);
        let _ = sys::retry(|| sys::check(libc::read(0, [0u8].as_mut_ptr().cast(), 1)));
        for group in groups.live() {
            libc::killpg(group, libc::SIGKILL);
        }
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
