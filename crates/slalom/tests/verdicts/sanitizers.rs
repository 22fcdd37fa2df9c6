//! Which sanitizers are on, and what the user's own flags and macros do to them.

use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use crate::assert_finds;
use crate::support::Desk;

/// Has three mistakes, none of which crashes.
const QUIET: &str = "#include <stdio.h>
#include <stdlib.h>
static int read_past(void) {
  char *block = calloc(5, 1), byte = block[5];
  return free(block), byte;
}
static int lose(void) { return malloc(40) == NULL; }
static void read_unset(void) {
  int *flags = malloc(sizeof *flags);
  if (*flags & 4) puts(\"set\");
  free(flags);
}
int main(void) {
  switch (getchar()) {
    case 'p': return read_past();
    case 'l': return lose();
    case 'u': read_unset();
  }
}";
const OVERFLOW: (&str, &str) = ("heap-buffer-overflow", "read_past");

#[track_caller]
fn assert_quiet_finds(flags: &str, expected: &[(&str, &str)]) {
    let flags = format!("--input stdin --max-executions 50 {flags}");
    assert_finds(&Desk::with(QUIET), &["p", "l", "u"], &flags, expected);
}

#[test]
fn main_may_leak_by_default() {
    assert_quiet_finds("", &[OVERFLOW]);
}

#[test]
fn leak_and_memory_can_be_asked_for() {
    let expected =
        [OVERFLOW, ("memory-leak", "lose"), ("use-of-uninitialized-value", "read_unset")];
    assert_quiet_finds("--sanitize address,leak,memory", &expected);
}

#[test]
fn none_turns_them_off() {
    assert_quiet_finds("--sanitize none", &[]);
}

#[test]
fn the_users_own_flag_and_poisoning_hold() {
    let desk = Desk::with(
        "#include <sanitizer/asan_interface.h>
         static _Alignas(8) char pool[64];
         static void write_at(int index) {
           ASAN_POISON_MEMORY_REGION(pool + 32, 32);
           pool[index] = 1;
           ASAN_UNPOISON_MEMORY_REGION(pool + 32, 32);
         }
         int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {
           if (size > 0) write_at(data[0] % 64);
           return 0;
         }",
    );
    let flags = "--max-executions 50 -- -fsanitize=address,fuzzer";
    assert_finds(&desk, &["A", "0"], flags, &[("use-after-poison", "write_at")]);
}

#[test]
fn a_missing_runtime_exits_4_and_names_both_ways_out() {
    let (desk, path) = (Desk::with(QUIET), env::var("PATH").unwrap());
    desk.write(
        "bin/clang-19",
        "#!/bin/sh
         [ \"$1\" = -print-resource-dir ] && exec dirname \"$0\"
         PATH=${PATH#*:} exec clang-19 \"$@\"\n",
    );
    fs::set_permissions(desk.path("bin/clang-19"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{path}", desk.path("bin").display());
    let run = |code, flags| {
        let words = format!("run p.c --input stdin --max-executions 10 {flags}");
        desk.expect(code, desk.command(&words).env("PATH", &path))
    };
    run(4, "").has("libclang-rt-19-dev").has("--sanitize none");
    run(0, "--sanitize none");
}

#[test]
fn misalignment_is_reported_where_the_program_has_not_excused_it() {
    let desk = Desk::with(
        "struct header { char tag[3], flags; int length; };
         struct __attribute__((packed)) wire { char tag; int length; };
         static int load(const char *at) { return *(const int *)at; }
         __attribute__((always_inline))
         static inline int length(const struct header *header) { return header->length; }
         static int member(const char *at) { return ((const struct header *)at)->flags; }
         static int packed(const char *at) { return ((const struct wire *)at)->length; }
         __attribute__((no_sanitize(\"alignment\")))
         static int excused(const char *at) { return *(const int *)at; }
         static int empty(const char *start, long size) { return start + size == start; }
         int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
           static _Alignas(8) char bytes[16];
           length((void *)bytes), length((void *)(bytes + 4));
           if (size > 0 && *data == 'l') load(bytes + 1);
           if (size > 0 && *data == 'm') member(bytes + 2);
           return load(bytes + 4) + member(bytes) + packed(bytes) + excused(bytes + 1) + empty(0, 0);
         }",
    );
    let expected = [("misaligned-pointer-use", "load"), ("misaligned-pointer-use", "member")];
    assert_finds(&desk, &["l", "m"], "--max-executions 50", &expected);
}
