//! The report's search as a stage. It tells calling contexts and paths apart, which the others do not.

use slalom_fizzer::Fuzzer;
use slalom_model::Cost;
use slalom_model::search::Stop;

use crate::feature::Domain;
use crate::runner::Runner;
use crate::stage::Stage;

const TURN_COST: Cost = Cost(200_000);

#[derive(Default)]
pub(super) struct Tree {
    fuzzer: Option<Fuzzer>,
    /// The new outcomes whose inputs the tree has not seen.
    unmapped: Vec<u64>,
    cursor: usize,
}

impl Stage for Tree {
    fn suits(&self, runner: &Runner<'_>) -> bool {
        runner.program().lengths.is_empty()
    }

    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let (fuzzer, start) =
            (self.fuzzer.get_or_insert_with(|| Fuzzer::new(runner)), runner.now());
        self.unmapped.extend(runner.corpus().changes(Domain::Outcome, &mut self.cursor));
        while runner.now() - start < TURN_COST / 2
            && let Some(number) = self.unmapped.pop()
        {
            if let Some(entry) = runner.corpus().get(Domain::Outcome.feature(number)).cloned() {
                fuzzer.map(runner, &entry.input.bytes)?;
            }
        }
        while runner.now() - start < TURN_COST && fuzzer.advance(runner)? {}
        Ok(())
    }
}
