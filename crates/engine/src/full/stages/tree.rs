//! The report's search as a stage. It tells calling contexts and paths apart, which the others do not.

use super::{Context, Stage};
use crate::classic::Classic;
use crate::probe::{Probe, Stop};

/// The steps of one turn.
const TURN_STEPS: u64 = 200_000;

#[derive(Default)]
pub(super) struct Tree {
    classic: Classic,
}

impl Stage for Tree {
    fn turn(&mut self, probe: &mut Probe<'_>, _: &Context<'_>) -> Result<(), Stop> {
        probe.known.tree_watches = true;
        let result = self.work(probe);
        probe.known.tree_watches = false;
        if result.is_err() {
            self.classic.abandon(probe)?;
        }
        result
    }
}

impl Tree {
    fn work(&mut self, probe: &mut Probe<'_>) -> Result<(), Stop> {
        let end = probe.steps + TURN_STEPS;
        while probe.steps < end - TURN_STEPS / 2
            && let Some(input) = probe.known.corpus.unmapped.pop()
        {
            probe.map(&input.bytes)?;
        }
        while probe.steps < end && self.classic.advance(probe)? {}
        Ok(())
    }
}
