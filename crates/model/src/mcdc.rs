//! MC/DC: decisions, their test vectors, and the independence pairs that those make.
//!
//! A *test vector* is one way through a decision: the value of each condition that is evaluated.
//! Two vectors are an *independence pair* for a condition if their results differ, and it is the
//! only condition that both evaluate to different values. That is the rule of `llvm-cov`.

mod pairs;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::pairs::Pairs;
use crate::{Goal, Location, Program, SiteId, SiteKind, Test};

/// The most test vectors of a decision that is measured. Each has a site.
pub const MAX_VECTORS: u64 = 1 << 14;

/// Conditions that are joined by `&&` and `||`, as clang's `-fcoverage-mcdc` finds them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// Where it is, or where the macro that it comes from is used.
    pub location: Location,
    /// The function that it is in.
    pub owner: Owner,
    /// Whether all of it comes from one use of a macro. `llvm-cov report` leaves those out.
    pub is_in_macro: bool,
    /// In the order of the source. There are at least two.
    pub conditions: Vec<Condition>,
    /// The site of each test vector. There are none if no run can evaluate the decision, if clang
    /// does not measure it, or if it has more than [`MAX_VECTORS`].
    pub vectors: Range<SiteId>,
}

/// A compiled function. One that is in a header has a copy in each source that uses it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// Its name in the source.
    pub name: String,
    /// Its first line.
    pub location: Location,
    /// Differs between any two functions, and between copies.
    pub number: u32,
}

/// An operand of `&&` or `||` that has neither in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    /// Where its text is, which may be in a macro's definition.
    pub span: SourceSpan,
    /// The index of the condition that follows when it is false, and when it is true. The number
    /// of conditions stands for the result false, and the next number for true.
    pub next: [usize; 2],
    /// What it adds to the number of the test vector when it is true.
    pub weight: u64,
    /// Whether the compiler knows its value. It then needs no pair, and does not count.
    pub is_constant: bool,
    /// The sites that compute it. One with `?:` has several.
    pub sites: Vec<SiteId>,
}

/// A stretch of a file as the compiler read it, whatever its `#line` directives say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceSpan {
    /// The file's path.
    pub file: String,
    /// The line and the column of its first byte, counted from 1.
    pub start: (u32, u32),
    /// Those of the byte after its last.
    pub end: (u32, u32),
}

/// One condition of a test vector, with the way to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    /// The condition's index.
    pub condition: usize,
    /// The same for two steps of a condition exactly if all steps before them are the same.
    pub prefix: u64,
    /// What the condition evaluates to.
    pub value: bool,
}

impl Step {
    /// The step that differs only in its value.
    pub fn flipped(self) -> Self {
        Self { value: !self.value, ..self }
    }
}

impl Decision {
    /// Gives each condition its weight, once each has its `next`. The test vectors then have the
    /// numbers from 0 up to their count, which is returned.
    pub fn number_vectors(&mut self) -> u64 {
        let mut counts = vec![1_u64; self.conditions.len() + 2];
        for (index, condition) in self.conditions.iter_mut().enumerate().rev() {
            condition.weight = counts[condition.next[0]];
            counts[index] = condition.weight.saturating_add(counts[condition.next[1]]);
        }
        counts[0]
    }

    /// Whether it has more than [`MAX_VECTORS`], and so is not measured.
    pub fn is_too_large(&self) -> bool {
        self.clone().number_vectors() > MAX_VECTORS
    }

    /// The indices of the conditions that need a pair.
    pub fn counted(&self) -> impl Iterator<Item = usize> {
        (0..self.conditions.len()).filter(|&index| !self.conditions[index].is_constant)
    }

    /// The index of the condition, or of the result, that follows a step.
    pub fn after(&self, step: Step) -> usize {
        self.conditions[step.condition].next[usize::from(step.value)]
    }

    /// The conditions that one of its vectors evaluates, in order. The last has the decision's result.
    pub fn steps(&self, vector: SiteId) -> Vec<Step> {
        let number = u64::from(vector - self.vectors.start);
        let (mut steps, mut index, mut prefix) = (Vec::new(), 0, 0);
        while let Some(condition) = self.conditions.get(index) {
            let step =
                Step { condition: index, prefix, value: number - prefix >= condition.weight };
            steps.push(step);
            prefix += if step.value { condition.weight } else { 0 };
            index = self.after(step);
        }
        steps
    }

