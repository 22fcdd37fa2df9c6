//! The control-flow graph over outcomes.

use std::collections::HashSet;

use slalom_compile::Variant;
use slalom_model::{DataModel, Outcome, Program};

use crate::runs::{MIXED, MIXED_INPUTS};
use crate::support::Built;

/// The outcomes that can come right after one.
fn next(program: &Program, outcome: Outcome) -> HashSet<Outcome> {
    let (mut seen, mut pending) = (HashSet::new(), vec![outcome.0]);
    while let Some(node) = pending.pop() {
        let targets = program.flow.iter().filter(|edge| edge.0 == node).map(|edge| edge.1);
        pending.extend(targets.filter(|&to| seen.insert(to) && to as usize >= program.outcomes()));
    }
    seen.into_iter().filter(|&node| (node as usize) < program.outcomes()).map(Outcome).collect()
}

#[test]
fn every_step_of_a_run_is_in_the_graph() {
    let built = Built::new(MIXED, DataModel::Lp64);
    let program = &built.build.program;
    for ran in built.run_all(Variant::Events, MIXED_INPUTS) {
        for pair in ran.events.windows(2) {
            let [from, to] = [pair[0].outcome, pair[1].outcome];
            let places = [from, to].map(|outcome| program.position(outcome.site()));
            assert!(next(program, from).contains(&to), "{places:?}");
        }
    }
}

#[test]
fn each_direction_leads_its_own_way() {
    let built = Built::table(
        "int a; int main(void) { while (!(a == 0)) if (a == 1) exit(0); return a == 2; }",
    );
    let program = &built.build.program;
    let both = |site| HashSet::from([false, true].map(|direction| Outcome::new(site, direction)));
    assert_eq!(next(program, Outcome::new(0, false)), both(1));
    assert_eq!(next(program, Outcome::new(0, true)), both(2));
    assert_eq!(next(program, Outcome::new(1, false)), both(0));
    assert_eq!(next(program, Outcome::new(1, true)), HashSet::new());
}
