//! Conditions on floats. A solver spends seconds on the bits of one product, where Newton's method
//! meets several curved conditions at once in microseconds.

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::Cost;
use slalom_model::formula::{Binary, Format, Formula, NodeId, Op, Relation, Sort, Unary};
use slalom_model::solver::{Constraint, Query};

use super::circuit::{Circuit, Values};
use super::inverse::preimage;

/// The most values that are moved, the most starting points, and the most steps from each.
const VARIABLES: usize = 16;
const STARTS: usize = 40;
const ITERATIONS: usize = 30;
const DOUBLE: Sort = Sort::Float(Format::Double);

/// A comparison of two floats, and whether it must hold.
struct Atom {
    constraint: Constraint,
    sides: [NodeId; 2],
}

/// A float that comes straight from input, and the node that is changed to move it: the float
/// itself, its bits, or the integer that it was converted from.
struct Variable {
    float: NodeId,
    source: NodeId,
    /// What turns a `double` into that integer.
    rounding: Option<Unary>,
}

impl Variable {
    fn of(formula: &Formula, float: NodeId) -> Option<Self> {
        let (source, rounding) = match formula.nodes[float as usize].op {
            Op::Input(_) if matches!(formula.sort(float), Sort::Float(_)) => (float, None),
            Op::Unary(Unary::FromBits, bits) => (bits, None),
            Op::Unary(Unary::SignedToFloat, integer) => (integer, Some(Unary::FloatToSigned)),
            Op::Unary(Unary::UnsignedToFloat, integer) => (integer, Some(Unary::FloatToUnsigned)),
            _ => return None,
        };
        Some(Self { float, source, rounding })
    }

    /// The source's bits that bring the float nearest to a number.
    fn bits(&self, formula: &Formula, number: f64) -> u128 {
        match self.rounding {
            Some(rounding) => {
                rounding.apply(DOUBLE, formula.sort(self.source), number.round().to_bits().into())
            }
            None => {
                Unary::FloatToFloat.apply(DOUBLE, formula.sort(self.float), number.to_bits().into())
            }
        }
    }

    /// The gap between the values that the float can have near a number.
    fn grain(&self, formula: &Formula, number: f64) -> f64 {
        let precision =
            if formula.sort(self.float) == DOUBLE { f64::EPSILON } else { f32::EPSILON.into() };
        let grain = precision * if number.is_normal() { number.abs() } else { 1.0 };
        if self.rounding.is_some() { grain.max(1.0) } else { grain }
    }
}

struct System<'a> {
    formula: &'a Formula,
    circuit: Circuit<'a>,
    variables: Vec<Variable>,
    atoms: Vec<Atom>,
    spent: Cost,
}

/// Values that meet all constraints, if moving the floats that come from input finds some. `spent` grows by the
/// cost, of about `effort` at most.
pub(super) fn solve(query: &Query<'_>, rng: &mut SmallRng, spent: &mut Cost) -> Option<Values> {
    let Query { formula, constraints, effort, .. } = *query;
    let (&goal, kept) = constraints.split_last()?;
    let mut atoms = Vec::new();
    add_atoms(formula, goal, &mut atoms);
    if atoms.is_empty() {
        return None;
    }
    kept.iter().for_each(|&constraint| add_atoms(formula, constraint, &mut atoms));
    let roots: Vec<_> = constraints.iter().map(|one| one.node).collect();
    let circuit = Circuit::new(formula, &roots);
    let mut variables: Vec<_> = formula
        .cone(&roots)
        .into_iter()
        .rev()
        .filter_map(|node| Variable::of(formula, node))
        .collect();
    variables.truncate(VARIABLES);
    let mut system = System { formula, spent: circuit.cost(), circuit, variables, atoms };

    let traced: Vec<_> = system.variables.iter().map(|one| system.number(one.float)).collect();
    let mut point = traced.clone();
    let mut is_solved = false;
    for _ in (0..STARTS).take_while(|_| !traced.is_empty()) {
        is_solved = system.descend(point, constraints, rng, effort);
        if is_solved || system.spent > effort {
            break;
        }
        let range: f64 = if system.variables[0].rounding.is_some() { 30.0 } else { 12.0 };
        let mut moved = |&old: &f64| {
            let scale = if old.is_normal() && rng.random() {
                old
            } else {
                rng.random_range(-4.0..range).exp2()
            };
            scale * rng.random_range(-2.0..2.0)
        };
        point = traced.iter().map(&mut moved).collect();
    }
    *spent += system.spent;
    let values = |one: &Variable| {
        preimage(formula, one.source, system.circuit.value(one.source), effort, spent)
    };
    is_solved.then(|| system.variables.iter().filter_map(values).flatten().collect())
}

