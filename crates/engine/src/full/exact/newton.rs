//! Conditions on floats. A solver spends seconds on the bits of one product, where Newton's method
//! meets several curved conditions at once in microseconds.

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::formula::{Binary, Format, NodeId, Op, Relation, Sort, Unary};
use slalom_model::solver::Constraint;

use super::circuit::Circuit;
use super::path::Path;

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

struct System<'a> {
    path: &'a Path,
    circuit: Circuit<'a>,
    variables: Vec<NodeId>,
    atoms: Vec<Atom>,
    steps: u64,
}

/// Values that meet all constraints, if moving the free floats finds some. `steps` grows by the
/// cost, of about `effort` at most.
pub(super) fn solve(
    path: &Path,
    constraints: &[Constraint],
    is_free: &[bool],
    rng: &mut SmallRng,
    effort: u64,
    steps: &mut u64,
) -> Option<Vec<(u32, u128)>> {
    let (&goal, kept) = constraints.split_last()?;
    let mut atoms = Vec::new();
    add_atoms(path, goal, &mut atoms);
    if atoms.is_empty() {
        return None;
    }
    kept.iter().for_each(|&constraint| add_atoms(path, constraint, &mut atoms));
    let circuit = Circuit::new(path, &constraints.iter().map(|one| one.node).collect::<Vec<_>>());
    let mut variables = circuit.inputs();
    variables.retain(|&node| {
        is_free[node as usize] && matches!(path.formula.nodes[node as usize].sort, Sort::Float(_))
    });
    variables.truncate(VARIABLES);
    let mut system = System { path, steps: circuit.steps(), circuit, variables, atoms };

    let traced: Vec<_> = system.variables.iter().map(|&node| system.number(node)).collect();
    let mut point = traced.clone();
    let mut is_solved = false;
    for _ in (0..STARTS).take_while(|_| !traced.is_empty()) {
        is_solved = system.descend(point, constraints, rng, effort);
        if is_solved || system.steps > effort {
            break;
        }
        let mut moved = |&old: &f64| {
            let scale = if old.is_normal() && rng.random() {
                old
            } else {
                rng.random_range(-4.0..12f64).exp2()
            };
            scale * rng.random_range(-2.0..2.0)
        };
        point = traced.iter().map(&mut moved).collect();
    }
    *steps += system.steps;
    is_solved.then(|| system.circuit.assignment())
}

/// Adds comparisons of floats that together make a constraint hold.
fn add_atoms(path: &Path, constraint: Constraint, atoms: &mut Vec<Atom>) {
    let nodes = &path.formula.nodes;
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
    fn sort(&self, node: NodeId) -> Sort {
        self.path.formula.nodes[node as usize].sort
    }

    fn number(&self, node: NodeId) -> f64 {
        f64::from_bits(
            Unary::FloatToFloat.apply(self.sort(node), DOUBLE, self.circuit.value(node)) as u64
        )
    }

    fn is_met(&self, constraint: &Constraint) -> bool {
        self.circuit.value(constraint.node) == u128::from(constraint.holds)
    }

    /// Evaluates everything at a point, and returns each atom's left side less its right.
    fn gaps(&mut self, point: &[f64]) -> Vec<f64> {
        self.circuit.reset();
        for (&node, number) in self.variables.iter().zip(point) {
            self.circuit.set(
                node,
                Unary::FloatToFloat.apply(DOUBLE, self.sort(node), number.to_bits().into()),
            );
        }
        self.circuit.evaluate();
        self.steps += 4 * self.circuit.steps();
        self.atoms
            .iter()
            .map(|atom| self.number(atom.sides[0]) - self.number(atom.sides[1]))
            .collect()
    }

    /// The relative size of a variable's last bit.
    fn precision(&self, variable: usize) -> f64 {
        if self.sort(self.variables[variable]) == DOUBLE {
            f64::EPSILON
        } else {
            f32::EPSILON.into()
        }
    }

    /// Steps from a point until all constraints are met, and says whether they are.
    fn descend(
        &mut self,
        mut point: Vec<f64>,
        constraints: &[Constraint],
        rng: &mut SmallRng,
        effort: u64,
    ) -> bool {
        // The atoms that have been broken, the latest first. Those that hold now are kept as they are.
        let mut active: Vec<usize> = Vec::new();
        for _ in 0..ITERATIONS {
            let gaps = self.gaps(&point);
            if constraints.iter().all(|constraint| self.is_met(constraint)) {
                return true;
            }
            let broken: Vec<_> =
                (0..gaps.len()).filter(|&at| !self.is_met(&self.atoms[at].constraint)).collect();
            if broken.is_empty()
                || self.steps > effort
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
                let step = size * self.precision(variable).sqrt();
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
                *number = (*number + step[variable])
                    * (1.0 + self.precision(variable) * rng.random_range(-1.0..1.0));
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
