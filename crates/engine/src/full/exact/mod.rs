//! The means of flipping a comparison from its exact formula.

mod chain;
mod flip;
mod parity;
mod path;

pub(crate) use self::chain::follow;
pub(crate) use self::flip::{Flip, flip};
pub(crate) use self::path::Path;
use crate::probe::Probe;

/// What it costs to have a tracer, in steps, if the search can have one.
pub(crate) fn setup_steps(probe: &Probe<'_>) -> Option<u64> {
    probe.aids.tracer.as_ref().map(|tracer| tracer.setup_steps())
}
