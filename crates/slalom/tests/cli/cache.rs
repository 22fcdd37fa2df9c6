//! `slalom build`, the cache, and the search that starts before its last build is ready.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, thread};

use serde_json::Value;

use crate::support::{Desk, ENDLESS, HASHED, Printed, Running, in_repository, lacks, wait_until};

/// Only AddressSanitizer sees its bug.
const FUZZER: &str = "#include <stdlib.h>
int limit(void);
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
  volatile char *block = malloc(4);
  if (size > 0 && data[0] == limit()) block[4] = 1;
  free((char *)block);
  return 0;
}
";
const LIMIT: &str = "int limit(void) { return 7; }\n";
/// Keeps the build with sanitizers waiting for a pipe.
const HELD: &str = "#if __has_feature(address_sanitizer)\n#include \"held.h\"\n#endif\n";

/// A desk with a cache of its own, and with a clang that logs its arguments.
struct Cached(Desk);

/// What clang has been asked to do.
#[derive(Debug, Default, PartialEq)]
struct Work {
    compiled: Vec<String>,
    links: usize,
}

impl Cached {
    fn with(source: &str) -> Self {
        let desk = Desk::with(source);
        desk.write("limit.c", LIMIT);
        let (log, path) = (desk.path("log"), env::var("PATH").unwrap());
        desk.write(
            "script",
            format!("#!/bin/sh\necho \"$*\" >>{log:?}\nPATH={path:?} exec clang-19 \"$@\"\n"),
        );
        // A file that this process has written could still be open in another test's child.
        let mut install = Command::new("install");
        install.args(["-D", "script", "bin/clang-19"]).current_dir(desk.path(""));
        assert!(install.status().unwrap().success());
        Self(desk)
    }

    fn command(&self, words: &str) -> Command {
        let path = format!("{}:{}", self.0.path("bin").display(), env::var("PATH").unwrap());
        let mut command = self.0.command(words);
        command.env("XDG_CACHE_HOME", self.0.path("cache")).env("PATH", path);
        command.env_remove("SLALOM_CACHE_SIZE");
        command
    }

    #[track_caller]
    fn slalom(&self, words: &str) -> Printed {
        self.0.expect(0, &mut self.command(words))
    }

