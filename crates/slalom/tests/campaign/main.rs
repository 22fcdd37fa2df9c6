//! `slalom campaign`, on this machine and under a real Slurm.

#![cfg(test)]

mod local;
mod refusals;
mod slurm;
#[allow(dead_code, reason = "it is shared with other tests")]
#[path = "../cli/support.rs"]
mod support;

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Stdio;

use support::{Desk, Running, wait_until};

/// A small budget, which gives the same table each time.
const BUDGET: &str = "--max-executions 500 --seed 7";

/// The rows of the default folder's table, without the header.
fn rows(desk: &Desk) -> Vec<String> {
    desk.read("slalom-campaign/table.csv").lines().skip(1).map(str::to_owned).collect()
}

/// How many runs a task has had.
fn runs(desk: &Desk, task: &str) -> usize {
    let log = fs::read_to_string(desk.path(&format!("slalom-campaign/tasks/{task}/log.txt")));
    log.unwrap_or_default().matches("==> slalom run").count()
}

/// Starts a campaign whose remarks go to the file `said`.
fn start(desk: &Desk, words: &str) -> Running {
    let said = File::create(desk.path("said")).unwrap();
    Running(desk.command(words).stdout(Stdio::null()).stderr(said).spawn().unwrap())
}

#[track_caller]
fn finish(desk: &Desk, mut campaign: Running, code: i32) {
    wait_until("the campaign ends", || campaign.0.try_wait().unwrap().is_some());
    assert_eq!(campaign.0.wait().unwrap().code(), Some(code), "{}", desk.read("said"));
}

/// A task that stays in its build for as long as a test wants, since it includes a pipe.
struct Held<'a> {
    desk: &'a Desk,
    header: String,
}

impl<'a> Held<'a> {
    fn new(desk: &'a Desk, name: &str) -> Self {
        let header = format!("{name}.h");
        desk.write(name, format!("#include \"{header}\"\n{}", support::GATE));
        desk.pipe(&header);
        Self { desk, header }
    }

    /// Waits until a compiler reads the pipe. It goes on when the result is dropped, and later
    /// compilers do not wait.
    fn catch(self) -> File {
        let (path, mut pipe) = (self.desk.path(&self.header), None);
        wait_until("the build starts", || {
            pipe = File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&path).ok();
            pipe.is_some()
        });
        self.desk.write("empty", "");
        fs::rename(self.desk.path("empty"), path).unwrap();
        pipe.unwrap()
    }
}
