//! Which system calls a target may make. Calls are named, so one list serves x86-64 and i386.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use libc::{ENOSYS, EPERM};
use syscalls::{x86, x86_64};

use super::bpf::Rule::{Allow, Ask, Refuse};
use super::bpf::{self, Filter, Rule, argument};
use super::ruleset::Abi;

/// The argument by which the runtime marks its own `fork`.
const RUNTIME_FORK: i32 = 0x51a1_0f0c;

/// Has a thread's own system calls come back to it as signals.
const PR_SET_SYSCALL_USER_DISPATCH: i32 = 59;

const REFUSE: Rule = Refuse(EPERM);

/// Calls that touch only the caller's own memory, signals, clocks and identity.
const OWN_STATE: &str = "
    brk mmap mmap2 munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall
    munlockall membarrier pkey_alloc pkey_free pkey_mprotect map_shadow_stack mseal memfd_create
    get_mempolicy futex futex_time64 futex_waitv futex_wake futex_wait futex_requeue
    set_robust_list set_tid_address rseq arch_prctl set_thread_area get_thread_area personality
    exit exit_group wait4 waitid waitpid execve execveat restart_syscall landlock_restrict_self
    signal sigaction sigprocmask sigpending sigsuspend sigreturn sigaltstack rt_sigaction
    rt_sigprocmask rt_sigpending rt_sigsuspend rt_sigreturn rt_sigtimedwait rt_sigtimedwait_time64
    signalfd signalfd4 pause alarm getitimer setitimer nanosleep time times gettimeofday
    clock_gettime clock_gettime64 clock_getres clock_getres_time64 clock_nanosleep
    clock_nanosleep_time64 timer_create timer_delete timer_getoverrun timer_gettime timer_gettime64
    timer_settime timer_settime64 timerfd_create timerfd_gettime timerfd_gettime64 timerfd_settime
    timerfd_settime64 getpid getppid gettid getpgid getpgrp getsid getcpu getrandom uname sysinfo
    getrusage getrlimit ugetrlimit setrlimit getpriority nice capget sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_getattr sched_get_priority_max sched_get_priority_min
    sched_rr_get_interval sched_rr_get_interval_time64 getuid getuid32 geteuid geteuid32 getgid
    getgid32 getegid getegid32 getgroups getgroups32 getresuid getresuid32 getresgid getresgid32
    setuid setuid32 setgid setgid32 setreuid setreuid32 setregid setregid32 setresuid setresuid32
    setresgid setresgid32";

/// Calls that use descriptors, look at files, or change them in ways that Landlock judges.
const FILES: &str = "
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek _llseek close
    close_range dup dup2 dup3 pipe pipe2 eventfd eventfd2 sendfile sendfile64 splice tee
    copy_file_range ftruncate ftruncate64 fsync fdatasync flock fadvise64 fadvise64_64 poll ppoll
    ppoll_time64 select _newselect pselect6 pselect6_time64 epoll_create epoll_create1 epoll_ctl
    epoll_wait epoll_pwait epoll_pwait2 recvfrom recvmsg shutdown getsockname getpeername getsockopt
    stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx statfs statfs64 fstatfs
    fstatfs64 access faccessat faccessat2 readlink readlinkat getdents getdents64 getxattr lgetxattr
    fgetxattr listxattr llistxattr flistxattr getcwd chdir fchdir umask creat mkdir mkdirat mknod
    mknodat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat";

/// Calls that send a signal. The first argument of each names the receiver.
pub const SIGNALS: &str = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo";

/// The rules for one jail.
#[derive(Clone, Copy)]
pub struct Policy {
    /// What Landlock covers, or `None` if targets are not confined.
    pub landlock: Option<Abi>,
    /// A secret. As their third argument, it lets the launcher's `clone` and `setpgid` through.
    pub key: u64,
}

impl Policy {
    pub fn new(landlock: Option<Abi>) -> Policy {
        Policy { landlock, key: RandomState::new().hash_one("key") }
    }

