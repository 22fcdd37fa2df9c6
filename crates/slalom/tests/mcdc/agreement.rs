//! The figure is that of `llvm-cov` on the exported tests.

use std::process::Command;

use crate::share;
use crate::support::{Desk, in_repository, lacks};

#[track_caller]
fn check(program: &str, expected: (u64, u64)) {
    if lacks("bwrap", Command::new("bwrap").args(["--ro-bind", "/", "/", "--unshare-all", "true"]))
    {
        return;
    }
    let desk = Desk::with_programs();
    assert_eq!(share(&desk.mcdc(&format!("{program} --max-executions 60000"))), expected);
    let mut compare = Command::new("python3");
    compare.arg("-B").arg(in_repository("bench/mcdc.py"));
    compare.args([env!("CARGO_BIN_EXE_slalom"), "slalom-out"]).current_dir(desk.path(""));
    desk.expect(0, &mut compare).has(&format!("llvm-cov {} of {}\n", expected.0, expected.1));
}

#[test]
fn short_circuit_forms() {
    check("forms.c", (25, 25));
}

#[test]
fn loops_on_standard_input() {
    check("loops.c --input stdin", (12, 12));
}

#[test]
fn values_in_a_single_call() {
    check("values.c --function is_valid", (16, 16));
}

#[test]
fn constant_infeasible_and_nested_conditions() {
    check("infeasible.c", (4, 12));
}

#[test]
fn recursion_in_a_fuzzer_entry() {
    check("recursion.c", (15, 16));
}

#[test]
fn sequences_of_calls() {
    check("valve.c --api valve.h", (9, 9));
}
