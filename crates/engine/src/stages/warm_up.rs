//! Warm-up: finds the inputs at which a C++ harness builds its tables and static objects.
//!
//! A fuzzer that stays in one process pays for those once. A reset would throw them away after every
//! run, so the fast builds run such inputs before their snapshot.

use slalom_model::search::Stop;
use slalom_model::{Clock, Cost, Stream};

use crate::runner::Runner;
use crate::stage::Stage;

/// The size of a stream's length.
const LENGTH: usize = 4;
/// The least work between two tries of one kind.
const LEAST_WAIT: Cost = Cost(1_000_000);

/// After each try that fails, the next of its kind waits until the search is twice as old.
#[derive(Default)]
pub(super) struct WarmUp {
    /// When a kept input is tried next, and when one whose run was too long for its trace.
    kept_due: Clock,
    long_due: Clock,
}

impl Stage for WarmUp {
    fn suits(&self, runner: &Runner<'_>) -> bool {
        runner.program().has_cxx && runner.program().entry.0 == [Stream::Data]
    }

    fn is_urgent(&mut self, runner: &mut Runner<'_>) -> bool {
        runner.has_long_input() && runner.now() >= self.long_due
    }

    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let (input, due) = match self.is_urgent(runner) {
            true => (runner.take_long_input(), &mut self.long_due),
            false if runner.now() < self.kept_due => return Ok(()),
            false => {
                (runner.next_rare().map(|entry| entry.input.bytes.clone()), &mut self.kept_due)
            }
        };
        let Some(input) = input else { return Ok(()) };
        let age = runner.now().age();
        let has_helped = runner.try_warm_up(&input, input.get(LENGTH..).unwrap_or_default())?;
        *due = runner.now() + if has_helped { Cost(0) } else { age.max(LEAST_WAIT) };
        Ok(())
    }
}
