//! The flips that lead from a decision's known test vectors towards those that its pairs lack.

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::SiteId;
use slalom_model::mcdc::{Decision, Step};

/// The most vectors that are looked at in one turn.
const VECTORS: usize = 32;
/// A flip that only gives a condition another prefix is tried this many times less often.
const DETOUR_HANDICAP: u32 = 4;

/// A piece of work on a known vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Aim {
    pub vector: SiteId,
    /// The step to flip. There is none if the vector is itself wanted, and no test has it yet.
    pub step: Option<Step>,
    /// Any known vector, as another start.
    pub other: SiteId,
    /// How many turns it has had.
    pub tries: u32,
}

/// What runs have shown of one decision.
#[derive(Default)]
pub(super) struct Frontier {
    vectors: Vec<SiteId>,
    /// All of their steps.
    explored: FxHashSet<Step>,
    tries: FxHashMap<Option<Step>, u32>,
}

impl Frontier {
    pub fn add(&mut self, decision: &Decision, vector: SiteId) {
        self.vectors.push(vector);
        self.explored.extend(decision.steps(vector));
    }

    /// The aim that has had the fewest turns, for the halves of pairs that the suite `lacks`.
    pub fn next(
        &mut self,
        decision: &Decision,
        lacks: impl Fn(Step) -> bool,
        rng: &mut SmallRng,
    ) -> Option<Aim> {
        let mut aims = Vec::new();
        for &vector in self.vectors.choose_multiple(rng, VECTORS) {
            let flips = self.flips(decision, vector, &lacks);
            aims.extend(flips.into_iter().map(|(step, handicap)| (vector, step, handicap)));
        }
        aims.shuffle(rng);
        let tries = |step| self.tries.get(&step).copied().unwrap_or(0);
        let (vector, step, _) =
            aims.into_iter().min_by_key(|&(_, step, handicap)| (tries(step) + 1) * handicap)?;
        let tries = tries(step);
        self.tries.insert(step, tries + 1);
        Some(Aim { vector, step, other: *self.vectors.choose(rng)?, tries })
    }

    /// The steps of a vector that are worth flipping, each with its handicap. A flip that some
    /// vector has made is left out, since that vector is the better start.
    fn flips(
        &self,
        decision: &Decision,
        vector: SiteId,
        lacks: impl Fn(Step) -> bool,
    ) -> Vec<(Option<Step>, u32)> {
        let (steps, mut flips) = (decision.steps(vector), Vec::new());
        let is_free = |step: Step| {
            !decision.conditions[step.condition].sites.is_empty()
                && !self.explored.contains(&step.flipped())
        };
        // The last condition that needs a pair.
        let mut last_open = 0;
        for (at, &step) in steps.iter().enumerate() {
            if decision.conditions[step.condition].is_constant {
                continue;
            }
            if lacks(step.flipped()) {
                last_open = step.condition;
                flips.extend(is_free(step).then_some((Some(step), 1)));
            }
            if !lacks(step) {
                continue;
            }
            last_open = step.condition;
            // Up to the step that masks this one, any other way on its side may avoid that.
            let sides = decision.sides(step.condition);
            let is_on_side = |later: Step| sides[decision.after(later)] == Some(step.value);
            let later = &steps[at + 1..];
            let masking = later.iter().position(|&it| !is_on_side(it));
            let others = later[..masking.map_or(0, |masking| masking + 1)].iter();
            let others = others.filter(|&&it| is_free(it) && is_on_side(it.flipped()));
            flips.extend(others.map(|&it| (Some(it), 1)));
            flips.extend(masking.is_none().then_some((None, DETOUR_HANDICAP)));
        }
        // A pair may be impossible after this vector's earlier steps, and possible after others.
        let detours =
            steps.iter().filter(|&&it| is_free(it) && decision.after(it.flipped()) <= last_open);
        flips.extend(detours.map(|&it| (Some(it), DETOUR_HANDICAP)));
        flips
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use slalom_model::mcdc::Condition;

    use super::*;

    #[test]
    fn a_masked_condition_has_the_one_that_masks_it_flipped() {
        // `(a || b) && c`, of which only `a` lacks a pair.
        let condition = |next| Condition { next, sites: vec![0], ..Condition::default() };
        let conditions = [[1, 2], [3, 2], [3, 4]].map(condition).into();
        let mut decision = Decision { conditions, ..Decision::default() };
        let vectors = 0..decision.number_vectors() as SiteId;
        let with = |values: &[bool]| {
            let has = |&it: &SiteId| decision.steps(it).iter().map(|it| &it.value).eq(values);
            vectors.clone().find(has).unwrap()
        };
        let mut frontier = Frontier::default();
        let (masked, false_half) = (with(&[true, false]), with(&[false, false]));
        [masked, false_half].into_iter().for_each(|vector| frontier.add(&decision, vector));
        let lacks = |half: Step| half.condition == 0 && half.value;
        let aim = frontier.next(&decision, lacks, &mut SmallRng::seed_from_u64(0));
        let step = decision.steps(masked).pop();
        assert_eq!(aim.map(|aim| (aim.vector, aim.step)), Some((masked, step)));
        assert_eq!(frontier.next(&decision, |_| false, &mut SmallRng::seed_from_u64(0)), None);
    }
}
