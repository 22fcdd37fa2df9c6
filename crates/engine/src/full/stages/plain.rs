//! Plain runs: tries a few inputs on the witness directly. It has the real allocator and leaves
//! memory as it finds it, so it has branches that the fast build never takes. Half of its
//! runs find the stack used, as a plain build does, and can become long shots.

use rand::Rng;
use rustc_hash::FxHashMap;
use slalom_model::{Goal, Outcome, Termination, Test, Value};

use super::{Context, Stage};
use crate::full::batch_for;
use crate::full::values::log_uniform;
use crate::probe::{Probe, Stop};
use crate::{Aim, Verdict};

/// The most long shots at one branch, and in all.
const SHOTS: usize = 16;
const ALL_SHOTS: usize = 64;

#[derive(Default)]
pub(super) struct Plain {
    /// For each branch that only uninitialised memory has led to, the inputs that are kept for it.
    shots: FxHashMap<Outcome, Vec<Vec<Value>>>,
}

impl Stage for Plain {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let (corpus, rng) = (&probe.known.corpus, &mut probe.rng);
        let Some(entry) = corpus.any(rng).filter(|entry| !entry.fields().is_empty()) else {
            return Ok(());
        };
        let (fields, steps) = (entry.fields(), 2 * entry.steps as u64 + 20_000);
        let mut input = entry.input.bytes.clone();
        for _ in 0..rng.random_range(1..=3) {
            let field = fields[rng.random_range(0..fields.len())];
            // What memory holds depends on where it lies, and so on sizes: small ones above all.
            let small = !field.ty.is_float() && rng.random();
            let bits = if small {
                (2 + log_uniform(11, rng)).into()
            } else {
                corpus.readers.sample(field.reader, rng)
            };
            field.set_bits(&mut input, bits);
        }
        probe.activate(context.part, None, |probe| {
            // A team's lead could not confirm another search's long shots.
            let is_lead = probe.share().index == 0;
            if probe.config.aim == Aim::Branches && is_lead && probe.rng.random() {
                let test = probe.run_on_used_stack(&input, steps)?;
                if self.aim(probe, &test).is_some() {
                    // The input may only be new, and take that branch with any memory.
                    probe.trace(&input, batch_for(probe, steps as usize).limits)?;
                    if let Some(shot) = self.long_shot(probe, test) {
                        probe.keep(&shot)?;
                    }
                }
            } else {
                probe.run_plain(&input, steps)?;
            }
            Ok(Verdict::Finished)
        })?;
        Ok(())
    }
}

impl Plain {
    /// The branch that a test of a used stack is a long shot at: one that zeroed memory has never
    /// led to. The test must be new, and end by itself.
    fn aim(&self, probe: &Probe<'_>, test: &Test) -> Option<Outcome> {
        let ends_well = matches!(test.termination, Termination::Returned | Termination::Exited(_));
        let mut kept = self.shots.values().flatten();
        if !ends_well
            || kept.clone().count() >= ALL_SHOTS
            || kept.any(|values| *values == test.values)
        {
            return None;
        }
        let shots = |outcome: &Outcome| self.shots.get(outcome).map_or(0, Vec::len);
        let reached = test.goals.iter().filter_map(|&goal| match goal {
            Goal::Reach(outcome) => Some(outcome),
            _ => None,
        });
        let unseen = reached.filter(|&outcome| {
            probe.program.is_branch(outcome) && !probe.known.corpus.novelty.has_seen(outcome)
        });
        unseen.min_by_key(shots).filter(|outcome| shots(outcome) < SHOTS)
    }

    /// Books such a test, and gives it the goal that it is kept for.
    fn long_shot(&mut self, probe: &Probe<'_>, test: Test) -> Option<Test> {
        let outcome = self.aim(probe, &test)?;
        let shots = self.shots.entry(outcome).or_default();
        shots.push(test.values.clone());
        let goals = vec![Goal::LongShot(outcome, shots.len() as u8)];
        Some(Test { goals, reaches_error: false, ..test })
    }
}
