//! The thread that judges what a filter cannot: whether there is room for another process, whether
//! a file that is to get new attributes is the target's own, and, where Landlock does not, whether
//! a signal stays in its group.
//!
//! A call goes on only by arguments in registers, which a target cannot change while it waits.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::{fs, mem};

use libc::{pid_t, seccomp_notif, seccomp_notif_resp};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, waitpid};
use syscalls::{x86, x86_64};

use super::groups::Groups;
use super::process::ANY_KIND;
use super::{attributes, bpf, limits, policy, sys};

/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS`, and its flag to wake the supervisor on the caller's core.
const SET_FLAGS: libc::Ioctl = 0x4008_2104;
const WAKE_ON_SAME_CORE: u64 = 1;

/// The handle of the thread, which ends on drop.
pub struct Supervisor {
    stop: PipeWriter,
    thread: Option<JoinHandle<()>>,
}

impl Supervisor {
    pub fn start(
        listener: OwnedFd,
        groups: Arc<Groups>,
        scratch: PathBuf,
    ) -> io::Result<Supervisor> {
        // It only saves time, so kernels that lack it are fine.
        // SAFETY: this request takes a number.
        unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS, WAKE_ON_SAME_CORE) };
        let (stopped, stop) = io::pipe()?;
        let mut checker = Checker { groups, scratch, room: 0, has_no_privileges: false };
        let thread = sys::spawn_thread("supervisor", move || {
            checker.has_no_privileges = sys::drop_capabilities().is_ok();
            while wait_for_call(&listener, &stopped) {
                answer(&listener, &mut checker);
            }
            // Kept open, so that asking the thread to stop cannot raise SIGPIPE.
            let _ = io::Read::read(&mut &stopped, &mut [0]);
        })?;
        Ok(Supervisor { stop, thread: Some(thread) })
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        if let (Ok(()), Some(thread)) = (self.stop.write_all(&[0]), self.thread.take()) {
            let _ = thread.join();
        }
    }
}

/// False when there will be no more calls.
fn wait_for_call(listener: &OwnedFd, stopped: &PipeReader) -> bool {
    let mut watched = [PollFd::new(listener, PollFlags::IN), PollFd::new(stopped, PollFlags::IN)];
    retry_on_intr(|| poll(&mut watched, None)).is_ok()
        && !watched[0].revents().contains(PollFlags::HUP)
        && watched[1].revents().is_empty()
}

/// Either request fails if the caller has died meanwhile, and then there is nothing to do.
fn answer(listener: &OwnedFd, checker: &mut Checker) {
    // SAFETY: the structure is plain numbers, and the kernel wants it zeroed.
    let mut call: seccomp_notif = unsafe { mem::zeroed() };
    // SAFETY: the request fills this structure.
    if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) } != 0
    {
        return;
    }
    let (error, flags) = match checker.decide(&call) {
        Ok(Answer::Continue) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Ok(Answer::Done) => (0, 0),
        Err(errno) => (-errno, 0),
    };
    let response = seccomp_notif_resp { id: call.id, val: 0, error, flags };
    // SAFETY: the request reads this structure.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
}

enum Answer {
    /// The kernel makes the call.
    Continue,
    /// The supervisor has made it.
    Done,
}

struct Checker {
    groups: Arc<Groups>,
    scratch: PathBuf,
    /// Whether this thread has only a target's rights, and so may act for one.
    has_no_privileges: bool,
    /// How many tasks may start before the live ones have to be counted again.
    room: usize,
}

impl Checker {
    /// An error is the call's `errno`.
    fn decide(&mut self, call: &seccomp_notif) -> Result<Answer, i32> {
        let number = call.data.nr as usize;
        let name = match call.data.arch {
            bpf::I386 => x86::Sysno::new(number).map(|call| call.name()),
            _ => x86_64::Sysno::new(number).map(|call| call.name()),
        };
        match name {
            Some("clone" | "fork" | "vfork") => self.admit_task().map(|()| Answer::Continue),
            Some(name) if policy::SIGNALS.split(' ').any(|signal| signal == name) => {
                admit_signal(call.pid as pid_t, call.data.args[0] as pid_t)
                    .map(|()| Answer::Continue)
            }
            Some(name) if self.has_no_privileges => attributes::change(name, call, &self.scratch)
                .map(|()| Answer::Done)
                .map_err(|error| error.raw_os_error().unwrap_or(libc::EPERM)),
            _ => Err(libc::EPERM),
        }
    }

    fn admit_task(&mut self) -> Result<(), i32> {
        if self.room == 0 {
            let groups: Vec<pid_t> = self.groups.live().map(Pid::as_raw_pid).collect();
            self.room = count_tasks(&groups).map_or(0, |live| limits::TASKS.saturating_sub(live));
        }
        self.room = self.room.checked_sub(1).ok_or(libc::EAGAIN)?;
        Ok(())
    }
}

/// `receiver` is as for `kill`. The other calls themselves refuse one that is not positive.
fn admit_signal(sender: pid_t, receiver: pid_t) -> Result<(), i32> {
    let own = group_of(sender).ok_or(libc::EPERM)?;
    let group = match receiver {
        0 => own,
        -1 => return Err(libc::EPERM),
        ..0 => receiver.wrapping_neg(),
        _ => group_of(receiver).ok_or(libc::ESRCH)?,
    };
    if group == own { Ok(()) } else { Err(libc::EPERM) }
}

fn group_of(task: pid_t) -> Option<pid_t> {
    // SAFETY: the call takes no pointers.
    sys::check(unsafe { libc::getpgid(task) }).ok()
}

/// The threads of all processes in `groups`, zombies included. `None` if `/proc` shows none.
fn count_tasks(groups: &[pid_t]) -> Option<usize> {
    let threads = |id| fs::read_dir(format!("/proc/{id}/task")).map_or(1, Iterator::count);
    let count = fs::read_dir("/proc")
        .ok()?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(|&id| group_of(id).is_some_and(|group| groups.contains(&group)))
        .filter(|id| groups.contains(id) || !reap_if_dead_orphan(*id))
        .map(threads)
        .sum();
    (count > 0).then_some(count)
}

/// Orphans become Slalom's children. Under a long-lived target, dead ones would use up the cap.
fn reap_if_dead_orphan(id: pid_t) -> bool {
    let reap = |id| waitpid(Some(id), WaitOptions::NOHANG | ANY_KIND).ok().flatten();
    Pid::from_raw(id).and_then(reap).is_some()
}
