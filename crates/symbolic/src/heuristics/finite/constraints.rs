//! Constraints as rules over variables with few choices, and what follows from each choice.

use rustc_hash::FxHashMap;
use slalom_model::Cost;
use slalom_model::formula::{Formula, NodeId, Sort};
use slalom_model::solver::Constraint;

use crate::heuristics::circuit::Values;

/// The choices that a variable has left, one bit for each.
pub(super) type Choices = u128;

/// Fewer constraints than this are left to the SMT solver, as are more variables or a larger constraint.
const LEAST_RULES: usize = 16;
const MAX_VARIABLES: usize = 1_000;
const MAX_NODES: usize = 128;
/// A variable's choices are looked for this far from its traced value.
const REACH: u128 = 128;
/// A rule narrows a variable once the others have at most this many combinations. One of two
/// variables waits for a single one, since most of those only say that the two differ.
const COMBINATIONS: u64 = 128;
/// What evaluating one node costs, and what looking at a rule does.
const NODE_COST: Cost = Cost(2);
const RULE_COST: Cost = Cost(2);

struct Variable {
    node: NodeId,
    /// In their order around the traced value.
    choices: Vec<u128>,
    rules: Vec<usize>,
    failures: u64,
}

struct Rule {
    constraint: Constraint,
    /// The nodes between the variables and the constraint, operands first.
    nodes: Vec<NodeId>,
    variables: Vec<usize>,
}

/// One rule's variables while it is narrowed.
#[derive(Default)]
struct Scratch {
    variables: Vec<usize>,
    /// Each one's choices that have yet to be tried, the lowest being the current one.
    untried: Vec<Choices>,
    fitting: Vec<Choices>,
}

pub(super) struct Problem<'a> {
    formula: &'a Formula,
    is_free: &'a [bool],
    variables: Vec<Variable>,
    rules: Vec<Rule>,
    /// Each node's bits in the last evaluation.
    bits: Vec<u128>,
    scratch: Scratch,
    pub spent: Cost,
    effort: Cost,
}

impl<'a> Problem<'a> {
    pub fn new(formula: &'a Formula, is_free: &'a [bool], effort: Cost) -> Self {
        let (variables, rules, bits, scratch) = Default::default();
        Self { formula, is_free, variables, rules, bits, scratch, spent: Cost(0), effort }
    }

    /// Takes the constraints, and returns the choices that they leave. `None` if they are too
    /// few or too large, or leave none.
    pub fn read(&mut self, constraints: &[Constraint]) -> Option<Vec<Choices>> {
        if constraints.len() < LEAST_RULES {
            return None;
        }
        let mut numbers = FxHashMap::default();
        // The last is the likeliest to be too large.
        for &constraint in constraints.iter().rev() {
            self.add_rule(constraint, &mut numbers)?;
        }
        self.bits = self.formula.nodes.iter().map(|node| node.value).collect();
        self.spent += Cost(self.bits.len() as u64);
        let choices = (0..self.variables.len()).map(|variable| self.list_choices(variable));
        let mut choices = choices.collect::<Option<Vec<_>>>()?;
        self.propagate(&mut choices, 0..self.variables.len()).then_some(choices)
    }

    fn add_rule(
        &mut self,
        constraint: Constraint,
        numbers: &mut FxHashMap<NodeId, usize>,
    ) -> Option<()> {
        let (mut nodes, mut seen) = (vec![constraint.node], 0);
        while let Some(&node) = nodes.get(seen) {
            for operand in self.formula.varying_operands(node) {
                if self.is_free[operand as usize] && !nodes.contains(&operand) {
                    nodes.push(operand);
                }
                if nodes.len() > MAX_NODES {
                    return None;
                }
            }
            seen += 1;
        }
        self.spent += Cost(8 * nodes.len() as u64);
        nodes.sort_unstable();
        let inputs: Vec<_> =
            nodes.extract_if(.., |node| self.formula.input(*node).is_some()).collect();
        let mut variables = Vec::new();
        for node in inputs {
            let number = *numbers.entry(node).or_insert(self.variables.len());
            if number == self.variables.len() {
                self.variables.push(Variable { node, choices: vec![], rules: vec![], failures: 0 });
            }
            self.variables[number].rules.push(self.rules.len());
            variables.push(number);
        }
        self.rules.push(Rule { constraint, nodes, variables });
        (self.variables.len() <= MAX_VARIABLES && !self.is_spent()).then_some(())
    }

    /// Finds the values that the rules on a variable alone allow. There must be few.
    fn list_choices(&mut self, variable: usize) -> Option<Choices> {
        let node = self.variables[variable].node;
        let sort @ Sort::Bits(_) = self.formula.sort(node) else { return None };
        let (own, shared): (Vec<usize>, _) = (self.variables[variable].rules.iter())
            .partition(|&&rule| self.rules[rule].variables.len() == 1);
        let mut choices = Vec::new();
        for offset in 0..=sort.mask().min(2 * REACH) {
            let bits =
                self.formula.value(node).wrapping_add(offset).wrapping_sub(REACH) & sort.mask();
            self.bits[node as usize] = bits;
            if own.iter().all(|&rule| self.holds(rule)) {
                choices.push(bits);
            }
        }
        let missing = Choices::BITS.checked_sub(choices.len() as u32)?;
        (self.variables[variable].choices, self.variables[variable].rules) = (choices, shared);
        Choices::MAX.checked_shr(missing).filter(|_| !self.is_spent())
    }

