//! `--function` and `slalom.h`, through the real binary.

#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

mod guesses;
mod objects;
mod sequences;
mod units;

use std::process::Command;

use crate::support::{Desk, in_repository};

const HARNESS: &str = "slalom-out/harness.c";

/// A static function with two branches and a crash, beside both kinds of entry.
const OWN_ENTRIES: &str = "#include <stddef.h>
static int check(const char *data, size_t size) {
  if (size == 3) return *(volatile int *)0;
  return data != 0;
}
int LLVMFuzzerTestOneInput(const char *data, size_t size) { return check(data, size); }
int main(void) { return 0; }
";

/// The words after `slalom` of the command in a harness's first comment.
fn saved_command(desk: &Desk) -> String {
    let text = desk.read(HARNESS);
    text.lines().find_map(|line| line.strip_prefix(" *   slalom ")).unwrap().to_owned()
}

#[test]
fn correct_code_passes_on_every_shape_of_argument() {
    let desk = Desk::with(include_str!("correct.c"));
    let functions =
        "scalars text bytes wide stated unpack table shapes links counted nameless visit";
    for function in functions.split(' ') {
        let words = format!("run p.c --function {function} --max-executions 3000 --force");
        let said = desk.slalom(0, &words).stdout;
        assert!(
            !said.contains("p.c:"),
            "{}
{said}",
            desk.read(HARNESS)
        );
        let mut gcc = Command::new("gcc");
        desk.expect(
            0,
            gcc.args(["-fsyntax-only", "-Werror", "-I.", HARNESS]).current_dir(desk.path("")),
        );
    }
}

#[test]
fn the_search_reaches_into_structs_and_only_the_users_branches_count() {
    let desk = Desk::with(
        "enum unit { METRE = 3, MILE = 70 };
         struct leg { enum unit unit; long length; struct leg *next; };
         int plan(struct leg *leg, const short *stops, unsigned count) {
           if (leg->next && leg->next->unit == MILE && leg->next->length == -123456) return 1;
           if (count == 5 && stops[4] == 777) return 2;
           return 0;
         }",
    );
    for model in ["", "--m32"] {
        let words = format!("run p.c --function plan --max-executions 50000 --force {model}");
        desk.slalom(0, &words).has("10 of 10 branches");
    }
}

#[test]
fn a_static_function_is_tested_and_named_as_its_file_was_given() {
    let desk = Desk::with("");
    desk.write("src/lib.c", OWN_ENTRIES);
    desk.write("harness.c", OWN_ENTRIES);
    for path in ["src/lib.c", "src/../src/lib.c", "harness.c"] {
        let words = format!("run {path} --function check --max-executions 5000 --force");
        desk.slalom(0, &words).has("2 of 2 branches").has(&format!(" {path}:3"));
    }
}

#[test]
fn the_saved_command_carries_the_suite_over_and_edits_are_kept() {
    let desk = Desk::with("int main(void) { return 0; }\nint limit(void) { return LIMIT; }");
    desk.write("old.c", "int old(s, n) char *s; short n; { return n == limit() ? s[0] : 0; }");
    desk.slalom(0, "run p.c old.c -DLIMIT=9 --function old --max-executions 20000").has("2 of 2");
    let edited = desk.read(HARNESS) + "/* mine */\n";
    desk.write(HARNESS, &edited);
    desk.slalom(0, "replay slalom-out/harness.c p.c old.c slalom-out -DLIMIT=9").has("2 of 2");
    let again = saved_command(&desk).replace("--resume", "--resume --max-executions 100");
    let again = again.replace("\"${D_LIMIT?}\"", "9");
    desk.slalom(0, &again).has("2 of 2");

    desk.slalom(0, "run p.c old.c -DLIMIT=9 --function old --max-executions 10 --force")
        .has("slalom-out/harness-2.c");
    assert_eq!(desk.read(HARNESS), edited);
    desk.slalom(2, "run slalom-out/harness.c --function old --force").has("leave out --function");
}

