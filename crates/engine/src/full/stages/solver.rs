//! Has a solver flip targets. SKELETON

use super::{Context, Stage};
use crate::probe::{Probe, Stop};

#[derive(Default)]
pub(super) struct Solving;

impl Stage for Solving {
    fn turn(&mut self, _: &mut Probe<'_>, _: &Context<'_>) -> Result<(), Stop> {
        Ok(())
    }
}
