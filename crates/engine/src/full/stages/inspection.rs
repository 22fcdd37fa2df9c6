//! Gives the sanitizer build a share of the search. SKELETON

use super::{Context, Stage};
use crate::probe::{Probe, Stop};

#[derive(Default)]
pub(super) struct Inspection;

impl Stage for Inspection {
    fn turn(&mut self, _: &mut Probe<'_>, _: &Context<'_>) -> Result<(), Stop> {
        Ok(())
    }
}
