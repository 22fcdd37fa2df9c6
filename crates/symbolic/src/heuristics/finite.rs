//! Finite domains: many small conditions on values that each have few choices. Backtracking with
//! propagation solves those far sooner than a solver that sees only bits.

use std::cmp::Reverse;

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::Cost;
use slalom_model::solver::Query;

use self::constraints::{Choices, Problem};
use super::circuit::Values;

mod constraints;

/// The dead ends after which one of the first searches starts again. Later ones allow more.
const DEAD_ENDS: u32 = 24;

/// Which of a variable's choices is tried first. No one order suits all problems.
#[derive(Clone, Copy)]
enum Order {
    Traced,
    Largest,
    Smallest,
    Random,
}

const ORDERS: [Order; 4] = [Order::Traced, Order::Largest, Order::Smallest, Order::Random];

enum End {
    Solved(Vec<Choices>),
    Restart,
    /// There is no solution among the choices, or no effort is left.
    Hopeless,
}

/// Values that meet all constraints, if their values have few choices. `spent` grows by the cost, of about
/// `effort` at most.
pub(super) fn solve(query: &Query<'_>, rng: &mut SmallRng, spent: &mut Cost) -> Option<Values> {
    let Query { formula, constraints, is_free, .. } = *query;
    let mut problem = Problem::new(formula, is_free, query.effort * 2);
    let values = problem.read(constraints).and_then(|start| {
        for (round, order) in (0..).flat_map(|round| ORDERS.map(|order| (round, order))) {
            match search(&mut problem, start.clone(), round, order, rng) {
                End::Solved(choices) => return Some(problem.values(&choices)),
                End::Restart => {}
                End::Hopeless => break,
            }
        }
        None
    });
    *spent += problem.spent;
    values
}

fn search(
    problem: &mut Problem<'_>,
    mut choices: Vec<Choices>,
    round: u32,
    order: Order,
    rng: &mut SmallRng,
) -> End {
    // Each entry is a variable, and the state in which it lacks the choice that is being tried.
    let mut alternatives = Vec::new();
    let mut dead_ends = DEAD_ENDS * (1 + round);
    while let Some(mut variable) = next_variable(problem, &choices, round > 0) {
        let choice = first_choice(choices[variable], problem.traced(variable), order, rng);
        let mut rest = choices.clone();
        rest[variable] &= !choice;
        alternatives.push((variable, rest));
        choices[variable] = choice;
        while !problem.propagate(&mut choices, [variable]) {
            let Some(other) = alternatives.pop().filter(|_| !problem.is_spent()) else {
                return End::Hopeless;
            };
            (variable, choices) = other;
            dead_ends -= 1;
            if dead_ends == 0 {
                return End::Restart;
            }
        }
    }
    End::Solved(choices)
}

/// The open variable with the fewest choices, and of those the latest. With `weighs`, one that has
/// led to dead ends counts as having fewer.
fn next_variable(problem: &Problem<'_>, choices: &[Choices], weighs: bool) -> Option<usize> {
    let open = (0..choices.len()).filter(|&variable| !choices[variable].is_power_of_two());
    open.min_by_key(|&variable| {
        let weight = if weighs { 8 + problem.failures(variable) } else { 1 };
        let size = u64::from(choices[variable].count_ones()) << 32;
        (size / weight, Reverse(problem.position(variable)))
    })
}

fn first_choice(choices: Choices, traced: Choices, order: Order, rng: &mut SmallRng) -> Choices {
    let lowest = |set: Choices| set & set.wrapping_neg();
    match order {
        Order::Traced if choices & traced != 0 => traced,
        Order::Largest => 1 << choices.ilog2(),
        Order::Smallest => lowest(choices),
        Order::Traced | Order::Random => {
            let skipped = 0..rng.random_range(0..choices.count_ones());
            lowest(skipped.fold(choices, |set, _| set & (set - 1)))
        }
    }
}
