//! Puzzles: many small conditions on values that each have few choices. Backtracking with
//! propagation solves those far sooner than a solver that sees only bits.

use std::cmp::Reverse;

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::solver::Constraint;

use self::puzzle::{Choices, Puzzle};
use super::circuit::Values;
use super::path::Path;

mod puzzle;

/// The dead ends after which one of the first searches starts again. Later ones allow more.
const DEAD_ENDS: u32 = 24;

/// Which of a variable's choices is tried first. No one order suits all puzzles.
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

/// Values that meet all constraints, if those are a puzzle. `steps` grows by the cost, of about
/// `effort` at most.
pub(super) fn solve(
    path: &Path,
    constraints: &[Constraint],
    is_free: &[bool],
    rng: &mut SmallRng,
    effort: u64,
    steps: &mut u64,
) -> Option<Values> {
    let mut puzzle = Puzzle::new(path, is_free, effort);
    let values = puzzle.read(constraints).and_then(|start| {
        for (round, order) in (0..).flat_map(|round| ORDERS.map(|order| (round, order))) {
            match search(&mut puzzle, start.clone(), round, order, rng) {
                End::Solved(choices) => return Some(puzzle.values(&choices)),
                End::Restart => {}
                End::Hopeless => break,
            }
        }
        None
    });
    *steps += puzzle.steps;
    values
}

fn search(
    puzzle: &mut Puzzle<'_>,
    mut choices: Vec<Choices>,
    round: u32,
    order: Order,
    rng: &mut SmallRng,
) -> End {
    // Each entry is a variable, and the state in which it lacks the choice that is being tried.
    let mut alternatives = Vec::new();
    let mut dead_ends = DEAD_ENDS * (1 + round);
    while let Some(mut variable) = next_variable(puzzle, &choices, round > 0) {
        let choice = first_choice(choices[variable], puzzle.traced(variable), order, rng);
        let mut rest = choices.clone();
        rest[variable] &= !choice;
        alternatives.push((variable, rest));
        choices[variable] = choice;
        while !puzzle.propagate(&mut choices, [variable]) {
            let Some(other) = alternatives.pop().filter(|_| !puzzle.is_spent()) else {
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
fn next_variable(puzzle: &Puzzle<'_>, choices: &[Choices], weighs: bool) -> Option<usize> {
    let open = (0..choices.len()).filter(|&variable| !choices[variable].is_power_of_two());
    open.min_by_key(|&variable| {
        let weight = if weighs { 8 + puzzle.failures(variable) } else { 1 };
        let size = u64::from(choices[variable].count_ones()) << 32;
        (size / weight, Reverse(puzzle.position(variable)))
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
