//! Whole programs: on the command line, and built by Make and CMake.

use crate::CALLER;
use crate::support::{Desk, in_repository};

fn lock_project() -> Desk {
    let desk = Desk::with("");
    let project = in_repository("crates/slalom/tests/projects/lock");
    desk.shell(0, &format!("cp -r '{}' 'the lock'", project.display()));
    desk
}

#[test]
fn sources_and_flags_come_in_any_order() {
    let desk = Desk::with(CALLER);
    desk.write("inc/key.h", "#define KEY (BASE + 1)\n");
    desk.write("f.c", "#include <key.h>\nint f(int x) { if (x == KEY) return 7; return 0; }\n");
    desk.covers("-D BASE=1 p.c -U BASE -I inc -l m f.c -DBASE=500", 4);
    assert!(desk.tests().iter().any(|(_, test)| test.contains(">501<")));
    assert_eq!(desk.replayed("p.c -Iinc f.c -D BASE=500")["coverage"]["branches"]["covered"], 4);
    let test = format!("slalom-out/test-suite/{}", desk.tests()[0].0);
    desk.slalom(0, &format!("trace p.c f.c -DBASE=500 {test} -- -Iinc")).has("== 501");
    desk.slalom(2, "replay p.c").has("and then its tests");
}

#[test]
fn the_command_that_replays_a_crash_repeats_every_file_and_flag() {
    let desk = Desk::with(CALLER);
    desk.write("f f.c", "int f(int x) { if (x == KEY) return *(volatile int *)0; return 0; }\n");
    let printed = desk.shell(0, "slalom run p.c 'f f.c' -D 'KEY=(2 + 3)' --max-executions 3000");
    let start = printed.stdout.find("slalom replay").unwrap();
    let command = printed.stdout[start..].lines().next().unwrap();
    desk.shell(0, command).has("SIGSEGV");
}

#[test]
fn make_builds_a_static_library_whose_used_members_are_searched() {
    let desk = lock_project();
    desk.shell(0, "CC=slalom-cc make -C 'the lock'; cp the\\ lock/lock the\\ lock/liblock.a .");
    assert!(desk.read("the lock/opens.d").starts_with("opens.o: src/opens.c"));
    desk.shell(2, "./lock").has("give it to `slalom run`");
    desk.shell(0, "cp the\\ lock/src/main.c p.c; sed -i 1d p.c; rm the\\ lock/*.[ao]");
    desk.covers("lock", 4);

    let in_library = |program| {
        let branches = desk.replayed(program)["branches"].as_array().unwrap().clone();
        branches.into_iter().find(|one| one["file"].as_str().unwrap().ends_with("opens.c")).unwrap()
    };
    let branch = in_library("lock");
    let source = desk.path("the lock/src/opens.c").canonicalize().unwrap();
    assert_eq!(branch["file"], source.to_str().unwrap());
    assert_eq!([&branch["line"], &branch["column"]], [10, 39]);

    // A macro for the harness does not reach the library.
    desk.covers("liblock.a p.c -D KEY=5 -D scramble=;", 4);
    desk.covers("p.c -L . -l lock", 4);
    desk.write("the lock/src/opens.c", "");
    desk.covers("lock", 4).has("have changed since they were compiled");
}

#[test]
fn cmake_builds_a_program_whose_shared_library_is_searched() {
    let desk = lock_project();
    let configure = "CC=slalom-cc cmake -S 'the lock' -B b -DCMAKE_BUILD_TYPE=Release";
    desk.shell(0, &format!("{configure}; cmake --build b; mv b moved"));
    assert!(!desk.covers("moved/door", 4).stderr.contains("warning"));
    desk.shell(0, "rm moved/liblock.so*");
    desk.slalom(2, "run moved/door").has("liblock.so.1.2.3, which is gone");
}

#[test]
fn a_function_of_a_library_gets_a_harness_that_can_be_run_again() {
    let desk = lock_project();
    desk.shell(0, "make -C 'the lock' CC=slalom-cc; cp the\\ lock/liblock.a the\\ lock/lock .");
    desk.shell(0, "rm -r 'the lock'");
    for binary in ["liblock.a", "lock"] {
        desk.covers(&format!("{binary} --function lock_opens"), 2);
        desk.covers(&format!("slalom-out/harness.c {binary} --out again"), 2);
    }
    desk.slalom(2, "run liblock.a --force --function lock_open").has("lock_opens");
}
