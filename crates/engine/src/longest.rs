//! The run that has got furthest, which is where a chain of guards is best taken up.

use slalom_model::{Program, Run, Termination};

use crate::knowledge::bytes_of;

#[derive(Default)]
pub(crate) struct Longest {
    /// The events of the longest run so far.
    pub steps: usize,
    /// Its input, if it ended by itself and nobody has taken that yet.
    pub input: Option<Vec<u8>>,
}

impl Longest {
    #[inline]
    pub fn see(&mut self, program: &Program, run: &Run<'_>) {
        if run.events.len() > self.steps {
            self.steps = run.events.len();
            let has_ended = !matches!(run.ending.termination, Termination::Limit(_));
            self.input = has_ended.then(|| bytes_of(run.values(program)));
        }
    }
}
