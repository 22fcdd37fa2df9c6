//! The memory that is shared with a target, and the futexes in it.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;
use std::{io, ptr, slice};

use crate::protocol::{self, EVENT_SIZE, HITS, LOG, ORDERS, Order, Report, SIZE};
use crate::view::View;

/// A sparse file in memory, mapped whole. The target may change it at any moment, so it is only
/// read through atomics.
pub struct Shared {
    file: File,
    base: *mut u8,
    /// The events that fit in the log, with those past its limit.
    log_events: usize,
    /// The words that hold a byte for each segment of code.
    hit_words: usize,
}

// SAFETY: the mapping belongs to this value, and is not tied to a thread.
unsafe impl Send for Shared {}

impl Shared {
    /// Makes the memory for a program with this many sites and segments.
    pub fn new(sites: usize, segments: usize) -> io::Result<Self> {
        let log_events = protocol::LOG_SIZE / EVENT_SIZE + protocol::unchecked_events(sites);
        if LOG + log_events * EVENT_SIZE > HITS || HITS + segments > ORDERS {
            return Err(io::Error::other("the program is too large for the event log"));
        }
        let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
        // SAFETY: the name is a C string, and the descriptor is new.
        let file = unsafe {
            match libc::memfd_create(c"slalom".as_ptr(), flags) {
                -1 => return Err(io::Error::last_os_error()),
                descriptor => File::from_raw_fd(descriptor),
            }
        };
        file.set_len(SIZE as u64)?;
        // A target that could shrink the file could kill Slalom with SIGBUS.
        let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_SEAL;
        // SAFETY: the call takes no pointers.
        if unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, seals) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel picks an unused address.
        let base = unsafe {
            libc::mmap(ptr::null_mut(), SIZE, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
        };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { file, base: base.cast(), log_events, hit_words: segments.div_ceil(8) })
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }

    /// The bytes of the log that lie past its limit.
    pub fn log_slack(&self) -> usize {
        self.log_events * EVENT_SIZE - protocol::LOG_SIZE
    }

    /// The part that the target writes.
    pub fn view(&self) -> View<'_> {
        // SAFETY: the ranges are aligned, disjoint and inside the mapping, as `new` checked, and
        // all bit patterns are valid for atomics.
        unsafe {
            View {
                header: slice::from_raw_parts(self.base.cast(), LOG / 4),
                log: slice::from_raw_parts(
                    self.base.add(LOG).cast::<[AtomicU64; 3]>(),
                    self.log_events,
                ),
                hits: slice::from_raw_parts(self.base.add(HITS).cast(), self.hit_words),
            }
        }
    }

    pub fn report(&self, word: Report) -> u32 {
        self.view().header[word as usize].load(Acquire)
    }

    pub fn set_report(&self, word: Report, value: u32) {
        self.view().header[word as usize].store(value, Relaxed);
    }

    pub fn set_order(&self, word: Order, value: u32) {
        self.order(word as usize).store(value, Release);
    }

    pub fn set_wide_order(&self, word: Order, value: u64) {
        self.set_order(word, value as u32);
        self.order(word as usize + 1).store((value >> 32) as u32, Release);
    }

    fn order(&self, index: usize) -> &AtomicU32 {
        // SAFETY: every index comes from an `Order`, so the word is aligned and in the mapping.
        unsafe { &*self.base.add(ORDERS).cast::<AtomicU32>().add(index) }
    }

    /// Copies requests, domains, inputs or the user's folder into the file.
    #[inline]
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        assert!((protocol::REQUESTS..=SIZE).contains(&offset) && bytes.len() <= SIZE - offset);
        // SAFETY: the range is inside the mapping, where no reference points.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.base.add(offset), bytes.len()) };
    }

    /// Starts the target's turn with this number.
    pub fn give_turn(&self, turn: u32) {
        self.set_order(Order::Turn, turn);
        let word = self.order(Order::Turn as usize).as_ptr();
        // SAFETY: the word is valid.
        unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAKE, i32::MAX) };
    }

    /// Waits for the target to end that turn, but may return early. Says whether it has ended.
    pub fn wait_for_turn(&self, turn: u32, timeout: Duration) -> bool {
        let seen = self.report(Report::Turn);
        if seen == turn {
            return true;
        }
        let word = self.view().header[Report::Turn as usize].as_ptr();
        let timeout = libc::timespec {
            tv_sec: timeout.as_secs() as _,
            tv_nsec: timeout.subsec_nanos().into(),
        };
        // SAFETY: the word and the timeout are valid.
        unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAIT, seen, &timeout) };
        self.report(Report::Turn) == turn
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing borrows from it any more.
        unsafe { libc::munmap(self.base.cast(), SIZE) };
    }
}