    fn spawn(&self, words: &str) -> Running {
        Running(self.command(words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// The work of one command.
    #[track_caller]
    fn work(&self, words: &str) -> Work {
        self.0.write("log", "");
        self.slalom(words);
        let log = self.0.read("log");
        let compilations = log.lines().filter(|line| line.contains("-dependency-file"));
        let compiled = compilations.map(|line| line.rsplit([' ', '/']).next().unwrap().into());
        Work { compiled: compiled.collect(), links: log.matches("-no-pie -Wl,").count() }
    }

    fn entries(&self) -> Vec<PathBuf> {
        let names = self.0.names("cache/slalom").into_iter().filter(|name| name != "usage");
        names.map(|name| self.0.path("cache/slalom").join(name)).collect()
    }

    /// What a run has found.
    fn results(&self) -> (Vec<(String, String)>, Value, Value) {
        let mut summary = self.0.summary();
        (self.0.tests(), summary["findings"].take(), summary["analyses"].take())
    }
}

#[test]
fn after_build_a_run_compiles_and_links_nothing() {
    let desk = Cached::with(FUZZER);
    desk.slalom("build p.c limit.c").has("Compiled 2 of 2 files. The builds are in");
    assert!(!desk.0.path("slalom-out").exists());
    assert_eq!(desk.work("run p.c limit.c --max-executions 2000"), Work::default());
    assert_eq!(desk.0.summary()["findings"][0]["kind"], "heap-buffer-overflow");
    assert_eq!(desk.work("replay p.c limit.c slalom-out"), Work::default());
    desk.slalom("build p.c limit.c").has("Compiled 0 of 2 files");
}

#[test]
fn build_makes_the_build_for_the_solver() {
    let desk = Cached::with(HASHED);
    let run = "run p.c --goal error --max-executions 200k --force";
    assert_eq!(desk.work(run).links, 3);
    fs::remove_dir_all(desk.0.path("cache")).unwrap();
    desk.slalom("build p.c");
    assert_eq!(desk.work(run), Work::default());
}

#[test]
fn only_a_changed_file_is_compiled_again() {
    let desk = Cached::with(FUZZER);
    desk.slalom("build p.c limit.c");
    desk.0.write("limit.c", LIMIT.replace('7', "300"));
    // It is compiled with and without the sanitizers.
    assert_eq!(desk.work("run p.c limit.c --max-executions 2000").compiled, ["limit.c"; 2]);
    assert_eq!(desk.0.summary()["findings"], Value::Array(Vec::new()));
}

#[test]
fn the_options_and_the_environment_of_a_build_are_in_its_key() {
    let desk = Cached::with("#include <value.h>\nint main(void) { return VALUE; }");
    let build = |flags: &str| {
        let words = format!("build p.c --sanitize none {flags} -I one");
        desk.work(&words).links
    };
    desk.0.write("one/value.h", "#define VALUE 1");
    for flags in ["", "--input stdin", "--input stdin --max-length 9", "--arg x", "--m32", "-l rt"]
    {
        assert!(build(flags) > 0, "{flags}");
        assert_eq!(build(flags), 0, "{flags}");
    }
    desk.0.write("two/value.h", "#error two");
    let build = |folder| desk.command("build p.c --sanitize none").env("CPATH", folder).output();
    Printed::of(build("one").unwrap(), 0);
    Printed::of(build("two").unwrap(), 3).has("#error two");
}

#[test]
fn the_suite_is_the_same_with_a_cold_a_warm_and_no_cache() {
    let desk = Cached::with(&fs::read_to_string(in_repository("examples/list.c")).unwrap());
    let run = "run p.c --seed 3 --max-executions 5000 --force";
    desk.0.expect(0, desk.command(run).env("SLALOM_CACHE_SIZE", "0"));
    assert!(!desk.0.path("cache").exists());
    let without = desk.results();
    assert!(without.0.len() > 1);
    desk.slalom(run);
    assert_eq!(desk.results(), without);
    assert_eq!(desk.work(run), Work::default());
    assert_eq!(desk.results(), without);
}

#[test]
fn generated_sources_and_headers_are_found_again() {
    let desk = Cached::with("int pick(int x) { return x == 5 ? *(volatile int *)0 : 0; }");
    desk.slalom("build p.c --function pick");
    assert_eq!(desk.work("run p.c --function pick --max-executions 500"), Work::default());
    assert_eq!(desk.0.summary()["findings"][0]["file"], "p.c");
    let replay = "replay p.c slalom-out --function pick";
    desk.slalom(replay);
    assert_eq!(desk.work(replay), Work::default());

    let harness = desk.0.read("slalom-out/harness.c");
    desk.0.write("p.c", "int pick(char *text) { return *text; }");
    desk.slalom("build p.c --function pick");
    assert_eq!(desk.0.read("slalom-out/harness.c"), harness, "the tests are for that one");
}

#[test]
fn the_sources_of_a_binary_are_found_again() {
    let desk = Cached::with(FUZZER);
    desk.0.write("list", "fun:other\n");
    let mut compiler = Command::new(env!("CARGO_BIN_EXE_slalom-cc"));
    compiler.args(["-c", "-fsanitize-ignorelist=list", "p.c", "limit.c"]);
    desk.0.expect(0, compiler.current_dir(desk.0.path("")));
    desk.slalom("build p.o limit.o");
    assert_eq!(desk.work("run p.o limit.o --max-executions 2000"), Work::default());
    let finding = desk.0.summary()["findings"][0].take();
    assert!(finding["source"].as_str().unwrap().contains("block[4] = 1"), "{finding}");
}

#[test]
fn damaged_entries_are_built_again() {
    let desk = Cached::with(FUZZER);
    let run = "run p.c limit.c --max-executions 2000 --force";
    let cold = (desk.work(run).links, desk.results());
    for (number, entry) in desk.entries().iter().enumerate() {
        let mut bytes = fs::read(entry).unwrap();
        let middle = bytes.len() / 2;
        if number % 2 == 0 {
            bytes[middle] ^= 1
        } else {
            bytes.truncate(middle)
        }
        fs::write(entry, bytes).unwrap();
    }
    assert_eq!((desk.work(run).links, desk.results()), cold);
    assert_eq!(desk.work(run), Work::default());
}

#[test]
fn a_cache_that_cannot_be_written_is_no_error() {
    let desk = Cached::with(ENDLESS);
    // One cannot be opened, and the other takes no entries.
    for obstacle in ["cache", "cache/slalom/usage/file"] {
        let _ = fs::remove_file(desk.0.path("cache"));
        desk.0.write(obstacle, "");
        let printed = desk.slalom("run p.c --max-executions 100 --force");
        assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
        desk.slalom("build p.c").has("warning: the builds are not kept: cannot");
    }
    desk.0.expect(2, desk.command("build p.c").env("SLALOM_CACHE_SIZE", "much")).has("_SIZE: give");
}

#[test]
fn runs_share_a_small_cache_at_once() {
    let desk = Cached::with(ENDLESS);
    thread::scope(|scope| {
        for number in 0..4 {
            let words = format!("run p.c --max-executions 500 --out {number} --arg {}", number / 2);
            let mut command = desk.command(&words);
            command.env("SLALOM_CACHE_SIZE", "600K");
            scope.spawn(move || {
                Printed::of(command.output().unwrap(), 0).has(" branches").stdout.len()
            });
        }
    });
    desk.0.expect(0, desk.command("build p.c").env("SLALOM_CACHE_SIZE", "600K"));
    let size: u64 = desk.entries().iter().map(|entry| entry.metadata().unwrap().len()).sum();
    assert!((100 << 10..=600 << 10).contains(&size), "{size}");
}

#[test]
fn a_search_outlives_its_entries() {
    let desk = Cached::with(ENDLESS);
    desk.slalom("build p.c");
    let mut running = desk.spawn("run p.c --max-executions 500 --executor spawn");
    wait_until("the run has a test", || !desk.0.tests().is_empty());
    fs::rename(desk.0.path("cache"), desk.0.path("removed")).unwrap();
    assert!(running.0.wait().unwrap().success());
    assert_eq!(desk.0.summary()["stop_reason"], "executions");
}

#[test]
fn the_cache_is_closed_to_other_users_and_to_the_program() {
    let desk = Cached::with("");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (cache, mark) = (folder.path().join("slalom"), folder.path().join("slalom/mark"));
    fs::create_dir(&cache).unwrap();
    fs::set_permissions(&cache, Permissions::from_mode(0o755)).unwrap();
    let source =
        format!("#include <stdio.h>\nint main(void) {{ return !fopen({mark:?}, \"w\"); }}");
    desk.0.write("p.c", source);
    let mut run = desk.command("run p.c --sanitize none --max-executions 10");
    desk.0.expect(0, run.env("XDG_CACHE_HOME", folder.path()));
    assert!(cache.join("usage").exists() && !mark.exists());
    assert_eq!(cache.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

/// A run whose search has begun, and whose build with sanitizers waits for `held.h`.
fn ahead_of_sanitizers() -> Option<(Cached, Running, fs::File)> {
    if lacks("two cores", Command::new("sh").args(["-c", "test $(nproc) -gt 1"])) {
        return None;
    }
    let desk = Cached::with(&format!("{HELD}{FUZZER}{LIMIT}"));
    desk.0.pipe("held.h");
    let running = desk.spawn("run p.c --time 1h");
    wait_until("the search has every branch", || desk.0.tests().len() > 2);
    let mut pipe = None;
    wait_until("clang reads the pipe", || {
        let mut options = fs::File::options();
        pipe = options.write(true).custom_flags(libc::O_NONBLOCK).open(desk.0.path("held.h")).ok();
        pipe.is_some()
    });
    Some((desk, running, pipe?))
}

#[test]
fn the_sanitizers_see_what_was_found_before_their_build() {
    let Some((desk, mut running, pipe)) = ahead_of_sanitizers() else { return };
    assert!(desk.0.names("slalom-out/findings").is_empty());
    drop(pipe);
    wait_until("there is a finding", || !desk.0.names("slalom-out/findings").is_empty());
    running.signal(libc::SIGTERM);
    assert!(running.0.wait().unwrap().success());
    assert_eq!(desk.0.summary()["findings"][0]["kind"], "heap-buffer-overflow");
}

#[test]
fn a_run_that_ends_before_that_build_says_so_and_ends_it() {
    let Some((desk, mut running, mut pipe)) = ahead_of_sanitizers() else { return };
    running.signal(libc::SIGTERM);
    assert!(running.0.wait().unwrap().success());
    let warnings = desk.0.summary()["warnings"].to_string();
    assert!(warnings.contains("before their build was ready"), "{warnings}");
    assert!(pipe.write_all(b"\n").is_err(), "clang still reads the pipe");
    assert!(desk.0.names("tmp").is_empty());
}

#[test]
fn a_run_fails_if_that_build_does() {
    let Some((_desk, mut running, mut pipe)) = ahead_of_sanitizers() else { return };
    pipe.write_all(b"#error no\n").unwrap();
    drop(pipe);
    assert_eq!(running.0.wait().unwrap().code(), Some(3));
}
