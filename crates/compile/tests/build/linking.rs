//! Programs with awkward names, dialects and files, and the plain build.

use std::process::Command;

use slalom_compile::{Replay, Variant, build};
use slalom_model::DataModel;
use slalom_model::Termination::Exited;

use crate::support::{Built, MODELS, assert_endings, options, scratch};

#[test]
fn a_programs_own_library_names_stay_its_own() {
    let text = "int calls, environ, __slalom_cursor; char heap[64]; struct big { int a[999]; } one, two;
                void *malloc(__SIZE_TYPE__ n) { calls++; return heap; }
                int read(void) { return ++calls; } void syscall(void) { calls += 50; }
                char *getenv(const char *name) { calls += 50; return 0; }
                void *memcpy(void *to, const void *from, __SIZE_TYPE__ n) { calls++; return to; }
                void abort(void) { exit(calls + two.a[998] + environ + __slalom_cursor); }
                int main(void) { one.a[998] = IN; two = one; memcpy(malloc(1), heap + 9, read()); abort(); }";
    assert_endings(text, &[(&[10], Exited(13)), (&[20], Exited(23))]);
}

#[test]
fn what_nothing_defines_is_zero_and_is_named() {
    let text = "int absent(int); extern int nowhere, table[]; void optional(void) __attribute__((weak));
                int main(void) { table[9] += IN; exit(absent(1) + nowhere + table[9] + (optional != 0)); }";
    assert_endings(text, &[(&[4], Exited(4)), (&[5], Exited(5))]);
    let warnings = Built::table(text).build.warnings;
    assert!(
        warnings[0].ends_with(": absent") && warnings[1].ends_with(": nowhere, table"),
        "{warnings:?}"
    );
}

#[test]
fn old_c_builds() {
    let text = "twice(n) char n; { return 2 * n; } int nothing(void) { return; } int shared; int shared;
                void main(argc, argv) char **argv; { char *text = malloc(8); int *number = 3;
                  strcpy(text, \"abc\"); nothing(); exit(twice(strlen(text), 0) + (int)number + argc); }";
    assert_endings(text, &[(&[], Exited(10))]);
}

#[test]
fn undeclared_library_functions_have_their_real_types() {
    let text = "int copy(int n) { int to; memcpy(&to, &n, sizeof n); return to; }
                void *memcpy(void *, const void *, __SIZE_TYPE__);
                double ceil(x) double x; { return 20; }
                int main(void) { exit(floor(copy(IN) / 2.0) + ceil(0.5)); }";
    assert_endings(text, &[(&[7], Exited(23))]);
}

#[test]
fn constructors_run_by_priority_and_thread_locals_are_reset() {
    let text = "__thread int total = 1;
                __attribute__((constructor(300))) static void second(void) { total *= IN; }
                __attribute__((constructor(200))) static void first(void) { total += 2; }
                int main(void) { exit(total); }";
    assert_endings(text, &[(&[2], Exited(6)), (&[3], Exited(9))]);
}

#[test]
fn library_and_input_functions_work_through_pointers() {
    let text = "int rand(void), chdir(const char *); char __VERIFIER_nondet_char(void);
                char (*input)(void) = __VERIFIER_nondet_char; int (*move)(const char *) = chdir; void (*leave)(int) = exit;
                int main(void) { leave(input() + move(\"\")); }";
    assert_endings(text, &[(&[0x105], Exited(4))]);
}

#[test]
fn assembly_can_name_the_programs_symbols() {
    let text = r#"int stored = 5; int seven(void); __asm__(".text\nseven: movl $7, %eax\nret");
                  int main(void) { int x; __asm__("movl stored, %0" : "=r"(x));
                    __asm__ goto("jmp %l0" :::: over); x = 0; over: exit(x + seven()); }"#;
    assert_endings(text, &[(&[], Exited(12))]);
}

#[test]
fn computed_gotos_build() {
    let text = "int main(void) { static void *to[] = {&&again, &&done}; int n = 0;
                  again: n++; goto *to[IN]; done: exit(n); }";
    assert_endings(text, &[(&[0, 0, 1], Exited(3))]);
}

#[test]
fn deep_expressions_build() {
    let text = format!(
        "int main(void) {{ int x = IN; exit({}x{}); }}",
        "(".repeat(400),
        "^ x)".repeat(400)
    );
    assert_eq!(
        Built::new(&text, DataModel::Lp64).run(Variant::Events, &[3]).termination,
        Exited(3)
    );
}

#[test]
fn several_sources_link_whatever_their_paths_and_line_ends() {
    let dir = scratch();
    let other = dir.path().join("-zwei größen.i");
    let text = "\u{feff}static int own(void) { return EXTRA; }\r\n\r\nint other(int unix) { return unix > 1 ? own() : 0; }\r\n";
    std::fs::write(&other, text).unwrap();
    let main =
        "static int own(void) { return 1; } int main(void) { exit(own() + other(IN) + cbrt(0)); }";
    let built = Built::with(main, &[Variant::Events], |options| {
        options.sources.push(other.clone().into());
        options.clang_flags = ["-DEXTRA=4", "-O2", "-l", "m"].map(Into::into).to_vec();
    });
    let built = built.unwrap();
    assert_eq!(built.run(Variant::Events, &[2]).termination, Exited(5));
    assert_eq!(built.build.program.position(1), format!("{}:3:35", other.display()));
}

#[test]
fn a_standalone_build_reads_a_test_file() {
    let text = r#"#include <stdio.h>
        float __VERIFIER_nondet_float(void); _Bool __VERIFIER_nondet_bool(void);
        int getenv(void) { return absent(); }
        int main(void) { printf("%g %d", __VERIFIER_nondet_float(), __VERIFIER_nondet_bool() + getenv());
          for (;;) { int x = IN; __VERIFIER_assume(x != 99); printf(" %d", x); } }"#;
    let test = r#"<?xml version="1.0"?><!-- <input>8</input> --><testcase><input>256</input>
        <input type="float"> 2.5e1 </input><input>-7</input><input>0x1fU</input><input>010</input>
        <input>'\n'</input><input>'&lt;'</input></testcase>"#;
    for model in MODELS {
        let dir = scratch();
        let variant = Variant::Replay(Replay { standalone: true, ..Replay::default() });
        let built = build(&options(dir.path(), text, model), &[variant], dir.path()).unwrap();
        let (binary, file) = (built.binary(variant).unwrap(), dir.path().join("test.xml"));
        std::fs::write(&file, test).unwrap();
        let output = Command::new(binary).env("SLALOM_TEST", &file).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "25 1 -7 31 8 10 60");
        assert!(output.status.success());
    }
}

#[test]
fn weak_common_and_static_names_hold_across_many_sources() {
    let dir = scratch();
    let add = |options: &mut slalom_compile::Options| {
        for number in 0..34 {
            let linkage = if number == 33 { "" } else { "__attribute__((weak))" };
            let text = format!(
                "int sum; static int own = {number}; {linkage} int last(void) {{ return own; }}
                 __attribute__((constructor)) static void add(void) {{ sum += own % 2; }}"
            );
            let path = dir.path().join(format!("{number}.c"));
            std::fs::write(&path, text).expect("a source");
            options.sources.push(path.into());
        }
    };
    let text = "int sum, last(void); int main(void) { exit(sum + last()); }";
    let built = Built::with(text, &[Variant::REPLAY], add).expect("a build");
    assert_eq!(built.run(Variant::REPLAY, &[]).termination, Exited(17 + 33));
}
