//! The solver's process: text in and text out, never past a deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};

use crate::smt::Program;
use crate::smt::fault::Fault;
use crate::smt::reply::{Reader, Reply};

/// The solver's address space.
const MEMORY_BYTES: u64 = 3 << 30;
/// How often a wait looks at the stop flag, in nanoseconds.
const POLL: u128 = 20_000_000;

/// A running solver. Dropping it kills its process group.
pub struct Process {
    child: Child,
    /// Its standard input and output.
    socket: UnixStream,
    reader: Reader,
    stop: Arc<AtomicBool>,
}

impl Process {
    /// Starts the program on the calling thread's cores.
    pub fn start(program: &Program, stop: &Arc<AtomicBool>) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        let mut command = Command::new(program.path());
        command.args(program.arguments()).process_group(0).stderr(Stdio::null());
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        // SAFETY: the closure makes only system calls, on values of its own.
        unsafe {
            command.pre_exec(|| {
                let limit = |bytes| Rlimit { current: Some(bytes), maximum: Some(bytes) };
                let _ = process::setrlimit(Resource::As, limit(MEMORY_BYTES));
                let _ = process::setrlimit(Resource::Core, limit(0));
                let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
                Ok(())
            });
        }
        Ok(Self { child: command.spawn()?, socket, reader: Reader::default(), stop: stop.clone() })
    }

    /// Sends commands of which only the last has a reply, and waits for that.
    pub fn exchange(&mut self, commands: &str, deadline: Instant) -> Result<Reply, Fault> {
        let mut unsent = commands.as_bytes();
        let mut buffer = [0; 1 << 14];
        loop {
            if let Some(reply) = self.reader.next()? {
                match reply.first().map(String::as_str) {
                    // What a solver says to an option that it lacks, and to any command if it is chatty.
                    Some("unsupported" | "success") => continue,
                    _ if unsent.is_empty() => return Ok(reply),
                    _ => return Err(Fault::Nonsense),
                }
            }
            self.wait(!unsent.is_empty(), deadline)?;
            if !unsent.is_empty() {
                unsent = &unsent[moved(self.socket.write(unsent))?..];
            }
            let length = moved(self.socket.read(&mut buffer))?;
            self.reader.feed(&buffer[..length]);
        }
    }

    fn wait(&self, to_write: bool, deadline: Instant) -> Result<(), Fault> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(Fault::Interrupted);
        }
        let left = deadline.checked_duration_since(Instant::now()).ok_or(Fault::Late)?;
        let events = if to_write { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
        let time = Timespec { tv_sec: 0, tv_nsec: left.as_nanos().min(POLL) as _ };
        let _ = poll(&mut [PollFd::new(&self.socket, events)], Some(&time));
        Ok(())
    }
}

/// The bytes that a read or a write has moved, which are none if it would have blocked.
fn moved(result: io::Result<usize>) -> Result<usize, Fault> {
    match result {
        Ok(length @ 1..) => Ok(length),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(0)
        }
        _ => Err(Fault::Died),
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.child);
        let _ = process::kill_process_group(group, Signal::KILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
        // A wrapper script's children come to this process, which reaps orphans.
        while process::waitpgid(group, WaitOptions::empty()).is_ok() {}
    }
}
