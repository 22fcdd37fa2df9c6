//! Runs with several jobs, and with clients.

#![cfg(test)]

mod clients;
mod hosts;
mod jobs;
mod namespaces;
mod strangers;
#[allow(dead_code, reason = "these tests need only some of it")]
#[path = "../cli/support.rs"]
mod support;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use support::{Desk, Running, wait_until};

const SECRET: &str = "a secret that is long enough";

/// Only a solver finds the value for which `is` is true. It starts a task, whose search ends
/// when every branch is covered.
const HASH: &str = "void reach_error(void);
extern unsigned __VERIFIER_nondet_uint(void);
static unsigned mix(unsigned x) { x ^= x >> 13; return x + (x << 7); }
static unsigned is(unsigned x, unsigned key) {
  x = mix(x) ^ mix(key);
  return 1 - ((x | -x) >> 31);
}
";

/// A server with this flag wants a solver and has none that works, so what needs one is left to
/// its clients.
const WEAK: &str = "--solver /bin/false";

/// A program with one branch that only the value 424242 takes.
fn locked() -> String {
    format!("{HASH}int main(void) {{ if (is(__VERIFIER_nondet_uint(), 424242)) return 1; }}\n")
}

/// A process whose standard error can be read while it runs.
struct Watched {
    process: Running,
    log: PathBuf,
}

impl Watched {
    fn start(desk: &Desk, name: &str, mut command: Command) -> Self {
        let log = desk.path(&format!("{name}.log"));
        command.env("SLALOM_SECRET", SECRET).stdout(Stdio::null());
        let process = Running(command.stderr(File::create(&log).unwrap()).spawn().unwrap());
        Self { process, log }
    }

    /// A run of `p.c` that listens on loopback, and its address.
    fn server(desk: &Desk, flags: &str) -> (Self, String) {
        let command = desk.command(&format!("run p.c --time 10m --listen 0 {flags}"));
        let server = Self::start(desk, "server", command);
        server.wait_for("Testing", 1);
        let log = server.log();
        let address = log.lines().find_map(|line| line.strip_prefix("Listening on ")).unwrap();
        (server, address.to_owned())
    }

    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    fn wait_for(&self, text: &str, times: usize) {
        let what = format!("{} has {text:?} {times} times", self.log.display());
        wait_until(&what, || self.log().matches(text).count() >= times);
    }

    #[track_caller]
    fn expect_exit(&mut self, code: i32) {
        let mut status = None;
        wait_until(&format!("the writer of {} ends", self.log.display()), || {
            status = self.process.0.try_wait().unwrap();
            status.is_some()
        });
        assert_eq!(status.unwrap().code(), Some(code), "{}", self.log());
    }

    #[track_caller]
    fn interrupt(&mut self) {
        self.process.signal(libc::SIGTERM);
        self.expect_exit(0);
    }

    /// The children that run this subcommand.
    fn children(&self, subcommand: &str) -> Vec<i32> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.0.id())).unwrap();
        let lists =
            threads.flatten().flat_map(|one| fs::read_to_string(one.path().join("children")));
        let lists: String = lists.collect();
        let runs = |id: &i32| {
            let words = fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap_or_default();
            let name = fs::read_to_string(format!("/proc/{id}/comm")).unwrap_or_default();
            words.split('\0').nth(1) == Some(subcommand) && name == "slalom\n"
        };
        lists.split_whitespace().map(|id| id.parse().unwrap()).filter(runs).collect()
    }

    /// Signals one such child, once there are `count`.
    fn signal_child(&self, subcommand: &str, count: usize, signal: i32) {
        wait_until("the jobs have started", || self.children(subcommand).len() == count);
        // SAFETY: the call takes no pointers, and the process descends from one of ours.
        assert_eq!(unsafe { libc::kill(self.children(subcommand)[0], signal) }, 0);
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}:\n{}", self.log.display(), self.log());
        }
    }
}

fn has_value(desk: &Desk, value: u32) -> bool {
    desk.tests().iter().any(|(_, text)| text.contains(&format!(">{value}</input>")))
}
