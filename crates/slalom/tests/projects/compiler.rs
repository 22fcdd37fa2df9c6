//! `slalom-cc` as a compiler.

use std::process::Command;

use crate::support::Desk;
use crate::{CALLEE, CALLER};

#[test]
fn it_does_not_load_llvm() {
    let listed = Command::new("ldd").arg(env!("CARGO_BIN_EXE_slalom-cc")).output().unwrap();
    let listed = String::from_utf8(listed.stdout).unwrap();
    assert!(listed.contains("libc.so") && !listed.contains("LLVM"), "{listed}");
}

#[test]
fn it_prints_and_fails_as_clang_does() {
    let desk = Desk::with(CALLEE);
    desk.write("bad.c", "int main(void) { return }\n");
    let alike = ["--version", "-E p.c", "-S -o - p.c", "-MM p.c", "-c p.c -o /dev/null"];
    let failing = ["", "-c bad.c", "bad.c", "p.c", "-c none.c", "-c p.c -o"];
    for (flags, code) in alike.map(|one| (one, 0)).into_iter().chain(failing.map(|one| (one, 1))) {
        let [ours, clangs] =
            ["slalom-cc", "clang-19"].map(|cc| desk.shell(code, &format!("{cc} {flags}")));
        assert_eq!((ours.stdout, ours.stderr), (clangs.stdout, clangs.stderr), "{flags}");
    }
}

#[test]
fn a_source_in_a_pipe_is_left_for_clang_to_read() {
    let desk = Desk::with("int main(void) { return 42; }");
    desk.shell(42, "bash -c 'slalom-cc -x c <(cat p.c)'; ./a.out");
}

#[test]
fn every_way_to_name_a_source_keeps_it() {
    let desk = Desk::with(CALLER);
    desk.write("a folder/f.txt", "int g(int), h(int);\nint f(int x) { return g(x) + h(x); }\n");
    desk.write("words", "-Werror -flto -O2 -c\r\n-x c \"a folder/f.txt\"\r\n");
    desk.write(
        "g.c",
        "int g(int x) { if (x == KEY && sizeof(enum { A }) == 1) return 7; return 0; }",
    );
    desk.write("h.c", "int h(int x) { if (x == 5) return 1; return 0; }\n");
    desk.write("key.h", "#define KEY (BASE + 1)\n");
    desk.shell(
        0,
        "slalom-cc @words; slalom-cc -E h.c -o h.i; slalom-cc -c p.c h.i
         slalom-cc -flto -s -fshort-enums -Wp,-DBASE=3 -include key.h p.o f.o h.o -xc - <g.c
         rm key.h g.c *.o",
    );
    desk.covers("a.out", 6);
}

