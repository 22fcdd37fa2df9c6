//! Child processes that end with their parent, and are started again when they die.

use std::os::unix::process::{CommandExt, parent_id};
use std::process::{self, Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

/// A job is given up when this many of its processes in a row have each died within [`BRIEF`].
const ATTEMPTS: u32 = 8;
const BRIEF: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(5);

/// Runs `attempt` until it gives a result. It is given up, with its last error, if it keeps
/// failing at once.
pub fn supervise<T>(mut attempt: impl FnMut() -> Result<T, String>) -> Result<T, String> {
    let mut failures = 0;
    loop {
        let start = Instant::now();
        let error = match attempt() {
            Ok(result) => return Ok(result),
            Err(error) => error,
        };
        failures = if start.elapsed() < BRIEF { failures + 1 } else { 0 };
        if failures == ATTEMPTS {
            return Err(error);
        }
    }
}

/// Makes a command's process get SIGTERM if the thread that starts it dies. SIGKILL would leave
/// that process's own children behind.
pub fn end_with_parent(command: &mut Command) -> &mut Command {
    let parent = process::id();
    // SAFETY: the closure only makes system calls, and neither allocates nor takes a lock.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGTERM, libc::SIG_DFL);
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
            if parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
        })
    }
}

/// The kernel's letter for a process's state, such as `S` while it sleeps.
pub fn state(id: u32) -> Option<char> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    status.split_once("\nState:\t")?.1.chars().next()
}

/// A child that ends with the thread that started it.
pub struct Supervised(Child);

impl Supervised {
    /// How long a worker needs to end, once it has been asked to.
    pub const GRACE: Duration = Duration::from_millis(500);

    /// Starts it. The command is dropped, and with it this side's copy of the child's input.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        end_with_parent(&mut command);
        command.spawn().map(Self)
    }

    /// Whether a signal has stopped it.
    pub fn is_suspended(&self) -> bool {
        state(self.0.id()) == Some('T')
    }

    /// Waits for its end. Once `is_over`, it is asked to end, and killed after `grace`.
    pub fn wait(mut self, grace: Duration, is_over: impl Fn() -> bool) -> io::Result<ExitStatus> {
        let mut asked: Option<Instant> = None;
        loop {
            if let Some(status) = self.0.try_wait()? {
                return Ok(status);
            }
            if asked.is_some_and(|asked| asked.elapsed() > grace || self.is_suspended()) {
                self.0.kill()?;
            } else if asked.is_none() && is_over() {
                asked = Some(Instant::now());
                // SAFETY: the child has not been reaped, so the id is still its own.
                unsafe { libc::kill(self.0.id() as libc::pid_t, libc::SIGTERM) };
            }
            thread::sleep(POLL);
        }
    }
}
