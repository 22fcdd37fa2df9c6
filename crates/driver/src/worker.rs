//! The processes that `--jobs` starts.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use slalom_symbolic::smt;

/// A `subcommand` of the very binary that is running, even if its file has been replaced since.
pub fn command(
    subcommand: &str,
    core: usize,
    solver: Option<&smt::Program>,
    sandbox: bool,
) -> Command {
    let binary = env::current_exe().ok().filter(|path| path.is_file());
    let mut command = Command::new(binary.unwrap_or_else(|| "/proc/self/exe".into()));
    let solver = solver.map_or(Path::new("none"), smt::Program::path);
    command.arg0("slalom").arg(subcommand).arg(format!("--core={core}"));
    command.arg(OsString::from_iter(["--solver=".as_ref(), solver.as_os_str()]));
    command.args((!sandbox).then_some("--no-sandbox"));
    command
}
