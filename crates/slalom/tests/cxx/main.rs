//! C++, and the parts of libFuzzer's interface beyond its entry.
#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::Value;

use crate::support::{Desk, Printed, in_repository, lacks};

const BOX: &str = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all --die-with-parent";

fn desk_with(program: &str) -> Desk {
    let (desk, folder) = (Desk::with(""), in_repository("crates/slalom/tests/cxx/programs"));
    desk.write(program, std::fs::read(folder.join(program)).unwrap());
    desk
}

/// Searches a program, and checks that the findings are those that its comments announce.
#[track_caller]
fn finds_marked(program: &str, flags: &str) -> (Desk, Printed) {
    let desk = desk_with(program);
    let printed = desk.slalom(0, &format!("run {program} --seed 1 {flags}"));
    let mark = |(line, text): (u64, &str)| {
        Some((line, text.split_once("/* BUG: ")?.1.split(' ').next()?.to_owned()))
    };
    let planted: Vec<_> = (1..).zip(desk.read(program).lines()).filter_map(mark).collect();
    let place =
        |it: &Value| (it["line"].as_u64().unwrap(), it["kind"].as_str().unwrap().to_owned());
    let mut found: Vec<_> =
        desk.summary()["findings"].as_array().unwrap().iter().map(place).collect();
    found.sort();
    assert_eq!(found, planted, "{}", printed.stdout);
    (desk, printed)
}

#[track_caller]
fn shell(desk: &Desk, code: i32, script: &str) -> Printed {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(desk.path("")).env("TMPDIR", desk.path("tmp"));
    desk.expect(code, &mut command)
}

#[test]
fn bugs_are_found_at_their_lines_and_fail_their_exported_tests() {
    let (desk, printed) = finds_marked("bugs.cc", "--max-executions 20K -- -std=c++14");
    printed
        .has("in shapes::Circle::draw")
        .has("nothing catches this `std::logic_error`: too round");
    if lacks("bwrap", Command::new("sh").args(["-c", &format!("{BOX} true")])) {
        return;
    }
    let exported = desk.slalom(0, "export").stdout;
    let build = exported.lines().find_map(|line| Some(&line[line.find("clang-19 ")?..])).unwrap();
    let run = format!("{BOX} --bind \"$PWD\" \"$PWD\" slalom-out/regression");
    let result = shell(&desk, 1, &format!("{build}\n{run}"));
    result.has("(uncaught-exception at bugs.cc:16): died of signal 6");
    assert_eq!(result.stdout.matches(" at bugs.cc:").count(), 5, "{}", result.stdout);
}

#[test]
fn only_the_users_branches_count_and_a_templates_once() {
    let desk = desk_with("counted.cc");
    desk.slalom(0, "run counted.cc --seed 1 --max-executions 500 --sanitize none")
        .has(" 5 of 5 branches");
    // The library has dozens more.
    assert_eq!(desk.summary()["coverage"]["conditions"]["total"], 12);
    desk.slalom(0, "replay counted.cc slalom-out --sanitize none").has(" 5 of 5 branches");
    desk.slalom(0, "report slalom-out --lcov cover.info");
    let lcov = desk.read("cover.info");
    assert_eq!(lcov.matches("SF:").count(), 1, "{lcov}");
    assert!(lcov.contains("FN:7,sign\n") && lcov.contains("BRF:5\nBRH:5"), "{lcov}");
}

#[test]
fn every_build_keeps_the_ways_of_exceptions() {
    let printed = desk_with("unwinding.cc").slalom(0, "build unwinding.cc --sanitize none");
    assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
}

#[test]
fn a_coroutine_has_sanitizers() {
    finds_marked("coroutine.cc", "--max-executions 2K -- -std=c++20");
}

#[test]
fn the_solver_follows_a_value_through_a_string_and_an_exception() {
    finds_marked("solved.cc", "--max-executions 400K --sanitize none");
}

#[test]
fn descent_works_on_the_numbers_of_a_data_provider() {
    finds_marked("provided.cc", "--max-executions 100K --sanitize none --disable solver");
}

#[test]
fn a_table_that_is_built_on_first_use_gets_into_the_snapshot() {
    finds_marked("lazy.cc", "--max-executions 10K --sanitize none --disable raised-limits,solver");
}

#[test]
fn a_custom_mutator_and_crossover_make_inputs_and_are_not_under_test() {
    let flags = "--max-executions 30K --sanitize none --disable solver";
    finds_marked("mutator.c", flags).1.has(" 12 of 12 branches");
}

#[test]
fn a_harness_can_be_in_an_object_from_another_compiler() {
    let desk = Desk::with("void abort(void);\nvoid check(int byte) { if (byte == 42) abort(); }");
    let harness = "#include <stddef.h>\nstatic int *ready;\nextern \"C\" {\nvoid check(int);
        int LLVMFuzzerInitialize(int *, char ***) { ready = new int(1); return 0; }
        int LLVMFuzzerTestOneInput(const char *data, size_t size) {
          if (ready && size) check(*data);
          return 0;
        }\n}";
    desk.write("entry.cc", harness);
    shell(&desk, 0, "g++ -c entry.cc && ar rc entry.a entry.o");
    desk.slalom(0, "run entry.a p.c --seed 1 --max-executions 2000 --sanitize none")
        .has("abort at p.c:2");
}

#[test]
fn the_compiler_wrapper_keeps_cxx_and_no_harness_is_written_for_it() {
    let desk = Desk::with("");
    symlink(env!("CARGO_BIN_EXE_slalom-cc"), desk.path("slalom-c++")).unwrap();
    let library = "namespace n { int f(auto x) { if (x == 42) throw x; return 0; } }
        int g(char byte) { return n::f(byte); }";
    desk.write("lib.cpp", library);
    let harness = "int g(char);
        extern \"C\" int LLVMFuzzerTestOneInput(char *data, long size) { return size && g(*data); }";
    desk.write("entry.cxx", harness);
    shell(
        &desk,
        0,
        "./slalom-c++ -std=c++20 -O2 -c lib.cpp && ./slalom-c++ entry.cxx lib.o -o fuzz",
    );
    desk.slalom(0, "run fuzz --seed 1 --max-executions 2000 --sanitize none")
        .has("in n::f")
        .has("nothing catches this `char`");
    desk.slalom(2, "run lib.cpp --function g --force").has("writes harnesses only for C");
}
