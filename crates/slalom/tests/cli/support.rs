//! A folder to work in, and the programs that several tests share.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;
use tempfile::TempDir;

/// Six branches, an error and a crash.
pub const GATE: &str = "extern int __VERIFIER_nondet_int(void);
void reach_error(void) {}
int main(void) {
  int x = __VERIFIER_nondet_int();
  if (x == 1234) reach_error();
  if (x == -77) return *(volatile int *)0;
  if (x > 5000) return 2;
  return 0;
}
";

/// Has a branch that no input reaches, and a tree that a search does not finish.
pub const ENDLESS: &str = "extern unsigned __VERIFIER_nondet_uint(void);
int main(void) {
  unsigned count = 0;
  while (__VERIFIER_nondet_uint() > 7) {
    unsigned x = __VERIFIER_nondet_uint();
    if (x * x == 2) return 1;
    if (x > 1000) count++;
  }
  return count;
}
";

/// Only the value 424242 reaches the error, and nothing leads a search to it.
pub const HASHED: &str = "extern unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) {}
static unsigned mix(unsigned x) { x *= 0x9e3779b1u; x ^= x >> 15; return x * 0x85ebca6bu; }
int main(void) {
  unsigned x = mix(mix(__VERIFIER_nondet_uint()) ^ 99) - mix(mix(424242) ^ 99);
  if (((x | -x) >> 31) == 0) reach_error();
  return 0;
}
";

/// A Test-Comp test with these values.
pub fn testcase(values: &[&str]) -> String {
    let inputs: String = values.iter().map(|value| format!("  <input>{value}</input>\n")).collect();
    format!("<?xml version=\"1.0\"?>\n<testcase>\n{inputs}</testcase>\n")
}

/// A task file for `program`.
pub fn task(program: &str, data_model: &str) -> String {
    format!(
        "format_version: '2.0'\ninput_files: '{program}'\n\
         options:\n  language: C\n  data_model: {data_model}\n"
    )
}

/// Waits for something that must happen; the limit only keeps a failure from hanging.
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < Duration::from_secs(120), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Whether this machine lacks `what` the calling test needs, which it has if `probe` succeeds. The
/// test then says that it is skipped, or fails if `SLALOM_TEST_NO_SKIP` is set, as it is in CI.
pub fn lacks(what: &str, probe: &mut Command) -> bool {
    let why = match probe.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return false,
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => format!("cannot run {}: {error}", probe.get_program().display()),
    };
    let text = format!("{} needs {what}: {why}", thread::current().name().unwrap());
    assert!(env::var_os("SLALOM_TEST_NO_SKIP").is_none(), "{text}");
    // The test harness would hide what `eprintln!` prints.
    io::stderr().write_all(format!("SKIPPED: {text}\n").as_bytes()).unwrap();
    true
}

pub fn is_root() -> bool {
    // SAFETY: the call takes no arguments.
    unsafe { libc::geteuid() == 0 }
}

/// What a command printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    /// Checks the exit code, and takes the text.
    #[track_caller]
    pub fn of(output: Output, code: i32) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let printed = Self { stdout: text(&output.stdout), stderr: text(&output.stderr) };
        output.assert().code(code);
        printed
    }

    /// Checks that one of the two streams has `text`.
    #[track_caller]
    pub fn has(&self, text: &str) -> &Self {
        let Self { stdout, stderr } = self;
        assert!(stdout.contains(text) || stderr.contains(text), "no {text:?} in\n{stdout}{stderr}");
        self
    }
}

/// A running `slalom` that does not outlive its test.
pub struct Running(pub Child);

impl Running {
    pub fn signal(&self, signal: i32) {
        // SAFETY: the process is our child and has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.0.id() as i32, signal) }, 0);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A working folder with its own `TMPDIR`.
pub struct Desk(TempDir);

impl Desk {
    /// A desk that has `source` as `p.c`.
    pub fn with(source: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        fs::create_dir(desk.path("tmp")).unwrap();
        desk.write("p.c", source);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Makes a named pipe. Whatever opens it waits for the other end.
    pub fn pipe(&self, name: &str) {
        assert!(Command::new("mkfifo").arg(self.path(name)).status().unwrap().success());
    }

    /// The last flags of a run whose time runs out during its build, however fast the machine is.
    pub fn out_of_time(&self) -> &'static str {
        if !self.path("never.h").exists() {
            self.pipe("never.h");
        }
        "--time 1ms -- -include never.h"
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `slalom` with the space-separated `words`.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_slalom"));
        command.args(words.split_whitespace()).stdin(Stdio::null());
        command.current_dir(self.0.path()).env("TMPDIR", self.path("tmp"));
        command
    }

    /// Runs a command that must exit with `code` and clean up after itself.
    #[track_caller]
    pub fn expect(&self, code: i32, command: &mut Command) -> Printed {
        let printed = Printed::of(command.output().unwrap(), code);
        assert_eq!(self.names("tmp"), BTreeSet::new(), "temporary files are left");
        printed
    }

    #[track_caller]
    pub fn slalom(&self, code: i32, words: &str) -> Printed {
        self.expect(code, &mut self.command(words))
    }

    /// A search of `p.c` with a small budget.
    #[track_caller]
    pub fn search(&self, flags: &str) -> Value {
        self.slalom(0, &format!("run p.c --max-executions 5000 {flags}"));
        self.summary()
    }

    pub fn spawn(&self, words: &str) -> Running {
        Running(self.command(words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.read("slalom-out/summary.json")).unwrap()
    }

    /// The result of replaying the default output folder on `p.c`.
    #[track_caller]
    pub fn replay(&self) -> Value {
        serde_json::from_str(&self.slalom(0, "replay p.c slalom-out --json").stdout).unwrap()
    }

    /// The names in a folder, which need not exist.
    pub fn names(&self, folder: &str) -> BTreeSet<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    /// The name and text of each test in the default output folder.
    pub fn tests(&self) -> Vec<(String, String)> {
        let names = self.names("slalom-out/test-suite").into_iter();
        let tests = names.filter(|name| name.ends_with(".xml") && name != "metadata.xml");
        let read = |name: &str| fs::read_to_string(self.path("slalom-out/test-suite").join(name));
        tests.filter_map(|name| Some((name.clone(), read(&name).ok()?))).collect()
    }

    /// Whether a process still runs a binary from this desk.
    pub fn has_processes(&self) -> bool {
        let desk = self.0.path().canonicalize().unwrap();
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        processes.any(|p| fs::read_link(p.path().join("exe")).is_ok_and(|e| e.starts_with(&desk)))
    }
}

/// A path in the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
