//! The caps on what a target may use.

use std::{io, mem};

use libc::{__rlimit_resource_t as Resource, rlimit};

use super::sys;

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
    pub fn new(memory: u64, supervised: bool) -> io::Result<Limits> {
        let tasks = if supervised { u64::MAX } else { tasks_on_the_machine()? + TASKS as u64 };
        let mut caps = [
            (libc::RLIMIT_AS, memory.saturating_add(HEADROOM)),
            (libc::RLIMIT_STACK, STACK),
            (libc::RLIMIT_FSIZE, FILE_SIZE),
            (libc::RLIMIT_NOFILE, OPEN_FILES),
            (libc::RLIMIT_CORE, CORE_SIZE),
            (libc::RLIMIT_NPROC, tasks),
        ];
        for (resource, cap) in &mut caps {
            let mut own = rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: `own` is valid for writing.
            sys::check(unsafe { libc::getrlimit(*resource, &mut own) })?;
            *cap = own.rlim_max.min(*cap);
        }
        Ok(Limits(caps))
    }

    /// Caps the calling process for good. Safe to use after a fork.
    pub fn apply(&self) -> io::Result<()> {
        for (resource, cap) in self.0 {
            let limit = rlimit { rlim_cur: cap, rlim_max: cap };
            // SAFETY: `limit` is valid for reading.
            sys::check(unsafe { libc::setrlimit(resource, &limit) })?;
        }
        Ok(())
    }
}

/// `RLIMIT_NPROC` counts all of the user's tasks, of which there are at most this many.
fn tasks_on_the_machine() -> io::Result<u64> {
    // SAFETY: the structure is plain numbers.
    let mut info: libc::sysinfo = unsafe { mem::zeroed() };
    // SAFETY: `info` is valid for writing.
    sys::check(unsafe { libc::sysinfo(&mut info) })?;
    Ok(info.procs.into())
}
