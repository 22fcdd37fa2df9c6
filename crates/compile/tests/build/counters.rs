//! What the counters build calls novel.

use std::ops::ControlFlow;

use slalom_compile::Variant;
use slalom_exec::{Mode, Target};
use slalom_model::{Batch, Ending, Executor, Limit, Tail, Termination};

use crate::support::{Built, MODELS};

/// Runs each number as an input, in both data models, by reset and by fork.
fn endings(text: &str, inputs: &[i32]) -> Vec<Vec<Ending>> {
    let mut batch = Batch::default();
    inputs.iter().for_each(|input| _ = batch.push(&input.to_le_bytes(), Tail::Stop));
    let mut all = Vec::new();
    for model in MODELS {
        let built = Built::with(text, &[Variant::Counters], |options| options.data_model = model);
        let built = built.expect("a build");
        for mode in [Mode::Reset, Mode::Fork] {
            let options = slalom_exec::Options { mode, ..Default::default() };
            let binary = built.build.binary(Variant::Counters).expect("the variant");
            let mut target =
                Target::start(binary, &built.build.program, &options).expect("a target");
            let mut endings = Vec::new();
            let result = target.run(&batch, &mut |_, run| {
                assert!(run.events.is_empty());
                endings.push(run.ending);
                ControlFlow::Continue(())
            });
            result.expect("a batch");
            all.push(endings);
        }
    }
    all
}

#[track_caller]
fn assert_novel(text: &str, cases: &[(i32, bool)]) {
    let inputs: Vec<_> = cases.iter().map(|case| case.0).collect();
    for endings in endings(text, &inputs) {
        let novel = endings.iter().map(|ending| ending.is_novel);
        assert_eq!(inputs.iter().copied().zip(novel).collect::<Vec<_>>(), cases);
    }
}

#[test]
fn each_outcome_of_the_source_is_novel_once_however_the_code_is_optimised() {
    let cases = "int main(void) { switch (IN) { case 1: case 2: return 0; case 9: break; } }";
    let novel = [(1, true), (1, false), (2, true), (5, true), (6, false), (9, true), (2, false)];
    assert_novel(cases, &novel);
    let unused = "int main(void) { int x = IN, both = (x & 1) && (x & 2); return 0 * both; }";
    assert_novel(unused, &[(0, true), (2, false), (1, true), (5, false), (3, true), (7, false)]);
}

#[test]
fn a_closer_comparison_is_novel_until_it_has_gone_both_ways() {
    let text = "int main(void) { if (IN > 1000) return 1; }";
    let before = [(0, true), (0, true), (0, false), (-9, false), (990, true), (980, false)];
    let after = [(998, true), (2000, true), (999, false), (1001, false)];
    assert_novel(text, &[&before[..], &after].concat());
}

#[test]
fn a_new_hit_count_and_a_known_one_at_a_lower_price_are_novel() {
    let text = "volatile int v; int main(void) { for (int n = IN; n; n--) v++; }";
    let counts = [(3, true), (3, false), (4, true), (120, true), (125, false), (70, true)];
    assert_novel(text, &counts);
}

#[test]
fn each_state_of_an_automaton_is_novel_once() {
    let text = "const char t[3][4] = {{1, 2, 2}}; volatile int s;
                int main(void) { s = t[s][IN]; }";
    assert_novel(text, &[(0, true), (1, true), (2, false), (3, true), (0, false)]);
}

#[test]
fn a_run_that_may_hang_is_novel_whatever_its_counters_are() {
    let text = "int main(void) { for (int x = IN; x;) {} }";
    assert_novel(text, &[(0, true), (0, false), (1, true), (2, true), (3, true)]);
}

#[test]
fn loops_and_recursion_run_out_of_fuel_and_calloc_gives_zeroes() {
    let text = "void *malloc(__SIZE_TYPE__), *calloc(__SIZE_TYPE__, __SIZE_TYPE__), free(void *);
        int twice(int n) { return n ? twice(n - 1) + twice(n - 1) : 1; }
        int main(void) {
          int x = IN;
          while (x == 1) {}
          if (x == 2) return twice(60);
          volatile char *block = malloc(90);
          block[50] = 7;
          free((void *)block);
          block = calloc(9, 10);
          exit(block[50]);
        }";
    let (spent, zero) = (Termination::Limit(Limit::Trace), Termination::Exited(0));
    for endings in endings(text, &[1, 2, 3, 3]) {
        let found: Vec<_> = endings.iter().map(|ending| ending.termination).collect();
        assert_eq!(found, [spent, spent, zero, zero]);
    }
}
