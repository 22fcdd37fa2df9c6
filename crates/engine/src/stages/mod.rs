//! The stages. To add one, write its file and give it a row in [`all`].

mod calls;
mod counters;
mod custom;
mod descent;
mod domains;
mod exploration;
mod fields;
mod grammar;
mod havoc;
mod hints;
mod indirect;
mod library;
mod mutation;
mod nesting;
mod pairs;
mod plain;
mod raised_limits;
mod replacement;
mod sanitizer;
mod saturation;
mod sizes;
mod solver;
mod transitions;
mod walks;
mod warm_up;

use slalom_model::search::Part;

use crate::runner::Runner;
use crate::stage::Stage;
use crate::values::InputKind;

/// A stage as the scheduler knows it.
pub(crate) struct Row {
    pub part: Part,
    /// Its share of the work while nothing is known of what pays.
    pub weight: f64,
    pub stage: Box<dyn Stage>,
}

/// Every stage that is turned on and suits the program, in the order of their first turns.
pub(crate) fn all(runner: &Runner<'_>) -> Vec<Row> {
    let row = |part, stage, [values, mixed, bytes]: [f64; 3]| match runner.input_kind() {
        InputKind::Values => Row { part, stage, weight: values },
        InputKind::Mixed => Row { part, stage, weight: mixed },
        InputKind::Bytes => Row { part, stage, weight: bytes },
    };
    // The weights are for programs that read typed values, both kinds of input, and bytes.
    let rows = [
        row(Part::Calls, new::<calls::Calls>(), [40.0, 40.0, 0.0]),
        row(Part::Domains, new::<domains::Domains>(), [1.0, 1.0, 0.0]),
        row(Part::Hints, new::<hints::Hints>(), [0.5, 0.5, 0.0]),
        row(Part::Havoc, new::<havoc::ByteMutation>(), [0.0, 8.0, 20.0]),
        row(Part::CustomMutator, new::<custom::CustomMutator>(), [0.0, 16.0, 30.0]),
        row(Part::Replacement, new::<replacement::Replacement>(), [0.0, 1.5, 3.0]),
        row(Part::Fields, new::<fields::Fields>(), [0.0, 1.0, 2.0]),
        row(Part::Grammar, new::<grammar::Grammar>(), [0.0, 2.0, 10.0]),
        row(Part::Sizes, new::<sizes::Sizes>(), [0.0, 1.0, 4.0]),
        row(Part::Nesting, new::<nesting::Nesting>(), [0.0, 0.5, 1.0]),
        row(Part::Transitions, new::<transitions::Transitions>(), [0.0, 0.5, 1.0]),
        row(Part::Library, new::<library::Library>(), [1.0, 1.5, 0.2]),
        row(Part::Descent, new::<descent::Descent>(), [2.0, 2.0, 0.3]),
        row(Part::Walks, new::<walks::Walks>(), [3.0, 2.0, 0.0]),
        row(Part::Exploration, new::<exploration::Exploration>(), [20.0, 0.0, 0.0]),
        row(Part::Mutation, new::<mutation::Mutation>(), [4.0, 4.0, 0.0]),
        row(Part::Indirect, new::<indirect::Indirect>(), [1.0, 1.0, 0.3]),
        row(Part::Pairs, new::<pairs::Pairs>(), [4.0, 4.0, 4.0]),
        row(Part::Counters, new::<counters::Counters>(), [0.5, 0.5, 0.0]),
        row(Part::Saturation, new::<saturation::Saturation>(), [1.0, 0.0, 0.0]),
        row(Part::RaisedLimits, new::<raised_limits::RaisedLimits>(), [1.0, 1.0, 0.3]),
        row(Part::WarmUp, new::<warm_up::WarmUp>(), [0.0, 0.5, 0.5]),
        row(Part::Plain, new::<plain::Plain>(), [0.2, 0.2, 0.1]),
        row(Part::Solver, new::<solver::Solving>(), [24.0, 12.0, 2.0]),
        row(Part::Sanitizer, new::<sanitizer::Sanitizer>(), [4.0, 6.0, 8.0]),
    ];
    let is_on = |row: &Row| row.weight > 0.0 && runner.config().has(row.part);
    rows.into_iter().filter(|row| is_on(row) && row.stage.suits(runner)).collect()
}

fn new<S: Stage + Default + 'static>() -> Box<dyn Stage> {
    Box::new(S::default())
}
