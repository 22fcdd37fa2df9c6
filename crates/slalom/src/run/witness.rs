//! The witness, watched for existing tests that it cannot run to their end.

use std::collections::HashSet;
use std::ops::ControlFlow;

use slalom_exec::{Notice, Target};
use slalom_model::{Batch, Encoding, ExecError, Executor, Literal, Run, Termination};

/// The target that confirms finds and replays seeds.
pub struct Witness {
    target: Target,
    /// The encoded seeds that ran into a limit.
    limited: HashSet<Vec<u8>>,
}

impl Witness {
    pub fn new(mut target: Target) -> Self {
        target.vary_time();
        Self { target, limited: HashSet::new() }
    }

    pub fn notices(&self) -> Vec<Notice> {
        self.target.notices()
    }

    /// Whether `seed` ran into a limit, and so may have goals that its replay did not show.
    pub fn was_limited(&self, seed: &[Literal]) -> bool {
        !self.limited.is_empty() && {
            let mut bytes = Vec::new();
            seed.iter().for_each(|literal| literal.encode(&mut bytes));
            self.limited.contains(&bytes)
        }
    }
}

impl Executor for Witness {
    fn run(
        &mut self,
        batch: &Batch,
        each: &mut dyn FnMut(usize, &Run<'_>) -> ControlFlow<()>,
    ) -> Result<(), ExecError> {
        self.target.run(batch, &mut |index, run| {
            let is_limited = run.ending.memory_refused
                || matches!(run.ending.termination, Termination::Limit(_));
            if is_limited && batch.encoding == Encoding::Literals {
                self.limited.insert(batch.get(index).bytes.to_vec());
            }
            each(index, run)
        })
    }
}
