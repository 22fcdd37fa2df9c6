//! Solvers that work on the formula itself. Each is quick on a kind of condition that an SMT solver
//! is slow on, and gives up at once on the others.

mod circuit;
mod finite;
mod inverse;
mod newton;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use slalom_model::search::{Config, Part};
use slalom_model::solver::{Answer, Query, Solver};
use slalom_model::{Cost, ExecError};

use self::circuit::Values;

/// Looks for values that meet a query, and adds what that costs to the last argument.
type Method = fn(&Query<'_>, &mut SmallRng, &mut Cost) -> Option<Values>;

/// The methods, in the order in which they are tried.
const METHODS: [(Part, Method); 3] = [
    (Part::FiniteDomain, finite::solve),
    (Part::Inverse, inverse::solve),
    (Part::Newton, newton::solve),
];

struct Heuristic {
    method: Method,
    rng: SmallRng,
}

impl Solver for Heuristic {
    fn solve(&mut self, query: &Query<'_>) -> Result<(Answer, Cost), ExecError> {
        let mut spent = Cost(0);
        let values = (self.method)(query, &mut self.rng, &mut spent);
        Ok((values.map_or(Answer::Unknown, Answer::Values), spent))
    }
}

/// The heuristics that are turned on. None can be interrupted, or prove a conflict.
pub fn all(config: &Config) -> Vec<Box<dyn Solver>> {
    let enabled = METHODS.into_iter().filter(|&(part, _)| config.has(part));
    let solver = |(_, method)| Heuristic { method, rng: SmallRng::seed_from_u64(config.seed) };
    enabled.map(|row| Box::new(solver(row)) as _).collect()
}