    /// The filter. Unless it is `supervised`, it leaves the cap on processes to `RLIMIT_NPROC`.
    pub fn filter(&self, supervised: bool) -> Filter {
        let rules: HashMap<&str, Rule> = self
            .rules(supervised)
            .into_iter()
            .flat_map(|(names, rule)| names.split_whitespace().map(move |n| (n, rule.clone())))
            .collect();
        let (unlisted, unknown) =
            if self.landlock.is_some() { (REFUSE, Refuse(ENOSYS)) } else { (Allow, Allow) };
        let table = |size: usize, name: fn(usize) -> Option<&'static str>| {
            let rule =
                |number| name(number).map_or(&unknown, |n| rules.get(n).unwrap_or(&unlisted));
            // The entry at `size` stands for newer calls and for x32.
            (0..=size).map(rule).cloned().collect()
        };
        Filter::new(&[
            (
                bpf::X86_64,
                table(x86_64::Sysno::table_size(), |n| x86_64::Sysno::new(n).map(|c| c.name())),
            ),
            (bpf::I386, table(x86::Sysno::table_size(), |n| x86::Sysno::new(n).map(|c| c.name()))),
        ])
    }

    fn rules(&self, supervised: bool) -> Vec<(&'static str, Rule)> {
        let mut rules = self.process_rules(if supervised { Ask } else { Allow });
        if let Some(abi) = self.landlock {
            rules.extend([(OWN_STATE, Allow), (FILES, Allow)]);
            rules.push((SIGNALS, if abi.covers_signals() { Allow } else { Ask }));
            rules.extend(file_rules(abi));
            rules.extend(attribute_rules(if supervised { Ask } else { REFUSE }));
            rules.extend(socket_rules());
            rules.extend(setting_rules());
        }
        rules
    }

    /// New processes and threads are `counted`, and stay in the group.
    fn process_rules(&self, counted: Rule) -> Vec<(&'static str, Rule)> {
        let escapes = libc::CLONE_PARENT
            | libc::CLONE_NEWNS
            | libc::CLONE_NEWCGROUP
            | libc::CLONE_NEWUTS
            | libc::CLONE_NEWIPC
            | libc::CLONE_NEWUSER
            | libc::CLONE_NEWPID
            | libc::CLONE_NEWNET;
        let clone = match self.landlock {
            Some(_) => argument(0).bits(escapes).among(&[0], counted.clone(), REFUSE),
            None => counted.clone(),
        };
        vec![
            ("clone", argument(2).wholly(self.key, Allow, clone)),
            ("fork", argument(0).among(&[RUNTIME_FORK], Allow, counted.clone())),
            ("vfork", counted),
            // Its flags are in memory, out of a filter's sight. libc falls back on `clone`.
            ("clone3", Refuse(ENOSYS)),
            ("setpgid", argument(2).wholly(self.key, Allow, REFUSE)),
            ("setsid", REFUSE),
        ]
    }
}

fn only(index: u32, values: &[i32]) -> Rule {
    argument(index).among(values, Allow, REFUSE)
}

fn file_rules(abi: Abi) -> Vec<(&'static str, Rule)> {
    use libc::{O_ACCMODE, O_RDONLY, O_TRUNC};
    // The access mode 3 asks neither to read nor to write, so Landlock lets it open any device.
    let mut refused_modes = vec![O_ACCMODE, O_ACCMODE | O_TRUNC];
    if !abi.covers_truncation() {
        refused_modes.push(O_RDONLY | O_TRUNC);
    }
    let open = |at| argument(at).bits(O_ACCMODE | O_TRUNC).among(&refused_modes, REFUSE, Allow);

    // Not the commands that have signals sent or that take leases; `O_ASYNC` does the former too.
    let [get_lock64, set_lock64, wait_lock64] = [12, 13, 14];
    let commands = [
        libc::F_DUPFD,
        libc::F_DUPFD_CLOEXEC,
        libc::F_GETFD,
        libc::F_SETFD,
        libc::F_GETFL,
        libc::F_GETLK,
        libc::F_SETLK,
        libc::F_SETLKW,
        get_lock64,
        set_lock64,
        wait_lock64,
        libc::F_OFD_GETLK,
        libc::F_OFD_SETLK,
        libc::F_OFD_SETLKW,
        libc::F_GETPIPE_SZ,
        libc::F_SETPIPE_SZ,
        libc::F_GET_SEALS,
    ];
    let set_flags = argument(2).bits(libc::O_ASYNC).among(&[0], Allow, REFUSE);
    let requests = [
        libc::TCGETS,
        libc::TCGETS2,
        libc::TIOCGWINSZ,
        libc::FIONREAD,
        libc::FIONBIO,
        libc::FIOCLEX,
        libc::FIONCLEX,
    ];
    vec![
        ("open", open(1)),
        ("openat", open(2)),
        ("openat2", Refuse(ENOSYS)),
        ("truncate truncate64", if abi.covers_truncation() { Allow } else { REFUSE }),
        // Other modes take disk space past the cap on file size.
        ("fallocate", only(1, &[0])),
        ("fcntl fcntl64", argument(1).among(&[libc::F_SETFL], set_flags, only(1, &commands))),
        ("ioctl", only(1, &requests.map(|request| request as i32))),
    ]
}

