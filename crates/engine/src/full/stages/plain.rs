//! Plain runs: tries a few inputs on the witness directly. It has the real allocator and leaves
//! memory as it finds it, so it has branches that the fast build never takes.

use rand::Rng;

use super::{Context, Stage};
use crate::Verdict;
use crate::full::values::log_uniform;
use crate::probe::{Probe, Stop};

#[derive(Default)]
pub(super) struct Plain;

impl Stage for Plain {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let (corpus, rng) = (&probe.known.corpus, &mut probe.rng);
        let Some(entry) = corpus.any(rng).filter(|entry| !entry.fields().is_empty()) else {
            return Ok(());
        };
        let (fields, steps) = (entry.fields(), 2 * entry.steps as u64 + 20_000);
        let mut input = entry.input.bytes.clone();
        for _ in 0..rng.random_range(1..=3) {
            let field = fields[rng.random_range(0..fields.len())];
            // What memory holds depends on where it lies, and so on sizes: small ones above all.
            let small = !field.ty.is_float() && rng.random();
            let bits = if small {
                (2 + log_uniform(11, rng)).into()
            } else {
                corpus.readers.sample(field.reader, rng)
            };
            field.set_bits(&mut input, bits);
        }
        probe.activate(context.part, None, |probe| {
            probe.run_plain(&input, steps).map(|()| Verdict::Finished)
        })?;
        Ok(())
    }
}
