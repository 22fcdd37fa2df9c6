//! Compiles the C probes and runs them in jails.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use slalom_exec::sandbox::{Jail, Launch, Process};

pub const MEMORY: u64 = 512 << 20;

pub fn confined() -> Jail {
    Jail::new(true, MEMORY).unwrap()
}

pub fn unconfined() -> Jail {
    Jail::new(false, MEMORY).unwrap()
}

/// Jails as on the oldest kernel, one that does not scope signals yet, and this one.
pub fn on_each_kernel() -> [Jail; 3] {
    [2, 5, u32::MAX].map(|abi| Jail::with_landlock_up_to(abi, true, MEMORY).unwrap())
}

pub struct Probe(PathBuf);

/// `NAME.c` in both data models.
pub fn probes(name: &str) -> [Probe; 2] {
    static COMPILED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut compiled = COMPILED.lock().unwrap();
    ["-m64", "-m32"].map(|model| {
        let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("sandbox-{name}{model}"));
        if !compiled.contains(&binary) {
            let draft = binary.with_extension(std::process::id().to_string());
            let source = format!("{}/tests/sandbox/{name}.c", env!("CARGO_MANIFEST_DIR"));
            let mut clang = Command::new("clang-19");
            clang.args([model, "-no-pie", "-pthread", &source, "-lrt", "-o"]).arg(&draft);
            assert!(clang.status().unwrap().success());
            fs::rename(draft, &binary).unwrap();
            compiled.push(binary.clone());
        }
        Probe(binary)
    })
}

impl Probe {
    pub fn start(&self, jail: &Jail, words: &[&str], descriptor: BorrowedFd<'_>) -> Process {
        self.start_showing(false, jail, words, descriptor)
    }

    pub fn start_showing(
        &self,
        show_output: bool,
        jail: &Jail,
        words: &[&str],
        descriptor: BorrowedFd<'_>,
    ) -> Process {
        // Root has no capabilities in a jail, and may then be unable to reach the build folder.
        let folder = tempfile::tempdir().unwrap();
        let binary = &folder.path().join("probe");
        // A copy made by this process could be open for writing in another test's child.
        if fs::hard_link(&self.0, binary).is_err() {
            assert!(Command::new("cp").args([&self.0, binary]).status().unwrap().success());
        }
        let args: Vec<&OsStr> = words.iter().map(OsStr::new).collect();
        let env = &[(OsStr::new("EXTRA"), OsStr::new("1"))];
        jail.spawn(&Launch { binary, args: &args, env, descriptor, show_output }).unwrap()
    }

    pub fn status(&self, jail: &Jail, words: &[&str]) -> ExitStatus {
        finish(self.start(jail, words, File::open("/dev/null").unwrap().as_fd()))
    }

    /// 0 if the action worked, and otherwise its `errno`.
    pub fn errno(&self, jail: &Jail, words: &[&str]) -> i32 {
        self.status(jail, words).code().unwrap()
    }

    /// The same, and what the probe wrote to its descriptor.
    pub fn report(&self, jail: &Jail, words: &[&str]) -> (i32, String) {
        let (mut reader, writer) = io::pipe().unwrap();
        let status = finish(self.start(jail, words, writer.as_fd()));
        drop(writer);
        let mut text = String::new();
        reader.read_to_string(&mut text).unwrap();
        (status.code().unwrap(), text)
    }

    #[track_caller]
    pub fn assert_fails(&self, jail: &Jail, words: &[&str], errors: &[i32]) {
        let errno = self.errno(jail, words);
        assert!(errors.contains(&errno), "{:?} {words:?} gave {errno}, not {errors:?}", self.0);
    }
}

pub fn finish(mut process: Process) -> ExitStatus {
    eventually(|| process.try_wait().unwrap())
}

/// Waits for something that another process does. The deadline only turns a hang into a failure.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        thread::sleep(Duration::from_micros(500));
    }
}

/// Runs the calling test again, in a process of its own where [`is_rerun`] holds.
pub fn rerun() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(RERUN, "1");
    command
}

pub fn is_rerun() -> bool {
    std::env::var_os(RERUN).is_some()
}

const RERUN: &str = "SLALOM_SANDBOX_RERUN";
