//! The search for pairs, and the suite that keeps them.

use crate::share;
use crate::support::Desk;

const NEEDLES: &str = "needles.c --max-executions 80000 --disable solver";

#[test]
fn the_stage_finds_pairs_that_no_branch_leads_to() {
    let desk = Desk::with_programs();
    assert_eq!(share(&desk.mcdc(&format!("{NEEDLES},pairs"))), (3, 5));
    assert_eq!(share(&desk.mcdc(&format!("{NEEDLES} --force"))), (5, 5));
}

#[test]
fn pairs_survive_several_jobs_reduction_and_resuming() {
    let desk = Desk::with_programs();
    assert_eq!(share(&desk.mcdc("needles.c --max-executions 400000 --jobs 2")), (5, 5));
    // Each of the two pairs needs one vector that the program does not have by itself.
    assert!(desk.tests().len() <= 4, "{:?}", desk.tests());
    assert_eq!(share(&desk.mcdc("needles.c --max-executions 1 --resume")), (5, 5));

    // A run for branches sets those tests aside, from where the next one takes them.
    desk.slalom(0, "run needles.c --max-executions 1 --resume --sanitize none");
    assert!(desk.summary()["tests_aside"]["kept"].as_u64() > Some(0));
    assert_eq!(share(&desk.mcdc("needles.c --max-executions 1 --resume")), (5, 5));
}

#[test]
fn a_search_is_not_over_while_a_pair_is_missing() {
    let desk = Desk::with(
        "void reach_error(void) {}
int __VERIFIER_nondet_int(void);
static int f(int a, int b, int c) { return (a == 11 || b == 22) && c == 33; }
int main(void) {
  int a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int(), c = __VERIFIER_nondet_int();
  return f(0, 0, 0) + f(11, 0, 0) + f(0, 22, 33) + f(a, b, c);
}
",
    );
    desk.write("p.yml", crate::support::task("p.c", "LP64"));
    assert_eq!(share(&desk.mcdc("p.yml --max-executions 1000000")), (3, 3));
    assert_eq!(desk.summary()["stop_reason"], "covered");
}