    fn holds(&mut self, rule: usize) -> bool {
        let Rule { constraint, nodes, .. } = &self.rules[rule];
        for &node in nodes {
            let bits = self.formula.evaluate(node, |operand| self.bits[operand as usize]);
            self.bits[node as usize] = bits;
        }
        self.spent += RULE_COST + NODE_COST * nodes.len() as u64;
        self.bits[constraint.node as usize] == u128::from(constraint.holds)
    }

    /// Removes the choices that no longer fit, now that some variables have lost some. Returns
    /// false at a dead end, and once the effort is spent.
    pub fn propagate(
        &mut self,
        choices: &mut [Choices],
        changed: impl IntoIterator<Item = usize>,
    ) -> bool {
        let mut pending = Vec::from_iter(changed);
        self.spent += Cost(2 * choices.len() as u64);
        while let Some(changed) = pending.pop() {
            for index in 0..self.variables[changed].rules.len() {
                let rule = self.variables[changed].rules[index];
                if !self.narrow(rule, choices, &mut pending) {
                    for &variable in &self.rules[rule].variables {
                        self.variables[variable].failures += 1;
                    }
                    return false;
                }
            }
            if self.is_spent() {
                return false;
            }
        }
        true
    }

    /// Keeps the choices that are part of some combination which meets a rule, if there are few
    /// enough to try them all. Returns whether any is.
    fn narrow(&mut self, rule: usize, choices: &mut [Choices], pending: &mut Vec<usize>) -> bool {
        let variables = &self.rules[rule].variables;
        self.spent += RULE_COST * variables.len() as u64;
        let sizes = variables.iter().map(|&variable| u64::from(choices[variable].count_ones()));
        let (all, most) =
            sizes.fold((1u64, 1), |(all, most), size| (all.saturating_mul(size), size.max(most)));
        if all / most > if variables.len() == 2 { 1 } else { COMBINATIONS } {
            return true;
        }
        let mut scratch = std::mem::take(&mut self.scratch);
        let Scratch { variables, untried, fitting } = &mut scratch;
        variables.clone_from(&self.rules[rule].variables);
        untried.clear();
        untried.extend(variables.iter().map(|&variable| choices[variable]));
        fitting.clear();
        fitting.resize(variables.len(), 0);
        loop {
            if untried.iter().zip(&*fitting).any(|(&set, fit)| 1 << set.trailing_zeros() & fit == 0)
            {
                for (&variable, set) in variables.iter().zip(&*untried) {
                    let Variable { node, choices, .. } = &self.variables[variable];
                    self.bits[*node as usize] = choices[set.trailing_zeros() as usize];
                }
                if self.holds(rule) {
                    for (fit, set) in fitting.iter_mut().zip(&*untried) {
                        *fit |= 1 << set.trailing_zeros();
                    }
                }
            }
            self.spent += Cost(variables.len() as u64);
            let Some(next) = untried.iter().position(|set| !set.is_power_of_two()) else { break };
            untried[next] &= untried[next] - 1;
            (0..next).for_each(|place| untried[place] = choices[variables[place]]);
        }
        for (&variable, &fit) in variables.iter().zip(&*fitting) {
            if std::mem::replace(&mut choices[variable], fit) != fit && !pending.contains(&variable)
            {
                pending.push(variable);
            }
        }
        let has_any = !fitting.contains(&0);
        self.scratch = scratch;
        has_any
    }

    pub fn is_spent(&self) -> bool {
        self.spent > self.effort
    }

    /// The choice that a variable had in the traced run, if that is one.
    pub fn traced(&self, variable: usize) -> Choices {
        let Variable { node, choices, .. } = &self.variables[variable];
        choices.iter().position(|&bits| bits == self.formula.value(*node)).map_or(0, |at| 1 << at)
    }

    /// How often a variable's rules have made a dead end.
    pub fn failures(&self, variable: usize) -> u64 {
        self.variables[variable].failures
    }

    /// Where a variable's value comes in the input.
    pub fn position(&self, variable: usize) -> usize {
        self.formula.input(self.variables[variable].node).unwrap_or_default()
    }

    /// The values of variables that have one choice each.
    pub fn values(&self, choices: &[Choices]) -> Values {
        let value = |(variable, set): (usize, &Choices)| {
            let bits = self.variables[variable].choices[set.trailing_zeros() as usize];
            (self.position(variable) as u32, bits)
        };
        choices.iter().enumerate().map(value).collect()
    }
}
