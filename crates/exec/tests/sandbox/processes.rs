//! What a target starts with, the caps on it, and the end of it and its descendants.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Stdio;
use std::{mem, thread};

use libc::{EAGAIN, EFBIG, EMFILE, ENOMEM, EPERM};
use slalom_exec::sandbox::{Jail, Launch, Process};

use crate::probe::{
    MEMORY, Probe, confined, eventually, finish, is_rerun, on_each_kernel, probes, rerun,
    unconfined,
};

/// A jail of each kind, with the probe of each data model.
fn each_case(mut test: impl FnMut(&Jail, &Probe)) {
    for make in [confined, unconfined] {
        for probe in probes("processes") {
            test(&make(), &probe);
        }
    }
}

/// Starts a probe that has descendants, and returns the ids of them all.
fn start_family(jail: &Jail, probe: &Probe, action: &str) -> (Process, String) {
    let (reader, writer) = io::pipe().unwrap();
    let process = probe.start(jail, &[action], writer.as_fd());
    drop(writer);
    let ids = BufReader::new(reader).lines().next().unwrap().unwrap();
    assert_eq!(ids.split(' ').count(), 3);
    (process, ids)
}

/// The state letter of each process that exists.
fn states(ids: &str) -> String {
    let stats = ids.split(' ').filter_map(|id| fs::read_to_string(format!("/proc/{id}/stat")).ok());
    stats.filter_map(|stat| stat.rsplit_once(") ")?.1.chars().next()).collect()
}

#[test]
fn signals_threads_children_and_the_shell_work() {
    for jail in on_each_kernel().into_iter().chain([unconfined()]) {
        for probe in probes("processes") {
            assert_eq!(probe.errno(&jail, &["ordinary-work"]), 0);
            let aborted = probe.status(&jail, &["abort"]);
            assert_eq!((aborted.signal(), aborted.core_dumped()), (Some(libc::SIGABRT), false));
        }
    }
}

#[test]
fn every_start_is_the_same() {
    // SAFETY: the calls take no pointers. They only concern this thread and what it starts.
    let addresses_can_be_fixed =
        thread::spawn(|| unsafe { libc::personality(libc::ADDR_NO_RANDOMIZE as _) != -1 });
    let skipped_words = if addresses_can_be_fixed.join().unwrap() { 0 } else { 2 };
    each_case(|jail, probe| {
        let [first, second] = [(); 2].map(|()| {
            let (errno, text) = probe.report(jail, &["describe"]);
            assert_eq!(errno, 0);
            text.split(' ').skip(skipped_words).collect::<Vec<_>>().join(" ")
        });
        assert_eq!(first, second);
        let environment = "PATH=/usr/local/bin:/usr/bin:/bin LC_ALL=C EXTRA=1";
        assert_eq!(first.split_once("cores=").unwrap().1.split_once(' ').unwrap().1, environment);
    });
}

#[test]
fn a_target_runs_on_the_cores_of_the_thread_that_starts_it() {
    let (jail, [probe, _]) = (confined(), probes("processes"));
    let pinned = thread::spawn(move || {
        // SAFETY: the set is plain bits, and has the size given.
        unsafe {
            let mut cores: libc::cpu_set_t = mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&cores), &cores), 0);
        }
        probe.report(&jail, &["describe"]).1
    });
    assert!(pinned.join().unwrap().contains(" cores=1 "));
}

#[test]
fn a_confined_target_has_no_privileges() {
    let (_, status) = probes("processes")[0].report(&confined(), &["status"]);
    for line in ["CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "NoNewPrivs:\t1"] {
        assert!(status.contains(line), "{status}");
    }
    for probe in probes("processes") {
        probe.assert_fails(&confined(), &["raise-limit"], &[EPERM]);
        probe.assert_fails(&confined(), &["reserve-far"], &[EPERM]);
    }
}

#[test]
fn memory_file_size_and_open_files_are_capped() {
    each_case(|jail, probe| {
        assert_eq!(probe.errno(jail, &["map", &((MEMORY >> 20) + 500).to_string()]), 0);
        probe.assert_fails(jail, &["map", "1800"], &[ENOMEM]);
        probe.assert_fails(jail, &["write-far"], &[EFBIG]);
        probe.assert_fails(jail, &["open-many"], &[EMFILE]);
    });
    for probe in probes("processes") {
        assert_eq!(probe.errno(&Jail::new(true, u64::MAX).unwrap(), &["map", "1800"]), 0);
    }
}

#[test]
fn live_processes_and_threads_are_capped() {
    each_case(|jail, probe| {
        for how in ["fork", "raw", "thread"] {
            assert_eq!(probe.report(jail, &["crowd", how]), (EAGAIN, "255\n".into()), "{how}");
        }
    });
}