#[test]
fn optimisation_and_fortification_leave_the_source_as_it_is() {
    let desk = Desk::with(
        "#include <ctype.h>\n#include <string.h>\nint __VERIFIER_nondet_int(void);
         int main(void) {
           char word[8];
           strcpy(word, __FILE__);
           if (toupper(__VERIFIER_nondet_int() & 127) == 'Q' - strcmp(word, \"p.c\")) return 1;
           return 0;
         }",
    );
    desk.shell(0, "slalom-cc -m32 -O2 -D_FORTIFY_SOURCE=2 p.c");
    desk.covers("a.out", 2);
    assert!(desk.summary().to_string().contains("ILP32"));
}

#[test]
fn a_harness_links_and_runs_without_slalom() {
    let desk = Desk::with(
        "int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
           if (size == 3) __builtin_printf(\"got %.3s\", data);
           return 0;
         }",
    );
    desk.shell(0, "slalom-cc p.c -o plain; printf abc >input; ./plain input").has("got abc");
    desk.covers("plain", 2);
    desk.shell(0, "slalom-cc -fsanitize=fuzzer p.c -o fuzzer");
    assert!(!desk.covers("fuzzer", 2).stderr.contains("warning"));
}

#[test]
fn behaviour_that_flags_define_is_no_finding() {
    let desk = Desk::with(
        "int __VERIFIER_nondet_int(void), wrap(int), shift(int), convert(int);
         int main(void) {
           int x = __VERIFIER_nondet_int();
           wrap(x), shift(x), convert(x);
           return x - 5;
         }",
    );
    desk.write("wrap.c", "int wrap(int x) { return x * 77; }");
    desk.write("shift.c", "int shift(int x) { return 1 << x; }");
    desk.write("convert.c", "int convert(int x) { return (int)(x * 1e9); }");
    desk.write("seeds/a.xml", crate::support::testcase(&["-2147483647"]));
    desk.shell(
        0,
        "slalom-cc -fno-strict-overflow -c wrap.c; slalom-cc -fno-sanitize=null,shift -c shift.c
         slalom-cc -fno-strict-float-cast-overflow -c convert.c",
    );
    let summary = desk.search("wrap.o shift.o convert.o --sanitize undefined --seeds seeds");
    let findings = summary["findings"].as_array().unwrap();
    assert_eq!(findings.iter().map(|one| &one["function"]).collect::<Vec<_>>(), ["main"]);
}

/// Each function but `main` has undefined behaviour or reads past its variable.
fn with_ignorelist() -> Desk {
    let desk = Desk::with(
        "#include \"lib/hash.h\"
         int __VERIFIER_nondet_int(void), vendored(int);
         int named(int x) { return x * 3; }
         int shifts(int x) { return x * 5 + (1 << x % 2); }
         int checked(int x) { return x * 7; }
         int main(void) {
           int x = __VERIFIER_nondet_int();
           return named(x) ^ hash(x) ^ vendored(x) ^ shifts(x) ^ checked(x);
         }",
    );
    desk.write("lib/hash.h", "static int hash(int x) { return x * 77; }");
    desk.write(
        "lib/vendor.c",
        "static int table[1];
         int vendored(int x) { int *past = table + 1; return x * 9 + (*past & 0); }",
    );
    desk.write(
        "ignore.txt",
        "# Not ours.\r\nfun:nam*\r\nsrc:lib/vendor.c\r\n\
         [signed-integer-overflow]\r\nsrc:*/hash.h\r\nfun:shifts\r\n[address]\r\nsrc:p.c\r\n",
    );
    desk.write("seeds/a.xml", crate::support::testcase(&["-2147483647"]));
    desk
}

/// The function and the kind of each finding of a run.
fn findings(desk: &Desk, words: &str) -> Vec<String> {
    desk.slalom(0, &format!("run --seeds seeds --max-executions 200 --force {words}"));
    let summary = desk.summary();
    let all = summary["findings"].as_array().unwrap().iter();
    let mut all: Vec<_> = all.map(|one| format!("{} {}", one["function"], one["kind"])).collect();
    all.sort();
    all
}

#[test]
fn an_ignore_list_holds_after_its_file_is_gone() {
    let desk = with_ignorelist();
    let expected =
        [r#""checked" "signed-integer-overflow""#, r#""shifts" "invalid-shift-exponent""#];
    assert_eq!(findings(&desk, "p.c lib/vendor.c -- -fsanitize-ignorelist=ignore.txt"), expected);
    desk.shell(
        0,
        "slalom-cc -fsanitize-ignorelist=ignore.txt -c lib/vendor.c
         slalom-cc -fsanitize-ignorelist=ignore.txt p.c vendor.o -o tool
         slalom-cc -fsanitize-ignorelist=ignore.txt -fno-sanitize-ignorelist -c p.c
         rm ignore.txt",
    );
    assert_eq!(findings(&desk, "tool"), expected);
    let unlisted = findings(&desk, "p.o vendor.o").concat();
    assert!(unlisted.contains("named") && unlisted.contains("hash"), "{unlisted}");
    assert!(!unlisted.contains("vendored"), "{unlisted}");
}

#[test]
fn an_ignore_list_holds_in_a_generated_harness() {
    let desk = with_ignorelist();
    desk.shell(0, "slalom-cc -fsanitize-ignorelist=ignore.txt -c lib/vendor.c");
    for program in ["vendor.o", "lib/vendor.c -- -fsanitize-ignorelist=ignore.txt"] {
        assert_eq!(
            findings(&desk, &format!("--function vendored {program}")),
            [""; 0],
            "{program}"
        );
    }
    assert_eq!(findings(&desk, "--function vendored lib/vendor.c").len(), 2);
}

#[test]
fn a_kept_source_sees_the_sanitizers_of_the_build_that_uses_it() {
    let desk = Desk::with(
        "#define HAS(name) __has_feature(name##_sanitizer)
         #if HAS(address) && HAS(undefined_behavior)
         #include \"both.h\"
         #elif HAS(memory)
         #include \"missing.h\"
         #elif HAS(address)
         int mode(void) { return 2; }
         #else
         int mode(void) { return 1; }
         #endif
         int main(void) { return mode(); }",
    );
    desk.write("both.h", "int helper(void);\nint mode(void) { return helper(); }\n");
    desk.write("helper.c", "int helper(void) { return 3; }\n");
    desk.shell(0, "slalom-cc -c p.c helper.c; ar rc libh.a helper.o; rm both.h");
    let project = slalom_cc::Project::read(&[desk.path("p.o"), desk.path("libh.a")], &[]);
    let sources = project.unwrap().extract(None, &desk.path("kept")).unwrap().sources;
    assert_eq!(sources.len(), 2, "the member that only one version needs is taken");

    let rewritten = |code, flag| desk.shell(code, &format!("clang-19 -E -P {flag} kept/0/p.c"));
    rewritten(0, "").has("return 1;");
    rewritten(0, "-fsanitize=undefined").has("return 1;");
    rewritten(0, "-fsanitize=address").has("return 2;");
    rewritten(0, "-fsanitize=address,undefined").has("return helper();");
    rewritten(1, "-fsanitize=memory").has("'missing.h' file not found");
}
