//! `--jobs`: how many processes work at once.

use std::env;
use std::num::NonZero;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::str::FromStr;
use std::thread::available_parallelism;

const MAX_JOBS: usize = 1024;

/// A number of jobs.
#[derive(Clone, Copy, Debug)]
pub struct Jobs(usize);

impl Jobs {
    pub fn count(self) -> usize {
        self.0
    }
}

impl FromStr for Jobs {
    type Err = String;

    /// `auto` is the number of cores that the process may use, a container's quota included.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(count @ 1..=MAX_JOBS) => Ok(Self(count)),
            _ if text == "auto" => Ok(Self(available_parallelism().map_or(1, NonZero::get))),
            _ => Err(format!("give a number from 1 to {MAX_JOBS}, or auto")),
        }
    }
}

/// A subcommand of the very binary that is running, even if its file has been replaced since.
pub fn own_command(subcommand: &str) -> Command {
    let is_there = |path: &std::path::PathBuf| path.is_file();
    let binary = env::current_exe().ok().filter(is_there);
    let mut command = Command::new(binary.unwrap_or_else(|| "/proc/self/exe".into()));
    command.arg0("slalom").arg(subcommand);
    command
}
