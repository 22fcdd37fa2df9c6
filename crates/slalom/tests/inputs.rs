//! `--input`, `--arg` and `--max-length`, through the real binary.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

#[allow(dead_code, reason = "other tests use the rest")]
#[path = "cli/support.rs"]
mod support;

use support::{Desk, Printed};

/// Crashes only with the fixed argument, a searched one, and the right file and stdin.
const TOOL: &str = r#"#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
  char magic[4];
  if (argc < 4 || strcmp(argv[1], "-d") || argv[2][0] != 'q') return 1;
  FILE *file = fopen(argv[argc - 1], "rb");
  if (fread(magic, 1, 4, file) != 4 || memcmp(magic, "TOOL", 4)) return 2;
  if (getchar() == '!') return *(volatile int *)0;
  return 0;
}
"#;

const FUZZER: &str =
    "int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return size > 7; }";

fn slalom(desk: &Desk, words: &str, code: i32) -> Printed {
    Printed::of(desk.command(words).output().unwrap(), code)
}

#[test]
fn a_crash_behind_three_streams_is_found_and_its_command_replays_it() {
    let desk = Desk::with(TOOL);
    let flags = "--input stdin,argv --input file --arg -d --max-length 16";
    let printed = slalom(&desk, &format!("run p.c --seed 1 --max-executions 30000 {flags}"), 0);
    let text = printed.stdout + &printed.stderr;
    let command = text.lines().find_map(|line| line.split_once("slalom replay ")).expect(&text).1;
    assert!(command.contains("--input stdin,argv,file --arg=-d --max-length 16"), "{command}");
    let replayed = desk.command(&format!("replay {command}")).output().unwrap();
    assert!(String::from_utf8_lossy(&replayed.stdout).contains("SIGSEGV"), "{replayed:?}");
}

#[test]
fn a_trace_shows_a_raw_file_as_a_few_escaped_lines() {
    let desk = Desk::with(FUZZER);
    desk.write("raw", [&b"one\n\x1b[2J\"\xff\n"[..], &[b'x'; 1000]].concat());
    let printed = slalom(&desk, "trace p.c raw", 0);
    printed.has("data: 1011 bytes\n  \"one\\n\"\n  \"\\x1b[2J\\\"\\xff\\n\"\n");
    printed.has("... and 680 more bytes").has("1011 > 7 is true");
    assert!(printed.stdout.lines().count() < 20);
}

#[test]
fn an_argument_that_names_the_file_asks_for_one() {
    let desk = Desk::with(TOOL);
    desk.write("raw", "TOOL");
    let printed = slalom(&desk, "trace p.c raw --arg -d --arg q --arg @@", 0);
    printed.has("file: 4 bytes").has("-1 == 33 is false");
}

#[test]
fn bad_flags_say_what_is_allowed() {
    let desk = Desk::with(FUZZER);
    slalom(&desk, "run p.c --input socket", 2).has("stdin, file, argv");
    slalom(&desk, "run p.c --max-length 0", 2).has("from 1 to 1M");
}

#[test]
fn a_compiler_flag_is_named_whole_and_sent_after_the_dashes() {
    let desk = Desk::with(FUZZER);
    for flag in ["-std=c99", "-pthread", "-O2", "-Wall", "-fno-builtin"] {
        slalom(&desk, &format!("run p.c {flag}"), 2).has(&format!("slalom run ... -- {flag}"));
    }
    slalom(&desk, "replay p.c out -m32", 2).has("`--m32`");
}

#[test]
fn temporary_files_are_made_in_the_scratch_folder() {
    let desk = Desk::with(
        r#"#define _GNU_SOURCE
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int LLVMFuzzerTestOneInput(const char *data, size_t size) {
          char a[] = "/tmp/aXXXXXX", b[] = "/var/tmp/XXXXXX.c", c[] = "/tmp/XXXXXX";
          char d[] = "/tmp//XXXXXX";
          int number = mkstemp(a);
          if (number < 0 || mkstemps(b, 2) < 0 || mkostemp(c, 0) < 0) abort();
          if (!mkdtemp(d) || fputc('x', tmpfile()) != 'x' || write(number, data, size) < 0) abort();
          return fgetc(fopen(a, "r")) == 'Q' ? *(volatile int *)0 : 0;
        }"#,
    );
    desk.write("seeds/q", "Q");
    for flags in ["--m32", "--sanitize address"] {
        let words = format!("run p.c --seeds seeds --max-executions 100 --force {flags}");
        let printed = slalom(&desk, &words, 0);
        printed.has("p.c:11");
        assert_eq!(desk.summary()["findings"].as_array().unwrap().len(), 1, "{}", printed.stdout);
    }
}

#[test]
fn a_long_seed_is_mutated_where_the_program_looks() {
    let desk = Desk::with(
        "#include <stdlib.h>
        int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {
          if (size == 20000 && (data[13721] << 16 | data[13722] << 8 | data[13723]) == 0x91d37a) abort();
          return 0;
        }",
    );
    desk.write("long", vec![b'.'; 20_000]);
    let findings = |flags: &str| {
        let flags = format!(
            "--sanitize none --solver none --disable fields,descent,indirect,grammar {flags}"
        );
        slalom(
            &desk,
            &format!("run p.c --seeds long --seed 2 --max-executions 30000 --force {flags}"),
            0,
        );
        desk.summary()["findings"].as_array().unwrap().len()
    };
    assert_eq!([findings(""), findings("--disable windows")], [1, 0]);
}

#[test]
fn nesting_without_a_limit_overflows_the_stack_if_inputs_may_be_long() {
    let desk = Desk::with(
        "static const char *at, *end;
        static int negations(void) {
          if (end - at < 2 || at[0] != '!' || at[1] != ' ') return 0;
          at += 2;
          return negations() + 1;
        }
        int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
          at = data, end = data + size;
          return negations() < 0;
        }",
    );
    slalom(&desk, "run p.c --sanitize none --seed 1 --max-length 1M --max-executions 30000", 0);
    assert_eq!(desk.summary()["findings"][0]["kind"], "stack-overflow");
}
