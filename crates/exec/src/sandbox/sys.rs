//! Small wrappers of system calls. All but [`spawn_thread`] are safe to use after a fork.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::ptr;
use std::thread::{self, JoinHandle};

use rustix::thread::{CapabilitySet, CapabilitySets};

/// Turns the C convention of -1 and `errno` into a `Result`.
pub fn check<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Closes every descriptor from `first` on.
///
/// # Safety
/// Only for a new process, which will never use or drop those descriptors.
pub unsafe fn close_from(first: RawFd) {
    // SAFETY: the caller's promise; the calls take no pointers.
    unsafe {
        if libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) != 0 {
            let end = libc::sysconf(libc::_SC_OPEN_MAX).clamp(1 << 10, 1 << 16) as RawFd;
            for descriptor in first..end {
                libc::close(descriptor);
            }
        }
    }
}

/// Runs `work` with all signals blocked, so that a thread or process made there begins that way.
pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `all` is filled before it is read, and `before` has room for a set.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
    }
    let result = work();
    // SAFETY: `before` was filled above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    result
}

/// Starts a thread that never runs a signal handler.
pub fn spawn_thread(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    with_signals_blocked(|| thread::Builder::new().name(name.to_owned()).spawn(work))
}

/// Takes all capabilities from the calling thread.
pub fn drop_capabilities() -> io::Result<()> {
    // If root keeps its bounding set, `execve` turns address randomisation back on. Other users
    // may not drop it, and need not.
    for capability in (0..64).map(|bit| CapabilitySet::from_bits_retain(1 << bit)) {
        let _ = rustix::thread::remove_capability_from_bounding_set(capability);
    }
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    Ok(rustix::thread::set_capabilities(None, sets)?)
}
