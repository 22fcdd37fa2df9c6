//! Bad usage, bad input and a broken machine: the message and the exit code.

use std::fs::File;

use crate::support::{Desk, GATE, task, testcase};

#[test]
fn bad_usage_exits_2_says_why_and_writes_nothing() {
    let desk = Desk::with(GATE);
    desk.write("notes.txt", "mine");
    desk.write("64.yml", task("p.c", "LP64"));
    desk.write("lost.yml", task("lost.c", "LP64"));
    desk.write("odd.prp", "CHECK( init(main()), LTL(G valid-free) )\n");
    desk.write("bad.xml", testcase(&["seven"]));
    desk.write("two/a.xml", testcase(&["1"]));
    desk.write("two/b.xml", testcase(&["2"]));
    let before = desk.names("");
    for (words, message) in [
        ("", "Usage:"),
        ("run", "<PROGRAM>"),
        ("run missing.c", "cannot read missing.c"),
        ("run notes.txt", "give C or C++ sources"),
        ("run two", "give C or C++ sources"),
        ("run lost.yml", "lost.c"),
        ("run 64.yml --m32", "leave out --m32"),
        ("run p.c --jobs many", "or auto"),
        ("run p.c --jobs 0", "from 1 to"),
        ("run p.c --strategy best", "classic"),
        ("run p.c --executor quick", "reset"),
        ("run p.c --goal branch", "`branches`"),
        ("run p.c --goal odd.prp", "odd.prp"),
        ("run p.c --time 0", "from 1ms"),
        ("run p.c --time soon", "such as 90"),
        ("run p.c --max-executions 0", "from 1"),
        ("run p.c --seed x", "--seed"),
        ("run p.c --fill 256", "0 to 255"),
        ("run p.c --disable cache,luck", "typed-descent"),
        ("run p.c --max-trace 0", "from 1"),
        ("run p.c --max-stack-depth 1T", "from 1"),
        ("run p.c --max-input-bytes 4G", "32M"),
        ("run p.c --max-steps many", "whole number"),
        ("run p.c --max-memory 1", "from 1M"),
        ("run p.c --run-timeout 0", "from 1ms"),
        ("run p.c --resume --force", "cannot be used with"),
        ("run p.c --seeds missing", "missing"),
        ("run p.c --seeds bad.xml", "bad.xml:3"),
        ("run p.c --out notes.txt", "notes.txt"),
        ("run p.c --record p.c", "would overwrite"),
        ("run p.c --record ./notes.txt", "would overwrite"),
        ("run p.c --record two", "is a folder"),
        ("run p.c --record missing/r.jsonl", "does not exist"),
        ("run p.c --record slalom-out/summary.json", "results are written there"),
        ("run p.c --record slalom-out/test-suite/r", "results are written there"),
        ("replay p.c missing", "missing"),
        ("replay p.c two --keep-binary p.c", "would overwrite"),
        ("replay p.c two --keep-binary missing/debug", "cannot write"),
        ("trace p.c two", "give one test"),
    ] {
        desk.slalom(2, words).has(message);
        assert_eq!(desk.names(""), before, "{words}");
    }
    assert_eq!((desk.read("p.c"), desk.read("notes.txt")), (GATE.into(), "mine".into()));
}

#[test]
fn help_and_version_succeed() {
    let desk = Desk::with(GATE);
    desk.slalom(0, "--version").has(env!("CARGO_PKG_VERSION"));
    desk.slalom(0, "run --help").has("--max-memory");
}

#[test]
fn a_program_that_does_not_build_exits_3_with_the_compilers_message() {
    let desk = Desk::with("int main(void) { return misspelt; }\n");
    desk.write("t.xml", testcase(&[]));
    for words in ["run p.c", "replay p.c t.xml", "trace p.c t.xml"] {
        desk.slalom(3, words).has("p.c:1:").has("misspelt");
    }
    desk.write("p.c", "static int helper(void) { return 0; }\n");
    desk.slalom(3, "run p.c").has("main");
}

#[test]
fn a_missing_compiler_exits_4_and_names_its_package() {
    let desk = Desk::with(GATE);
    desk.expect(4, desk.command("run p.c").env("PATH", desk.path("tmp"))).has("clang-19");
}

#[test]
fn a_missing_temporary_folder_exits_4() {
    let desk = Desk::with(GATE);
    desk.expect(4, desk.command("run p.c").env("TMPDIR", desk.path("gone"))).has("TMPDIR");
}

#[test]
fn a_full_disk_exits_4() {
    let desk = Desk::with(GATE);
    desk.slalom(4, "run p.c --max-executions 5000 --record /dev/full").has("No space left");
    let full = File::options().write(true).open("/dev/full").unwrap();
    desk.expect(4, desk.command("replay p.c slalom-out --json").stdout(full)).has("No space left");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::with(GATE);
    desk.write("t.xml", testcase(&["1"]));
    for words in ["run p.c --max-executions 5000", "replay p.c t.xml", "trace p.c t.xml", "-h"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        desk.expect(0, desk.command(words).stdout(writer.try_clone().unwrap()).stderr(writer));
    }
    assert_eq!(desk.summary()["stop_reason"], "covered");
}
