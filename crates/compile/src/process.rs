//! Child processes that can be interrupted: clang, the linker, and copies of this process.

use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::Error;

/// The compiler, and the Debian package that has it.
pub const CLANG: &str = "clang-19";

/// How often a wait looks at the stop flag, in milliseconds.
const POLL: i32 = 20;
/// How much of a child's messages is kept.
const MESSAGE_BYTES: usize = 1 << 20;

/// A running child. Dropping it kills it.
pub struct Job {
    /// Absent once it has been waited for.
    id: Option<libc::pid_t>,
    errors: PipeReader,
}

/// How a child ended.
pub struct Finished {
    pub status: ExitStatus,
    /// What it wrote to its standard error.
    pub message: String,
}

impl Job {
    /// Starts clang.
    pub fn spawn(command: Command) -> Result<Self, Error> {
        Self::spawn_into(command, Stdio::null())
    }

    /// Starts clang with this standard output.
    pub fn spawn_into(mut command: Command, output: Stdio) -> Result<Self, Error> {
        let (errors, writer) = io::pipe()?;
        // In a group of its own, it is spared the terminal's Ctrl-C, which would look like an error.
        command.stdin(Stdio::null()).stdout(output).stderr(writer).process_group(0);
        match command.env("LC_ALL", "C").spawn() {
            Ok(child) => Ok(Self { id: Some(child.id() as libc::pid_t), errors }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Error::Missing(format!(
                "{CLANG} was not found; install it with `apt install {CLANG}`"
            ))),
            Err(error) => Err(error.into()),
        }
    }

    /// Does `work` in a copy of this process, which ends with status 1 and the message on an error.
    ///
    /// The copy has only the calling thread, so `work` must need no lock that another may hold.
    pub fn fork(work: impl FnOnce() -> Result<(), Error>) -> Result<Self, Error> {
        let (errors, writer) = io::pipe()?;
        // SAFETY: the child keeps to `work` and the allocator, which glibc makes safe after a fork,
        // and it leaves through `_exit`.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error().into()),
            0 => {
                // SAFETY: plain system calls. The child never returns to the descriptors' owners.
                unsafe {
                    libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                    libc::setpgid(0, 0);
                    libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                    libc::dup2(writer.as_raw_fd(), 2);
                    libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
                }
                let (status, message) = match catch_unwind(AssertUnwindSafe(work)) {
                    Ok(Ok(())) => (0, String::new()),
                    Ok(Err(Error::Compile(message))) => (1, message),
                    Ok(Err(error)) => (2, error.to_string()),
                    Err(_) => (2, String::new()),
                };
                // SAFETY: the pointer and the length are those of a live string.
                unsafe {
                    libc::write(2, message.as_ptr().cast(), message.len());
                    libc::_exit(status)
                }
            }
            id => Ok(Self { id: Some(id), errors }),
        }
    }

    /// Waits for the end. The child is killed when `stop` is raised, or when `deadline` passes.
    pub fn wait(mut self, stop: &AtomicBool, deadline: Option<Instant>) -> Result<Finished, Error> {
        let mut message = Vec::new();
        loop {
            if stop.load(Ordering::Relaxed) {
                return Err(Error::Interrupted);
            }
            let mut ready =
                libc::pollfd { fd: self.errors.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: the list is one live entry.
            if unsafe { libc::poll(&mut ready, 1, POLL) } > 0 {
                let mut buffer = [0; 4096];
                match self.errors.read(&mut buffer)? {
                    0 => break,
                    bytes if message.len() < MESSAGE_BYTES => message.extend(&buffer[..bytes]),
                    _ => {}
                }
            } else if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                self.kill();
            }
        }
        let message = String::from_utf8_lossy(&message).trim_end().to_owned();
        Ok(Finished { status: self.reap()?, message })
    }

    fn kill(&self) {
        if let Some(id) = self.id {
            // SAFETY: the child has not been waited for, so the id is still its own.
            unsafe {
                libc::kill(-id, libc::SIGKILL);
                libc::kill(id, libc::SIGKILL);
            }
        }
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        let mut status = 0;
        if let Some(id) = self.id.take() {
            // SAFETY: the pointer is to a live integer.
            while unsafe { libc::waitpid(id, &mut status, 0) } < 0 {
                let error = io::Error::last_os_error();
                if error.kind() != io::ErrorKind::Interrupted {
                    return Err(error);
                }
            }
        }
        Ok(ExitStatus::from_raw(status))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.kill();
        let _ = self.reap();
    }
}

impl Finished {
    /// Turns a tool's failure into the error that says whose fault it is.
    pub fn check(self, tool: &str) -> Result<(), Error> {
        if self.status.success() {
            Ok(())
        } else if self.message.contains("No space left on device") {
            Err(Error::Fault(format!("the disk is full: {}", self.message)))
        } else if self.message.is_empty() {
            Err(Error::Fault(format!("{tool} ended with {}", self.status)))
        } else {
            Err(Error::Compile(self.message))
        }
    }
}