/// A mode, an owner or a time can be set only through a descriptor, whose file is then `checked`.
fn attribute_rules(checked: Rule) -> Vec<(&'static str, Rule)> {
    vec![
        ("fchmod fchown fchown32", checked.clone()),
        ("utimensat utimensat_time64", argument(1).wholly(0, checked, REFUSE)),
    ]
}

/// A target can have a pair of sockets, but no call that takes an address.
fn socket_rules() -> Vec<(&'static str, Rule)> {
    let [getsockname, getpeername, socketpair, send, recv] = [6, 7, 8, 9, 10];
    let [recvfrom, shutdown, getsockopt, recvmsg] = [12, 13, 15, 17];
    let calls =
        [getsockname, getpeername, socketpair, send, recv, recvfrom, shutdown, getsockopt, recvmsg];
    vec![
        ("socketpair", only(0, &[libc::AF_UNIX])),
        ("sendto", argument(4).wholly(0, Allow, REFUSE)),
        ("socketcall", only(0, &calls)),
    ]
}

/// A target can change its own settings, naming itself as process 0.
fn setting_rules() -> Vec<(&'static str, Rule)> {
    let options = [
        libc::PR_SET_PDEATHSIG,
        libc::PR_GET_PDEATHSIG,
        libc::PR_SET_DUMPABLE,
        libc::PR_GET_DUMPABLE,
        libc::PR_SET_NAME,
        libc::PR_GET_NAME,
        libc::PR_SET_TIMERSLACK,
        libc::PR_GET_TIMERSLACK,
        libc::PR_SET_CHILD_SUBREAPER,
        libc::PR_GET_CHILD_SUBREAPER,
        libc::PR_SET_THP_DISABLE,
        libc::PR_GET_THP_DISABLE,
        libc::PR_CAPBSET_READ,
        libc::PR_GET_TID_ADDRESS,
        PR_SET_SYSCALL_USER_DISPATCH,
    ];
    vec![
        ("prctl", only(0, &options)),
        ("prlimit64 sched_setaffinity sched_setparam sched_setscheduler", only(0, &[0])),
        ("setpriority", argument(0).among(&[libc::PRIO_PROCESS as i32], only(1, &[0]), REFUSE)),
    ]
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn rules() -> Vec<(&'static str, Rule)> {
        Policy::new(Some(Abi::OLDEST)).rules(true)
    }

    #[test]
    fn every_name_is_a_call_and_has_one_rule() {
        let mut seen = HashSet::new();
        for name in rules().iter().flat_map(|(names, _)| names.split_whitespace()) {
            let known = name.parse::<x86::Sysno>().is_ok() || name.parse::<x86_64::Sysno>().is_ok();
            assert!(known, "{name} is no system call");
            assert!(seen.insert(name), "{name} has two rules");
        }
    }

    #[test]
    fn the_executors_hot_calls_are_allowed_whatever_their_arguments() {
        for call in ["futex", "futex_time64", "wait4", "exit_group", "rt_sigreturn", "madvise"] {
            let found =
                rules().into_iter().find(|(names, _)| names.split_whitespace().any(|n| n == call));
            assert_eq!(found.map(|(_, rule)| rule), Some(Allow), "{call}");
        }
    }
}