#[test]
fn the_runtimes_forks_and_dead_processes_do_not_count() {
    for probe in probes("processes") {
        assert_eq!(probe.report(&confined(), &["crowd", "runtime"]), (0, "600\n".into()));
        assert_eq!(probe.errno(&confined(), &["one-after-another"]), 0);
    }
}

#[test]
fn descendants_end_with_the_target_and_leave_no_zombies() {
    each_case(|jail, probe| {
        probe.assert_fails(jail, &["setsid"], &[EPERM]);
        probe.assert_fails(jail, &["setpgid"], &[EPERM]);

        let (process, ids) = start_family(jail, probe, "family-leaves");
        assert!(finish(process).success());
        assert_eq!(states(&ids), "");

        let (mut process, ids) = start_family(jail, probe, "family-stays");
        process.signal_group(libc::SIGSTOP);
        eventually(|| (states(&ids) == "TTT").then_some(()));
        assert_eq!(process.try_wait().unwrap(), None);
        process.kill();
        assert_eq!(process.try_wait().unwrap().unwrap().signal(), Some(libc::SIGKILL));
        assert_eq!(states(&ids), "");

        let (process, ids) = start_family(jail, probe, "family-stays");
        drop(process);
        assert_eq!(states(&ids), "");
    });
}

#[test]
fn everything_goes_when_slalom_is_killed() {
    if is_rerun() {
        let jail = confined();
        let (_process, ids) = start_family(&jail, &probes("processes")[0], "family-stays");
        eprintln!("{ids}\n{}", jail.scratch().display());
        io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    for whole_group in [false, true] {
        let mut command = rerun();
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut slalom = command.process_group(0).spawn().unwrap();
        let mut lines = BufReader::new(slalom.stderr.take().unwrap()).lines();
        let [ids, scratch] = [(); 2].map(|()| lines.next().unwrap().unwrap());
        assert!(states(&ids).len() == 3 && Path::new(&scratch).join("litter").exists());

        let id = slalom.id() as i32;
        // SAFETY: the call takes no pointers, and the process is a child that is not reaped yet.
        assert_eq!(unsafe { libc::kill(if whole_group { -id } else { id }, libc::SIGKILL) }, 0);
        slalom.wait().unwrap();
        eventually(|| states(&ids).chars().all(|state| state == 'Z').then_some(()));
        eventually(|| (!Path::new(&scratch).exists()).then_some(()));
    }
}

#[test]
fn shown_output_is_added_to_a_log_that_the_target_cannot_truncate() {
    if is_rerun() {
        let (jail, [probe, _]) = (confined(), probes("processes"));
        let nothing = File::open("/dev/null").unwrap();
        for show in [false, true] {
            assert!(
                finish(probe.start_showing(show, &jail, &["speak"], nothing.as_fd())).success()
            );
        }
        return;
    }
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::write(&log, "earlier\n").unwrap();
    let output = rerun().stdout(File::options().append(true).open(&log).unwrap()).output().unwrap();
    let text = fs::read_to_string(&log).unwrap();
    assert!(output.status.success() && text.starts_with("earlier\n"), "{text}");
    assert_eq!(text.matches("to stdout").count(), 1);
    assert_eq!(output.stderr, b"to stderr\n");
}

#[test]
fn a_start_that_fails_is_an_error_and_uses_nothing_up() {
    let (jail, nothing) = (confined(), File::open("/dev/null").unwrap());
    let binary = &jail.scratch().join("missing");
    let launch =
        Launch { binary, args: &[], env: &[], descriptor: nothing.as_fd(), show_output: true };
    for _ in 0..300 {
        assert_eq!(jail.spawn(&launch).err().unwrap().kind(), ErrorKind::NotFound);
    }
}

#[test]
fn under_another_supervisor_the_jail_works_or_says_why_not() {
    let [probe, _] = probes("processes");
    let supervised = thread::spawn(move || {
        let code = libc::BPF_RET as u16;
        let mut allow = libc::sock_filter { code, jt: 0, jf: 0, k: libc::SECCOMP_RET_ALLOW };
        let program = libc::sock_fprog { len: 1, filter: &mut allow };
        // SAFETY: `program` is a valid filter, and binds only this thread and what it starts.
        let listener = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64);
            let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        };
        assert!(listener >= 0);

        assert_eq!(probe.errno(&unconfined(), &["ordinary-work"]), 0);
        probe.assert_fails(&unconfined(), &["setpgid"], &[EPERM]);
        match Jail::new(true, MEMORY) {
            Ok(jail) => assert_eq!(probe.errno(&jail, &["ordinary-work"]), 0),
            Err(error) => assert!(error.to_string().contains("already supervises"), "{error}"),
        }
        let error = Jail::with_landlock_up_to(5, true, MEMORY).err().unwrap().to_string();
        assert!(error.contains("already supervises") && error.contains("--no-sandbox"), "{error}");
    });
    supervised.join().unwrap();
}
