//! `--solver`, and solvers that are missing or broken.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::Desk;

/// Only a solver reaches the error: no slope leads to it, and the sum cannot be undone.
const MIXED: &str = "extern unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) {}
static unsigned mix(unsigned x) { return (x ^ x >> 13) + (x << 7 ^ x >> 5); }
int main(void) {
  unsigned x = __VERIFIER_nondet_uint();
  if (x == 77) return 1;
  x = mix(x) ^ mix(0x9a3b51c7);
  if ((x | -x) >> 31 == 0) reach_error();
  return 0;
}
";
const SEARCH: &str = "run p.c --force --max-executions 700000";

#[test]
fn either_solver_finds_the_same_suite_twice() {
    for name in ["z3", "cvc5"] {
        let desk = Desk::with(MIXED);
        let search = || {
            desk.slalom(0, &format!("{SEARCH} --solver {name}"));
            (desk.summary()["analyses"].take(), desk.tests())
        };
        let first = search();
        assert_eq!(first.0["solver"]["finds"], 1, "{name}");
        assert_eq!(first, search());
        assert!(desk.summary()["config"]["solver"].as_str().unwrap().ends_with(name));
    }
}

#[test]
fn a_solver_that_dies_or_lies_costs_nothing_else() {
    let greet = "read -r _; echo sat; read -r _; echo '((x #x2))'; read -r _; echo '(:name x)'";
    let liar = "while read -r line; do case $line in
        *check-sat*) echo sat;; *get-value*) echo '((v0 #x0000004d))';; esac; done";
    for (body, is_noticed) in [("exit 1".to_owned(), true), (format!("{greet}\n{liar}"), false)] {
        let desk = Desk::with(MIXED);
        desk.write("fake", format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(desk.path("fake"), fs::Permissions::from_mode(0o755)).unwrap();
        let printed = desk.slalom(0, &format!("{SEARCH} --solver ./fake"));
        assert_eq!(printed.stderr.matches("the solver ./fake").count(), usize::from(is_noticed));
        let summary = desk.summary();
        assert_eq!(summary["stop_reason"], "executions");
        assert_eq!(summary["coverage"]["branches"]["covered"], 3);
        assert_ne!(summary["analyses"]["solver"]["activations"].as_u64().unwrap(), 0);
    }
}

#[test]
fn a_puzzle_of_small_numbers_is_solved_though_the_solver_is_broken() {
    let desk = Desk::with(
        "extern int __VERIFIER_nondet_int(void);
        extern void __VERIFIER_assume(int);
        void reach_error(void) {}
        /* Langford's pairs: the two copies of each number have that many places between them. */
        int main(void) {
          int place[16];
          for (int i = 0; i < 16; i++) {
            place[i] = __VERIFIER_nondet_int();
            __VERIFIER_assume(place[i] >= -8);
            __VERIFIER_assume(place[i] < 8);
            for (int j = 0; j < i; j++) __VERIFIER_assume(place[i] != place[j]);
          }
          for (int n = 1; n <= 8; n++) __VERIFIER_assume(place[2 * n - 1] - place[2 * n - 2] == n + 1);
          reach_error();
        }",
    );
    desk.write("fake", "#!/bin/sh\nexit 1\n");
    fs::set_permissions(desk.path("fake"), fs::Permissions::from_mode(0o755)).unwrap();
    let search = format!("{SEARCH} --goal error --solver ./fake");
    desk.slalom(0, &search).has("the error is reached");
    assert_eq!(desk.summary()["analyses"]["solver"]["finds"], 1);

    // No solution has two numbers in one place, so that is left to the broken solver.
    let impossible = "if (place[0] == place[15]) reach_error();";
    desk.write("p.c", desk.read("p.c").replace("reach_error();", impossible));
    desk.slalom(0, &search).has("the executions are used up").has("the solver ./fake");
}

#[test]
fn a_missing_solver_is_mentioned_once_unless_none_is_wanted() {
    let desk = Desk::with(MIXED);
    fs::create_dir(desk.path("bin")).unwrap();
    for tool in ["clang-19", "ld"] {
        std::os::unix::fs::symlink(format!("/usr/bin/{tool}"), desk.path("bin").join(tool))
            .unwrap();
    }
    let run = |code, flags: &str| {
        let mut command = desk.command(&format!("run p.c --force --max-executions 500 {flags}"));
        desk.expect(code, command.env("PATH", desk.path("bin")))
    };
    assert_eq!(run(0, "").stderr.matches("apt install z3").count(), 1);
    assert_eq!(desk.summary()["coverage"]["branches"]["covered"], 3);
    assert!(!run(0, "--solver none").stderr.contains("solver"));
    run(2, "--solver cvc5").has("apt install cvc5");
    run(2, "--solver ./p.c").has("no such program");
}

#[test]
fn a_trap_that_takes_no_new_branch_is_found_after_all_are_covered() {
    let desk = Desk::with("int scale(int a, int b) { return a < 0 ? 0 : a / (b - 987654); }\n");
    desk.slalom(0, "run p.c --function scale --sanitize none --max-executions 600000");
    assert_eq!(desk.summary()["findings"][0]["kind"], "SIGFPE");
}
