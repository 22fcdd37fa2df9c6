//! The table of a jail's live process groups, in memory that the guardian shares.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{io, ptr};

use libc::pid_t;
use rustix::process::Pid;

type Slots = [AtomicI32; 256];

const FREE: pid_t = 0;
const RESERVED: pid_t = -1;

/// The table. A group is listed from before its target runs until just before its leader is
/// reaped, so a listed number never belongs to a stranger.
pub struct Groups(*const Slots);

// SAFETY: the mapping holds only atomics, and lives as long as the value.
unsafe impl Send for Groups {}
// SAFETY: as above.
unsafe impl Sync for Groups {}

impl Groups {
    pub fn new() -> io::Result<Groups> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping overlaps nothing.
        match unsafe { libc::mmap(ptr::null_mut(), size_of::<Slots>(), access, kind, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            memory => Ok(Groups(memory.cast())),
        }
    }

    /// Takes a free slot.
    pub fn reserve(&self) -> io::Result<usize> {
        let take = |slot: &AtomicI32| slot.compare_exchange(FREE, RESERVED, SeqCst, SeqCst).is_ok();
        self.slots().iter().position(take).ok_or_else(|| io::Error::other("too many live targets"))
    }

    pub fn set(&self, slot: usize, group: Pid) {
        self.slots()[slot].store(group.as_raw_pid(), SeqCst);
    }

    /// The group in a slot, if one was started.
    pub fn get(&self, slot: usize) -> Option<Pid> {
        Pid::from_raw(self.slots()[slot].load(SeqCst).max(FREE))
    }

    pub fn release(&self, slot: usize) {
        self.slots()[slot].store(FREE, SeqCst);
    }

    pub fn live(&self) -> impl Iterator<Item = Pid> {
        (0..self.slots().len()).filter_map(|slot| self.get(slot))
    }

    fn slots(&self) -> &Slots {
        // SAFETY: the mapping is live, aligned and began as zeroes.
        unsafe { &*self.0 }
    }
}

impl Drop for Groups {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the mapping any more.
        unsafe { libc::munmap(self.0.cast_mut().cast(), size_of::<Slots>()) };
    }
}