    /// For each later condition and each result, the value of `condition` with which a vector can
    /// come there and not *mask* it, which is to have a result that it has not decided.
    ///
    /// In `(a || b) && c`, `a` decides only if `b` is false when `a` is, and `c` is true when `a` is.
    /// So `b` and the result false belong to its false side, and `c` and true to its true side.
    pub fn sides(&self, condition: usize) -> Vec<Option<bool>> {
        let mut sides = vec![None; self.conditions.len() + 2];
        let [on_false, on_true] = self.conditions[condition].next;
        (sides[on_false], sides[on_true]) = (Some(false), Some(true));
        for (index, later) in self.conditions.iter().enumerate().skip(condition + 1) {
            for next in later.next {
                sides[next] = sides[next].or(sides[index]);
            }
        }
        sides
    }

    /// The steps of a vector whose conditions it does not mask. Each is half of an independence
    /// pair, and any vector that has the flipped step among its halves is the other half.
    pub fn halves(&self, vector: SiteId) -> Vec<Step> {
        let steps = self.steps(vector);
        let result = steps.last().map(|last| last.value);
        let is_half = |&(at, step): &(usize, &Step)| {
            Some(step.value) == result && !self.conditions[step.condition].is_constant && {
                let sides = self.sides(step.condition);
                steps[at..].iter().all(|&later| sides[self.after(later)] == result)
            }
        };
        steps.iter().enumerate().filter(is_half).map(|(_, &step)| step).collect()
    }
}

impl Program {
    /// The index of the decision whose test vector a site is, if it is one.
    pub fn decision_of(&self, site: SiteId) -> Option<usize> {
        match self.sites.get(site as usize)?.kind {
            SiteKind::Vector { decision } => Some(decision as usize),
            _ => None,
        }
    }
}

impl Test {
    /// The sites of the MC/DC test vectors that it has, in order.
    pub fn vectors(&self, program: &Program) -> impl Iterator<Item = SiteId> {
        self.goals.iter().filter_map(|goal| match goal {
            Goal::Reach(outcome) => program.decision_of(outcome.site()).map(|_| outcome.site()),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The `next` of every expression of `count` conditions that start at the index `first`.
    fn expressions(first: usize, count: usize, exits: [usize; 2]) -> Vec<Vec<[usize; 2]>> {
        let mut all = Vec::from_iter((count == 1).then(|| vec![exits]));
        for split in 1..count {
            let middle = first + split;
            for left_exits in [[exits[0], middle], [middle, exits[1]]] {
                for left in expressions(first, split, left_exits) {
                    let rights = expressions(middle, count - split, exits);
                    all.extend(rights.into_iter().map(|right| [&left[..], &right].concat()));
                }
            }
        }
        all
    }

    /// The condition that two vectors are a pair for, by the definition.
    fn shown_by(one: &[Step], other: &[Step]) -> Option<usize> {
        let differs = |step: &&Step| {
            other.iter().any(|it| it.condition == step.condition && it.value != step.value)
        };
        let different: Vec<_> = one.iter().filter(differs).collect();
        (different.len() == 1 && one.last()?.value != other.last()?.value)
            .then(|| different[0].condition)
    }

    #[test]
    fn opposite_halves_are_exactly_the_independence_pairs() {
        for next in (2..=6).flat_map(|count| expressions(0, count, [count, count + 1])) {
            let conditions = next.iter().map(|&next| Condition { next, ..Condition::default() });
            let mut decision = Decision { conditions: conditions.collect(), ..Decision::default() };
            let count = decision.number_vectors() as SiteId;
            let vectors: Vec<_> =
                (0..count).map(|it| (decision.steps(it), decision.halves(it))).collect();
            for (index, (steps, halves)) in vectors.iter().enumerate() {
                for (other_steps, other_halves) in &vectors[..index] {
                    assert_ne!(steps, other_steps);
                    let half = halves.iter().find(|half| other_halves.contains(&half.flipped()));
                    let shown = half.map(|half| half.condition);
                    assert_eq!(shown, shown_by(steps, other_steps), "{next:?}");
                }
            }
        }
    }
}
