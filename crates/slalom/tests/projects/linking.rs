//! The program that is searched has the code that the linker and the loader would give it.

use crate::support::Desk;
use crate::{CALLEE, CALLER};

#[test]
fn foreign_code_is_linked_as_it_is_and_can_call_back() {
    let desk = Desk::with(CALLER);
    desk.write("f.c", "int g(int);\nint f(int x) { return x < 0 ? 0 : g(x); }\n");
    desk.write("g.S", ".globl g\ng: jmp h\n.section .note.GNU-stack,\"\",@progbits\n");
    desk.write("h.c", CALLEE.replace("f(", "h("));
    desk.shell(
        0,
        "clang-19 -c f.c; slalom-cc -c h.c; ar rc libmixed.a f.o h.o; slalom-cc p.c g.S libmixed.a
         mkdir lib; clang-19 -shared -fPIC -Dg=h f.c -o lib/libf.so",
    );
    desk.covers("a.out", 4).has("did not build these").has("g.S").has("libmixed.a");
    desk.covers("p.c h.c -L lib -l f", 4).has("lib/libf.so");
    desk.shell(0, "rm libmixed.a");
    desk.slalom(2, "run a.out").has("libmixed.a, which is gone");
}

#[test]
fn a_shared_library_keeps_its_hidden_names_and_yields_its_others() {
    let desk = Desk::with(&format!(
        "int hidden(void) {{ return 1; }}\nint open_(void) {{ return 3; }}\n{CALLER}"
    ));
    desk.write("f.c", "int hidden(void), open_(void);\nint f(int x) { if (x == 9) return hidden() + open_(); return 0; }");
    desk.write("g.c", "int hidden(void) { return 4; }\nint open_(void) { return 100; }\n");
    desk.write("map", "V1 { global: f; open_; local: *; };\n");
    desk.shell(0, "slalom-cc -shared -fPIC f.c g.c -Wl,--version-script=map -o libf.so; slalom-cc p.c ./libf.so");
    desk.covers("a.out", 4);
    desk.covers("p.c libf.so", 4);
}

#[test]
fn the_default_version_of_a_symbol_is_called() {
    let desk = Desk::with(CALLER);
    let versions = "int old(int x) { return x * 0; }
        __asm__(\".symver old, f@V1\"); __asm__(\".symver new, f@@V2\");";
    desk.write("f.c", CALLEE.replace("f(", "new(") + versions);
    desk.write("map", "V1 { global: f; local: *; }; V2 { global: f; } V1;\n");
    desk.shell(
        0,
        "slalom-cc -shared -fPIC f.c -Wl,--version-script=map -o libf.so; slalom-cc p.c -L. -lf",
    );
    desk.covers("a.out", 4);
}

#[test]
fn tentative_inline_and_wrapped_definitions_link() {
    let inline = "inline int seven(void) { return 7; }\n";
    let desk = Desk::with(&format!("int shared;\n{CALLER}"));
    desk.write("f.c", "int shared;\nint f(int x) { return x + shared; }\n");
    let wrapper = "int __real_f(int);\nint __wrap_f(int x) { if (__real_f(x) == 3) return seven(); return 0; }";
    desk.write("wrap.c", format!("{inline}{wrapper}"));
    desk.write("seven.c", format!("{inline}extern int seven(void);\n"));
    desk.shell(
        0,
        "slalom-cc -O2 -fcommon -c p.c f.c wrap.c seven.c; ar rcT libthin.a seven.o f.o
         slalom-cc p.o wrap.o libthin.a -Wl,--wrap=f",
    );
    desk.covers("a.out", 4);
}

#[test]
fn a_foreign_archive_that_is_named_twice_is_searched_twice() {
    let desk = Desk::with(CALLER);
    desk.write("f.c", "int g(int);\nint f(int x) { return g(x); }\n");
    desk.write("g.c", "int h(int);\nint g(int x) { return h(x); }\n");
    desk.write("h.c", "int h(int x) { return x; }\n");
    desk.shell(0, "clang-19 -c f.c g.c h.c; ar rc liba.a f.o h.o; ar rc libb.a g.o");
    desk.covers("p.c -L . -l a -l b -l a", 2).has("liba.a");
}
