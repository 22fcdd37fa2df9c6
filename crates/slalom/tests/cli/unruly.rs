//! Each program in `tests/unruly` misbehaves in one way, and must still have its error reached.

use serde_json::Value;

use crate::support::{Desk, in_repository, wait_until};

const FOLDER: &str = "crates/slalom/tests/unruly";

const TO_THE_ERROR: &str = "--goal error --max-executions 20k";

/// Searches a program, and gives the summary.
fn solve(desk: &Desk, name: &str, flags: &str) -> Value {
    // Small limits keep the tests quick in a debug build.
    let limits = "--max-steps 100k --run-timeout 250ms";
    let mut run = desk.command(&format!("run {limits} {flags}"));
    run.arg(in_repository(FOLDER).join(name).with_extension("c"));
    let printed = desk.expect(0, &mut run);
    let summary = desk.summary();
    assert_eq!(summary["error_reached"], true, "{name} {flags}: {summary:#}");
    assert!(!printed.stdout.contains("flood\n"));
    wait_until("the program's processes are gone", || !desk.has_processes());
    summary
}

macro_rules! unruly {
    ($($name:ident)*) => {
        const TESTED: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                let (desk, name) = (Desk::with(""), stringify!($name));
                solve(&desk, name, &format!("{TO_THE_ERROR} --m32"));
                solve(&desk, name, &format!("{TO_THE_ERROR} --force"));
                solve(&desk, name, "--resume --max-executions 200");
            }
        )*
    };
}

unruly! {
    atexit blocked_read clock close_all constructor deep_recursion endless_assembly
    endless_comparison endless_loop environment fork getopt huge_alloca huge_array huge_malloc
    inline_assembly output_flood own_library pause process_id rand seconds setjmp signal_handler
    sleep strtok threads undefined_function wild_write wild_write_shared
}

#[test]
fn every_program_has_a_test() {
    for entry in std::fs::read_dir(in_repository(FOLDER)).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        assert!(file.strip_suffix(".c").is_none_or(|name| TESTED.contains(&name)), "{file}");
    }
}

#[test]
fn a_program_that_is_not_deterministic_is_called_so() {
    for name in ["clock", "process_id", "seconds"] {
        let summary = solve(&Desk::with(""), name, TO_THE_ERROR);
        assert_eq!(summary["nondeterministic"], true, "{name}");
        assert!(summary["warnings"].to_string().contains("not deterministic"));
    }
    assert_eq!(solve(&Desk::with(""), "rand", TO_THE_ERROR)["nondeterministic"], false);
}