/// Adds comparisons of floats that together make a constraint hold.
fn add_atoms(formula: &Formula, constraint: Constraint, atoms: &mut Vec<Atom>) {
    let nodes = &formula.nodes;
    let mut pending = vec![constraint];
    // A formula is a graph, so a walk through it has to be cut off.
    for _ in 0..64 {
        let Some(Constraint { node, holds }) = pending.pop() else { break };
        match nodes[node as usize].op {
            Op::Compare(
                Relation::FEqual | Relation::FLess | Relation::FLessOrEqual,
                left,
                right,
            ) => {
                atoms.push(Atom { constraint: Constraint { node, holds }, sides: [left, right] });
            }
            Op::Binary(Binary::Xor, node, one) if nodes[one as usize].op == Op::Constant => {
                pending.push(Constraint { node, holds: !holds });
            }
            Op::Binary(op @ (Binary::And | Binary::Or), left, right) => {
                let needs_both = holds == (op == Binary::And);
                let right_will_do = (nodes[right as usize].value == 1) == holds;
                let chosen =
                    [(left, needs_both || !right_will_do), (right, needs_both || right_will_do)];
                pending.extend(
                    chosen
                        .into_iter()
                        .filter(|one| one.1)
                        .map(|(node, _)| Constraint { node, holds }),
                );
            }
            _ => {}
        }
    }
}

impl System<'_> {
    fn number(&self, node: NodeId) -> f64 {
        f64::from_bits(Unary::FloatToFloat.apply(
            self.formula.sort(node),
            DOUBLE,
            self.circuit.value(node),
        ) as u64)
    }

    /// Evaluates everything at a point, and returns each atom's left side less its right.
    fn gaps(&mut self, point: &[f64]) -> Vec<f64> {
        self.circuit.reset();
        for (variable, &number) in self.variables.iter().zip(point) {
            self.circuit.set(variable.source, variable.bits(self.formula, number));
        }
        self.circuit.evaluate();
        self.spent += self.circuit.cost() * 4;
        self.atoms
            .iter()
            .map(|atom| self.number(atom.sides[0]) - self.number(atom.sides[1]))
            .collect()
    }

    /// Steps from a point until all constraints are met, and says whether they are.
    fn descend(
        &mut self,
        mut point: Vec<f64>,
        constraints: &[Constraint],
        rng: &mut SmallRng,
        effort: Cost,
    ) -> bool {
        // The atoms that have been broken, the latest first. Those that hold now are kept as they are.
        let mut active: Vec<usize> = Vec::new();
        for _ in 0..ITERATIONS {
            let gaps = self.gaps(&point);
            if constraints.iter().all(|constraint| self.circuit.meets(constraint)) {
                return true;
            }
            let broken: Vec<_> = (0..gaps.len())
                .filter(|&at| !self.circuit.meets(&self.atoms[at].constraint))
                .collect();
            if broken.is_empty()
                || self.spent > effort
                || broken.iter().any(|&at| !gaps[at].is_finite())
            {
                break;
            }
            active.retain(|at| !broken.contains(at));
            active.splice(..0, broken.iter().copied());
            active.truncate(2 * VARIABLES);

            let mut slopes = vec![Vec::new(); active.len()];
            for variable in 0..point.len() {
                let mut nearby = point.clone();
                let size = if point[variable].is_normal() { point[variable].abs() } else { 1.0 };
                let grain = self.variables[variable].grain(self.formula, point[variable]);
                let step = (size * grain).sqrt().max(grain);
                nearby[variable] += step;
                let moved = self.gaps(&nearby);
                active
                    .iter()
                    .zip(&mut slopes)
                    .for_each(|(&at, row)| row.push((moved[at] - gaps[at]) / step));
            }
            // An inequality is passed by a little, and rounding is left to chance.
            let change = |place: usize| {
                if place < broken.len() { -1.001 * gaps[active[place]] } else { 0.0 }
            };
            let step = shortest_step(
                slopes.into_iter().enumerate().map(|(place, row)| (row, change(place))),
                point.len(),
            );
            for (variable, number) in point.iter_mut().enumerate() {
                *number += step[variable];
                *number += self.variables[variable].grain(self.formula, *number)
                    * rng.random_range(-1.0..1.0);
            }
        }
        false
    }
}

/// The shortest step that changes each row's function as asked. A row that the earlier ones
/// already decide is left out.
fn shortest_step(rows: impl Iterator<Item = (Vec<f64>, f64)>, size: usize) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let add = |to: &mut [f64], factor: f64, vector: &[f64]| {
        to.iter_mut().zip(vector).for_each(|(to, part)| *to += factor * part)
    };
    let (mut step, mut basis) = (vec![0.0; size], Vec::<Vec<f64>>::new());
    for (slope, change) in rows {
        let mut free = slope.clone();
        basis.iter().for_each(|earlier| {
            add(&mut free, -dot(&slope, earlier) / dot(earlier, earlier), earlier)
        });
        if dot(&free, &free) > 1e-6 * dot(&slope, &slope) {
            let factor = (change - dot(&slope, &step)) / dot(&slope, &free);
            add(&mut step, factor, &free);
            basis.push(free);
        }
    }
    step
}
