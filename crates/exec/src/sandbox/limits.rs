//! The caps on what a target may use.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::system::sysinfo;

/// Processes and threads that may be alive in one jail.
pub const TASKS: usize = 256;
/// Address space beyond the memory limit: for code, stacks, and the runtime's mappings.
const HEADROOM: u64 = 1 << 30;
const STACK: u64 = 8 << 20;
const FILE_SIZE: u64 = 1 << 30;
const OPEN_FILES: u64 = 256;
/// Too small for a core file. Unlike 0, it also stops dumps that are piped to a crash reporter.
const CORE_SIZE: u64 = 1;

/// Resource limits, ready to apply.
#[derive(Clone, Copy)]
pub struct Limits([(Resource, u64); 6]);

impl Limits {
    /// No cap is above Slalom's own. If nothing is `supervised`, `RLIMIT_NPROC` caps the tasks.
    pub fn new(memory: u64, supervised: bool) -> Limits {
        // That limit counts all of the user's tasks, which are no more than the machine's.
        let tasks = if supervised { u64::MAX } else { u64::from(sysinfo().procs) + TASKS as u64 };
        let caps = [
            (Resource::As, memory.saturating_add(HEADROOM)),
            (Resource::Stack, STACK),
            (Resource::Fsize, FILE_SIZE),
            (Resource::Nofile, OPEN_FILES),
            (Resource::Core, CORE_SIZE),
            (Resource::Nproc, tasks),
        ];
        let own = |resource| getrlimit(resource).maximum.unwrap_or(u64::MAX);
        Limits(caps.map(|(resource, cap)| (resource, cap.min(own(resource)))))
    }

    /// Caps the calling process for good. Safe to use after a fork.
    pub fn apply(&self) -> io::Result<()> {
        for (resource, cap) in self.0 {
            setrlimit(resource, Rlimit { current: Some(cap), maximum: Some(cap) })?;
        }
        Ok(())
    }
}
