//! Runs that are interrupted or killed.

use crate::support::{Desk, ENDLESS, Running, wait_until};

fn searching(desk: &Desk, flags: &str) -> Running {
    let running = desk.spawn(&format!("run p.c --time 1h {flags}"));
    wait_until("the run has two tests", || desk.tests().len() > 1);
    running
}

#[test]
fn a_signal_ends_the_run_cleanly() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let desk = Desk::with(ENDLESS);
        // SAFETY: no test handles SIGHUP. Under `nohup` the child would inherit it as ignored.
        unsafe { libc::signal(libc::SIGHUP, libc::SIG_DFL) };
        let mut running = searching(&desk, "");
        running.signal(signal);
        assert_eq!(running.0.wait().unwrap().code(), Some(0));
        assert_eq!(desk.summary()["stop_reason"], "signal");
        assert_eq!(desk.summary()["tests"], desk.tests().len());
        assert!(desk.names("tmp").is_empty());
        wait_until("the targets are gone", || !desk.has_processes());
    }
}

#[test]
fn a_second_interrupt_ends_a_run_that_is_stuck() {
    let desk = Desk::with(ENDLESS);
    // Opening a named pipe that nobody reads blocks for ever.
    desk.pipe("pipe");
    let mut running = desk.spawn("run p.c --time 1h --record pipe");
    let call = format!("/proc/{}/syscall", running.0.id());
    let opening = format!("{} ", libc::SYS_openat);
    wait_until("the run is stuck", || {
        desk.has_processes() && std::fs::read_to_string(&call).unwrap().starts_with(&opening)
    });
    wait_until("the run has ended", || {
        running.signal(libc::SIGINT);
        running.0.try_wait().unwrap().is_some()
    });
    assert_eq!(running.0.wait().unwrap().code(), Some(130));
    assert!(desk.names("tmp").is_empty());
}

#[test]
fn a_killed_run_leaves_a_suite_that_resumes() {
    let desk = Desk::with(ENDLESS);
    drop(searching(&desk, ""));
    wait_until("the targets are gone", || !desk.has_processes());
    wait_until("the temporary files are gone", || desk.names("tmp").is_empty());
    let before = desk.replay();
    desk.slalom(0, "run p.c --resume --max-executions 1");
    let after = desk.replay();
    assert!(before["coverage"]["branches"]["covered"].as_u64().unwrap() > 1);
    for (index, branch) in before["branches"].as_array().unwrap().iter().enumerate() {
        assert!(branch["covered"] == false || after["branches"][index] == *branch, "{branch}");
    }
}
