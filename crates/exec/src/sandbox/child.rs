//! From `clone` to `execve`.
//!
//! The child borrows Slalom's memory, as after `vfork`, so its cost does not grow with Slalom's
//! size. It only makes system calls: everything that it needs is prepared beforehand.

use std::convert::Infallible;
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{io, path, ptr};

use rustix::process::{Signal, getpid, set_parent_process_death_signal};

use super::groups::Groups;
use super::limits::Limits;
use super::sys::{self, check};

/// The same on every machine and in every run, so that neither results nor addresses depend on it.
const ENVIRONMENT: [(&str, &str); 2] = [("PATH", "/usr/local/bin:/usr/bin:/bin"), ("LC_ALL", "C")];

/// What to start.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The executable.
    pub binary: &'a Path,
    /// The arguments after the program's name.
    pub args: &'a [&'a OsStr],
    /// Names and values that are added to the fixed environment.
    pub env: &'a [(&'a OsStr, &'a OsStr)],
    /// Becomes descriptor 3.
    pub descriptor: BorrowedFd<'a>,
    /// Lets stdout and stderr through.
    pub show_output: bool,
}

/// The arguments of `execve`.
pub struct Command {
    binary: CString,
    args: Vec<CString>,
    env: Vec<CString>,
}

impl Command {
    pub fn new(launch: &Launch<'_>) -> io::Result<Command> {
        let binary = CString::new(path::absolute(launch.binary)?.as_os_str().as_bytes())?;
        let name = launch.binary.file_name().unwrap_or_default();
        let args = [name].into_iter().chain(launch.args.iter().copied());
        let env = ENVIRONMENT
            .into_iter()
            .map(|(name, value)| (OsStr::new(name), OsStr::new(value)))
            .filter(|(name, _)| launch.env.iter().all(|(given, _)| given != name))
            .chain(launch.env.iter().copied())
            .map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat());
        Ok(Command {
            binary,
            args: args.map(|arg| CString::new(arg.as_bytes())).collect::<Result<_, _>>()?,
            env: env.map(CString::new).collect::<Result<_, _>>()?,
        })
    }
}

/// Everything about one start. The descriptors stay open until [`start`] returns.
pub struct Plan {
    pub command: Command,
    /// What become descriptors 0 to 3. The first three are above 2, or already in place.
    pub descriptors: [RawFd; 4],
    pub folder: CString,
    pub ruleset: Option<RawFd>,
    pub limits: Limits,
    pub groups: Arc<Groups>,
    /// Where in `groups` the child lists itself, even if it then fails.
    pub slot: usize,
}

struct Shared<'a> {
    plan: &'a Plan,
    args: Vec<*const c_char>,
    env: Vec<*const c_char>,
    key: u64,
    errno: AtomicI32,
}

/// Starts the target, and returns once it runs. The calling thread has all signals blocked.
/// `key` is the policy's.
pub fn start(plan: &Plan, key: u64) -> io::Result<()> {
    let pointers =
        |list: &[CString]| list.iter().map(|s| s.as_ptr()).chain([ptr::null()]).collect();
    let (args, env) = (pointers(&plan.command.args), pointers(&plan.command.env));
    let shared = Shared { plan, args, env, key, errno: AtomicI32::new(0) };
    let mut stack = MaybeUninit::<[u128; 4096]>::uninit();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: this thread sleeps until the child has left this memory, so the stack and `shared`
    // outlive their use. With these flags the kernel ignores the argument that holds the key.
    check(unsafe {
        let top = stack.as_mut_ptr().add(1).cast();
        libc::clone(enter, top, flags, ptr::from_ref(&shared).cast_mut().cast(), key)
    })?;
    match shared.errno.load(SeqCst) {
        0 => Ok(()),
        errno => Err(io::Error::from_raw_os_error(errno)),
    }
}

extern "C" fn enter(shared: *mut c_void) -> c_int {
    // SAFETY: `start` passes its `Shared`, and waits.
    let shared = unsafe { &*shared.cast::<Shared<'_>>() };
    let Err(error) = become_target(shared);
    shared.errno.store(error.raw_os_error().unwrap_or(libc::EINVAL), SeqCst);
    127
}

fn become_target(shared: &Shared<'_>) -> io::Result<Infallible> {
    let plan = shared.plan;
    // SAFETY: the descriptors and signal actions are this process's own copies, and each pointer
    // is to a C string or to a list of them that ends with null.
    unsafe {
        // Listed before the guardian's pipe is closed below, so the guardian cannot miss it.
        plan.groups.set(plan.slot, getpid());
        check(libc::syscall(libc::SYS_setpgid, 0, 0, shared.key))?;
        set_parent_process_death_signal(Some(Signal::KILL))?;
        check(libc::chdir(plan.folder.as_ptr()))?;
        if let Some(ruleset) = plan.ruleset {
            check(libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0))?;
        }

        let [stdin, stdout, stderr, extra] = plan.descriptors;
        let extra = check(libc::fcntl(extra, libc::F_DUPFD, 4))?;
        for (to, from) in (0..).zip([stdin, stdout, stderr, extra]) {
            check(libc::dup2(from, to))?;
        }
        sys::close_from(4);
        plan.limits.apply()?;

        for signal in 1..=libc::SIGRTMAX() {
            // A write past the cap on file size is to fail, not to kill.
            libc::signal(
                signal,
                if signal == libc::SIGXFSZ { libc::SIG_IGN } else { libc::SIG_DFL },
            );
        }
        let mut none = MaybeUninit::uninit();
        libc::sigemptyset(none.as_mut_ptr());
        check(libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut()))?;

        libc::execve(plan.command.binary.as_ptr(), shared.args.as_ptr(), shared.env.as_ptr());
    }
    Err(io::Error::last_os_error())
}
