//! What does not pass `--fail-on-finding`, beside a new finding.

use crate::support::Desk;

const RUN: &str = "run p.c --max-executions 2000 --force --fail-on-finding";

#[test]
fn a_run_that_tested_nothing_does_not_pass() {
    let desk = Desk::with("int fixed(void) { return 3; }\nint main(void) { return fixed(); }\n");
    desk.slalom(1, RUN).has("nothing was tested").has("with --function");
    desk.write(
        "q.c",
        "#include <stdio.h>\nint main(void) { return !fopen(\"x\", \"r\") || getchar(); }",
    );
    let early = RUN.replace("p.c", "q.c --input stdin --sanitize none").replace("2000", "50000");
    desk.slalom(1, &early).has("nothing was tested");
    let printed = desk.slalom(1, &format!("{RUN} --function fixed"));
    printed.has("nothing was tested").has("nothing to vary for fixed()");
    assert!(!printed.stderr.contains("--function"), "{}", printed.stderr);

    desk.write(
        "p.c",
        "extern int __VERIFIER_nondet_int(void);
int main(int count, char **words) { return count < 3 ? 2 : __VERIFIER_nondet_int() > 0; }",
    );
    desk.slalom(1, RUN).has("nothing was tested").has("every run ended before");
}

#[test]
fn a_crash_does_not_pass_behind_a_known_finding() {
    let source = "#include <assert.h>\n#include <signal.h>
extern int __VERIFIER_nondet_int(void);
int main(void) {
  int x = __VERIFIER_nondet_int();
  assert(x != 5);
  if (x == 6) return 1;
  return 0;
}";
    let desk = Desk::with(source);
    let printed = desk.slalom(1, RUN).stderr;
    desk.write("known.txt", printed.lines().find(|line| line.contains("  # ")).unwrap());
    let run = format!("{RUN} --known known.txt");
    assert!(!desk.slalom(0, &run).stdout.contains("Crash"));
    desk.write("p.c", source.replace("return 1", "raise(SIGUSR2)"));
    desk.slalom(1, &run).has("Known finding");
}

#[test]
fn the_abort_by_which_a_task_rejects_an_input_is_no_crash() {
    let desk = Desk::with(
        "#include <stdlib.h>\nextern int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }
int main(void) {
  int x = __VERIFIER_nondet_int();
  if (x < 0) abort();
  if (x == 8) reach_error();
}",
    );
    assert!(!desk.slalom(0, RUN).stdout.contains("Crash"));
    assert_eq!(desk.summary()["crashes"].as_array().unwrap().len(), 2);
}
