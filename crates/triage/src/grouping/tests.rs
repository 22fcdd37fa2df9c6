//! Stacks in small programs, written as the text at each frame's position.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use tempfile::TempDir;

use super::{Failure, Origin, Sources, Unit};
use crate::Frame;
use crate::project::Project;

/// A process can have only one libclang at a time.
static LIBCLANG: Mutex<()> = Mutex::new(());

const PRELUDE: &str = "#include <assert.h>\n#include <signal.h>\n#include <stdio.h>
#include <stdlib.h>\n#include <string.h>
typedef unsigned char u8;
struct reader { const u8 *data; size_t at, size; int slots[4]; };
int level, *counts, *sums;
void work(void);
";

/// The origin of a stack in `code`. Each frame is a function, and the text that starts at it.
fn origin(code: &str, failure: Failure, stack: &[(&str, &str)]) -> Origin {
    let (folder, text) = (TempDir::new().expect("a folder"), format!("{PRELUDE}{code}"));
    let path = folder.path().join("p.c");
    fs::write(&path, &text).expect("a file");
    let frame = |&(function, at): &(&str, &str)| {
        let start = text.find(&format!("{function}(")).expect("the function");
        let before = &text[..start + text[start..].find(at).expect("the text")];
        let column = before.rsplit('\n').next().unwrap_or_default().len() as u32 + 1;
        let (file, line) = (path.display().to_string(), before.split('\n').count() as u32);
        Frame { file, line, column, function: function.into() }
    };
    let frames = stack.iter().map(frame).collect();
    let unit = Unit { path: path.clone(), flags: vec!["-w".into()], is_generated: false };
    let sources = Sources::new(vec![unit], &[path]);
    let _alone = LIBCLANG.lock();
    let origin = sources.origin(failure, frames);
    assert_eq!(sources.fault(), None);
    origin
}

/// Checks, for each definition of `f` that fails at some text, whether its caller is blamed.
#[track_caller]
fn check_helpers(failure: Failure, expected: bool, cases: &[(&str, &str)]) {
    let is_wrong = |&&(code, at): &&(&str, &str)| {
        let code = format!("{code}\nvoid caller() {{ if (level > 3) ((void (*)())f)(); }}");
        (origin(&code, failure, &[("f", at), ("caller", "((void")]).function == "caller")
            != expected
    };
    assert_eq!(cases.iter().filter(is_wrong).collect::<Vec<_>>(), Vec::<&(&str, &str)>::new());
}

#[test]
fn a_function_that_only_reports_or_checks_is_a_helper() {
    check_helpers(
        Failure::Call,
        true,
        &[
            (
                "void f(void) { if (level) work(); for (int i = 0; i < 3; i++) puts(\"!\"); abort(); }",
                "abort",
            ),
            ("void f(void) { raise(SIGABRT); }", "raise"),
            ("void f(void) { __builtin_trap(); }", "__builtin"),
            ("void f(void) { *(volatile int *)0 = 1; }", "= 1"),
            ("void f(int ok) { assert(ok); }", "assert"),
            ("void f(int *p) { if (!p) { work(); exit(2); } }", "exit"),
            (
                "void f(int a, int b) { if (a == b) return; printf(\"%d\", 5 * a); abort(); }",
                "abort",
            ),
            (
                "void f(int rank, const char *why) { if (rank > 3) { puts(why); abort(); } }",
                "abort",
            ),
            ("void f(int rank, const char *why) { puts(why); if (rank > 3) abort(); }", "abort"),
            ("void f(struct reader *r, size_t n) { if (r->size - r->at < n) abort(); }", "abort"),
            (
                "void *f(size_t n) { void *p = malloc(n ? n : 1); if (!p) abort(); return p; }",
                "abort",
            ),
        ],
    );
}

#[test]
fn a_function_with_a_rule_of_its_own_is_to_blame() {
    check_helpers(
        Failure::Call,
        false,
        &[
            ("void f(int n) { assert(n < 100); }", "assert"),
            ("void f(const u8 *p) { if (p[1]) abort(); }", "abort"),
            ("void f(const char *s) { if (strlen(s) > 9) { puts(s); abort(); } }", "abort"),
            ("void f(int n) { if (n > level) abort(); }", "abort"),
            ("int f(int a, int b) { assert(b); return a / b; }", "assert"),
            ("void f(int n) { if (!n) abort(); work(); }", "abort"),
            ("void f(int n) { switch (n) { case 0: return; default: abort(); } }", "abort"),
            ("void f(const u8 *p) { while (*p) if (*p++ == 1) return; abort(); }", "abort"),
        ],
    );
}

