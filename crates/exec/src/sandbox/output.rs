//! Shows a target's output without handing it Slalom's own stdout and stderr, through which it
//! could truncate a log or read a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::thread::JoinHandle;

use super::sys;

/// A thread that copies from a pipe until all of its writers are gone.
pub type Relay = JoinHandle<()>;

/// What one target gets as stdout and stderr.
pub struct Output([(OwnedFd, Option<Relay>); 2]);

impl Output {
    pub fn open(confined: bool) -> io::Result<Output> {
        let open = |stream: BorrowedFd<'_>| {
            if confined { stand_in(stream) } else { Ok((stream.try_clone_to_owned()?, None)) }
        };
        Ok(Output([open(io::stdout().as_fd())?, open(io::stderr().as_fd())?]))
    }

    pub fn descriptors(&self) -> [RawFd; 2] {
        self.0.each_ref().map(|(descriptor, _)| descriptor.as_raw_fd())
    }

    /// Closes Slalom's copies of the descriptors, so that the relays end with the target.
    pub fn into_relays(self) -> Vec<Relay> {
        self.0.into_iter().filter_map(|(_, relay)| relay).collect()
    }
}

fn stand_in(stream: BorrowedFd<'_>) -> io::Result<(OwnedFd, Option<Relay>)> {
    // A terminal stays a terminal, so that the target's libc writes each line at once.
    if stream.is_terminal() {
        let path = format!("/proc/self/fd/{}", stream.as_raw_fd());
        if let Ok(terminal) = File::options().write(true).custom_flags(libc::O_NOCTTY).open(path) {
            return Ok((terminal.into(), None));
        }
    }
    let mut sink = File::from(stream.try_clone_to_owned()?);
    let (mut source, inlet) = io::pipe()?;
    let relay = sys::spawn_thread("output", move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = source.read(&mut buffer) {
            // If nobody reads the output any more, the target still runs to its end.
            let _ = sink.write_all(&buffer[..length]);
        }
    })?;
    Ok((inlet.into(), Some(relay)))
}
