//! Keeps a job's process running.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

/// A job is given up when this many of its processes in a row have each died within [`BRIEF`].
const ATTEMPTS: u32 = 8;
const BRIEF: Duration = Duration::from_secs(2);
/// How long a process gets to end, once it has been asked to.
const GRACE: Duration = Duration::from_millis(500);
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

/// A child that ends with the thread that started it.
pub struct Supervised(Child);

impl Supervised {
    /// Starts it. The command is dropped, and with it this side's copy of the child's input.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        // SAFETY: the call is safe after a fork, and takes no pointers.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
                Ok(())
            });
        }
        command.spawn().map(Self)
    }

    /// Whether a signal has stopped it.
    pub(crate) fn is_suspended(&self) -> bool {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()));
        status.is_ok_and(|status| status.contains("\nState:\tT"))
    }

    /// Waits for its end. Once `is_over`, it is asked to end, and killed if it does not.
    pub fn wait(mut self, is_over: impl Fn() -> bool) -> io::Result<ExitStatus> {
        let mut asked: Option<Instant> = None;
        loop {
            if let Some(status) = self.0.try_wait()? {
                return Ok(status);
            }
            if asked.is_some_and(|asked| asked.elapsed() > GRACE || self.is_suspended()) {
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