#[test]
fn a_function_that_only_chooses_whom_to_pass_its_message_to_is_a_helper() {
    let is_helper = |body: &str| {
        let code = format!(
            "void (*handler)(const char *); int is_strict(void);
void die(const char *why) {{ puts(why); abort(); }}
void fail(const char *why, int rank) {{ {body} }}
void parse(const u8 *p) {{ if (p[0] > 7) fail(\"bad\", p[1]); }}"
        );
        let stack = [("die", "abort"), ("fail", "die("), ("parse", "fail")];
        origin(&code, Failure::Call, &stack).function == "parse"
    };
    // Each calls another function too, so it is no mere check.
    assert!(is_helper("if (handler) handler(why); else die(why);"));
    assert!(is_helper("if (!handler) die(why); work();"));
    for own_rule in [
        "if (handler) handler(why); else die(\"lost\");",
        "if (rank > 3) die(why); else work();",
        "if (level) die(why); else work();",
        "if (is_strict()) die(why); else work();",
        "while (handler) die(why); work();",
        "counts = 0; if (handler) handler(why); else die(why);",
    ] {
        assert!(!is_helper(own_rule), "{own_rule}");
    }
}

#[test]
fn a_function_that_only_loads_or_copies_is_a_helper() {
    check_helpers(
        Failure::Access,
        true,
        &[
            ("int f(const u8 *p) { return p[0] << 8 | p[1]; }", "p[1]"),
            (
                "int f(const u8 p[4], int at) { int v; memcpy(&v, p + at, sizeof v); return v; }",
                "memcpy",
            ),
            ("int f(struct reader *r) { return r->data[r->at++]; }", "data["),
            ("int f(const u8 **p) { int v = **p; *p += 1; return v; }", "**p;"),
            ("void f(u8 *p, int v) { *p++ = v; *p = v >> 8; }", "= v >>"),
            ("void f(u8 *a, u8 *b, int n) { if (n) memmove(a, b, n); }", "memmove"),
            ("void f(u8 *a, u8 *b, int n) { for (int i = 0; i < n; i++) a[i] = b[i]; }", "b[i]"),
            ("int g(u8 *p) { return *p; } int f(u8 *p) { return g(p) | p[1] << 8; }", "p[1]"),
            ("void f(void *p) { if (p) free(p); }", "free"),
        ],
    );
}

#[test]
fn a_function_with_a_buffer_or_a_bound_of_its_own_is_to_blame() {
    check_helpers(
        Failure::Access,
        false,
        &[
            ("int f(int i) { return counts[i]; }", "counts"),
            ("int f(struct reader *r, int i) { return r->slots[i]; }", "slots"),
            ("int f(const u8 *p) { return p[6]; }", "p[6]"),
            ("int f(const u8 *p, int size) { return p[0]; }", "p[0]"),
            ("int f(const u8 *p, int n) { return n < 1 ? 0 : p[0] + p[1]; }", "p[1]"),
            (
                "int f(u8 *p, int n) { int s = 0; for (int i = 0; i <= n; i++) s += p[i]; return s; }",
                "p[i]",
            ),
            ("void f(char *a, char *b) { while (*b) *a++ = *b++; }", "= *b"),
            ("void f(u8 *p, int n) { u8 own[8]; memcpy(own, p, n); }", "memcpy"),
            ("char *f(char *s) { char *d = malloc(strlen(s)); return strcpy(d, s); }", "strcpy"),
            ("int f(int *p) { free(p); return *p; }", "*p;"),
        ],
    );
}

#[test]
fn a_block_belongs_to_the_first_function_that_could_lose_it() {
    check_helpers(
        Failure::Call,
        true,
        &[
            ("void *f(int n) { return calloc(n, 1); }", "calloc"),
            ("int *f(int v) { int *p = malloc(4); if (!p) return 0; *p = v; return p; }", "malloc"),
        ],
    );
    check_helpers(
        Failure::Call,
        false,
        &[
            ("void f(int n) { void *p = malloc(n); }", "malloc"),
            ("void *f(int n) { void *p = malloc(n); if (n == 1) return 0; return p; }", "malloc"),
            ("void *f(u8 *p) { return malloc(p[0] << 24); }", "malloc"),
        ],
    );
}

#[test]
fn a_caller_that_gives_a_check_its_condition_is_to_blame() {
    let code = "void die(void) { abort(); }\nvoid check(int ok) { if (!ok) die(); }
void parse(const u8 *p) { work(); check(p[0] < 5); }\nvoid top(const u8 *p) { parse(p); }";
    let stack = [("die", "abort"), ("check", "die"), ("parse", "check"), ("top", "parse")];
    assert_eq!(origin(code, Failure::Call, &stack).function, "parse");
    assert_eq!(origin(code, Failure::Local, &stack).function, "die");
}

#[test]
fn accesses_that_share_a_mistake_share_a_line() {
    for (body, one, other, is_shared) in [
        ("counts[i] += 1;\nsums[i] = 2;", "+= 1", "= 2", true),
        ("counts[i]++;\nif (j)\nj = sums[i];", "++", "sums", true),
        ("j = p[i];\nj += p[i + 1];", "p[i]", "p[i + 1]", true),
        ("j = p[2];\nj += p[3];", "p[2]", "p[3]", true),
        ("memcpy(counts, p, i);\ncounts[i] = 0;", "memcpy", "= 0", true),
        ("while (*p) {\nif (*p == 9) {\nj = p[2];\np += 3;\n} else p++;\n}", "*p)", "p[2]", true),
        ("counts[i] = 1;\ncounts[j] = 2;", "= 1", "= 2", false),
        ("counts[p[0]] = 1;\nsums[p[1]] = 2;", "= 1", "= 2", false),
        ("counts[i] = 1;\ni = j;\nsums[i] = 2;", "= 1", "= 2", false),
        ("if (j) counts[i] = 1;\nelse sums[i] = 2;", "= 1", "= 2", false),
        ("counts[i] = 1;\nif (i < 9) sums[i] = 2;", "= 1", "= 2", false),
        ("if (p[0] == 1) j = p[4];\nif (p[0] == 2) j = p[8];", "p[4]", "p[8]", false),
        ("j = p[4];\nif (i < 8) return;\nj = p[8];", "p[4]", "p[8]", false),
        ("switch (j) {\ncase 1: counts[i] = 1;\ncase 2: sums[i] = 2; }", "= 1", "= 2", false),
        ("j = p[4];\nfree(p);\nj = p[0];", "p[4]", "p[0]", false),
    ] {
        let code = format!("void f(u8 *p, int i, int j) {{\n{body}\n}}");
        let [one, other] = [one, other].map(|at| origin(&code, Failure::Access, &[("f", at)]).line);
        assert_eq!(one == other, is_shared, "{body}");
    }
}

#[test]
fn cycles_that_can_reach_each_other_are_one_recursion() {
    let code = "typedef int Reader(int); Reader value;
int apart(int n) { return apart(n + 1); }
int list(int n) { return value(n); }
int map(int n) { return value(n) + apart(n); }
Reader *readers[] = {list, map};
int value(int n) { return readers[n & 1](n); }";
    let name = |cycle: &[_]| origin(code, Failure::Recursion, cycle).function;
    assert_eq!(name(&[("list", "value"), ("value", "readers")]), "list");
    assert_eq!(name(&[("value", "readers"), ("map", "value")]), "list");
    assert_eq!(name(&[("apart", "apart")]), "apart");
}

#[test]
fn files_are_named_from_the_checkout_or_else_from_the_folder_that_holds_them_all() {
    let folder = TempDir::new().expect("a folder");
    let root = folder.path().canonicalize().expect("a path");
    let files = ["lib/a/read.c", "lib/b/read.c"].map(|name| root.join(name));
    let name = |file: &Path| Project::of(&files).name(file);
    assert_eq!(name(&files[0]), "a/read.c");
    assert_eq!(name(&root.join("include/read.h")), "read.h");
    for checkout in [".git", "lib/a/.git"] {
        fs::create_dir_all(root.join(checkout)).expect("a folder");
        assert_eq!(name(&files[0]), "lib/a/read.c");
    }
}
