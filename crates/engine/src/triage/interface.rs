//! What the search needs of triage.

use slalom_model::{Batch, Cost, ExecError, Termination};

/// How much of the search's time a suspect deserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It is inspected at once.
    Now,
    /// It gets a small share of the work, and a head start.
    Soon,
    /// It is probably meant to end so, and gets only the small share.
    Idle,
}

/// Confirms, groups and minimises findings. Its cost depends on the inputs alone.
pub trait Triage {
    /// Whether its build has sanitizers, and so sees bugs in runs that end well.
    fn sanitizes(&self) -> bool;

    /// Whether it can take inputs without waiting for its build.
    fn is_ready(&self) -> bool;

    /// What it will cost to look at its first input. This is 0 once it has.
    fn setup_cost(&self) -> Cost;

    /// How soon it wants a run that ended in this way.
    fn urgency(&self, termination: Termination) -> Urgency;

    /// Runs the bytes of some values in a fresh process, and files what that shows. Returns what
    /// that cost.
    fn inspect(&mut self, input: &[u8]) -> Result<Cost, ExecError>;

    /// Runs inputs quickly, until about the `allowance` is spent, and inspects those that show
    /// something new.
    fn screen(&mut self, batch: &Batch, allowance: Cost) -> Result<Screened, ExecError>;

    /// Whether the sanitizers see something go wrong in a sequence of calls that is not known to be
    /// the library's fault.
    fn is_misuse(&mut self, input: &[u8]) -> Result<bool, ExecError>;

    /// Tells it, when the search is over, how many new crashes it had no time to inspect.
    fn leave_unconfirmed(&mut self, crashes: usize);
}

/// What came of [`Triage::screen`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Screened {
    /// How many of the batch's inputs were run.
    pub runs: usize,
    /// What they cost. Inspecting a few of them is not counted.
    pub cost: Cost,
    /// How many new findings they showed.
    pub findings: usize,
}