#[test]
fn what_cannot_be_made_is_named_and_left_as_a_gap() {
    let desk = Desk::with(
        "struct secret;
         union word { int i; float f; };
         int hard(int n, struct secret *key, union word w, int (*cmp)(int, int), ...) {
           return n == 4 ? 1 : n;
         }",
    );
    (desk.slalom(2, "run p.c --function hard"))
        .has("`key` (struct secret *): what it points at is opaque")
        .has("variable arguments");
    let command = saved_command(&desk) + " --max-executions 5000";
    desk.slalom(3, &command).has("TODO: give `key` a value");
    let text = desk.read(HARNESS);
    let kept: Vec<_> = text.lines().filter(|line| !line.starts_with("#error")).collect();
    desk.write(HARNESS, kept.join("\n"));
    desk.slalom(0, &command).has("2 of 2 branches");
}

#[test]
fn a_wrong_name_or_a_broken_source_is_explained() {
    let desk = Desk::with("int elsewhere(int);\nint parse_header(int x) { return x; }");
    desk.slalom(2, "run p.c --function parse_haeder").has("did you mean parse_header?");
    desk.slalom(2, "run p.c --function elsewhere").has("add the C file that defines it");
    desk.slalom(2, "run p.c --function main").has("--input");
    desk.write("p.c", "int f(missing_t x) { return x; }");
    desk.slalom(3, "run p.c --function f").has("p.c:1:7").has("missing_t");
}

#[test]
fn the_header_is_strict_c99_and_keeps_its_promises() {
    let desk = Desk::with(include_str!("header.c"));
    desk.write("slalom.h", desk.slalom(0, "header").stdout);
    for compiler in ["gcc -O2", "gcc -m32", "clang-19"] {
        let flags = "-std=c99 -pedantic -Wall -Wextra -Wconversion -Wshadow -Werror -I. p.c -o p";
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("{compiler} {flags} && ./p")).current_dir(desk.path(""));
        desk.expect(0, &mut shell);
    }
}

#[test]
fn an_overrun_is_seen_in_a_binary_and_again_through_the_saved_harness() {
    let desk = Desk::with(
        "static int last(const char *data, unsigned size) { return size == 7 ? data[size] : 0; }
         int main(void) { return last(\"\", 0); }",
    );
    let mut compiler = Command::new(env!("CARGO_BIN_EXE_slalom-cc"));
    desk.expect(0, compiler.args(["p.c", "-o", "program"]).current_dir(desk.path("")));
    let first = "run program --function last --sanitize address --max-executions 3000";
    desk.slalom(0, first).has("heap-buffer-overflow").has("p.c:1");
    let again = saved_command(&desk) + " --max-executions 3000";
    desk.slalom(0, &again).has("heap-buffer-overflow").has("p.c:1");
}

#[test]
fn the_example_harness_finds_its_overflow() {
    let desk = Desk::with(&std::fs::read_to_string(in_repository("examples/ring.c")).unwrap());
    desk.slalom(0, "run p.c --max-executions 20000");
    desk.slalom(0, "replay p.c slalom-out --sanitize address")
        .has("heap-buffer-overflow")
        .has("p.c:18");
}

#[test]
fn a_harness_is_told_by_its_code_however_it_is_saved() {
    let desk =
        Desk::with("static int twice(int x) { return x > 5 ? 2 * x : 0; }\nint main(void) {}\n");
    desk.write(
        "one.c",
        "#include \"slalom.h\"\n/* Called by main(). */\nint one(void) { return 1; }\n",
    );
    let harness: &[u8] = b"\xef\xbb\xbf#include <slalom.h>\r
#define main original_main\r
#include \"p.c\" /* Jos\xe9 */\r
#undef main\r
#if 0\r
#include \"one.c\"\r
#endif\r
int one(void), __VERIFIER_nondet_int(void);\r
int main(void) { return twice(__VERIFIER_nondet_int()) + one(); }\r
";
    desk.write("h.c", harness);
    desk.slalom(0, "run one.c h.c p.c --sanitize none --max-executions 200").has("2 of 2 branches");
}
