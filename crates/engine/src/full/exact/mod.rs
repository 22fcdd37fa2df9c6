//! The means of flipping a comparison from its exact formula.

mod chain;
mod circuit;
mod finite;
mod flip;
mod inverse;
mod nearby;
mod newton;
mod parity;
mod path;
mod siege;

pub(crate) use self::chain::Chain;
pub(crate) use self::path::Path;
pub(crate) use self::siege::{End, Siege};
use crate::probe::Probe;

/// The longest run that is traced for the solver.
pub(crate) const MAX_EVENTS: usize = 100_000;

/// What it costs to have a tracer, in steps, if the search can have one.
pub(crate) fn setup_steps(probe: &Probe<'_>) -> Option<u64> {
    probe.aids.tracer.as_ref().map(|tracer| tracer.setup_steps())
}
