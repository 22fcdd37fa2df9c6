//! Sizes: havoc that keeps size and offset fields true, after the FrameShift paper (2025).

mod infer;

use slalom_model::search::Stop;

use self::infer::infer;
use crate::bytes::{Learning, Parent, SizeField, run_mutants, sized_mutants};
use crate::corpus::Entry;
use crate::runner::Runner;
use crate::stage::Stage;
use crate::values::{log_uniform, remember};

/// The most inputs whose fields are remembered, and the longest that is looked at.
const KEPT: usize = 256;
const MAX_BYTES: usize = 64 << 10;
/// A shorter input says nothing of whether its format has fields.
const TELLING_BYTES: usize = 8;

/// An input, and the size fields in one of its spans.
struct Layout {
    entry: Entry,
    span: usize,
    fields: Vec<SizeField>,
}

#[derive(Default)]
pub(super) struct Sizes {
    /// The latest come last.
    layouts: Vec<Layout>,
    learning: Learning,
}

impl Stage for Sizes {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        if !self.learning.allows_turn(runner) {
            return Ok(());
        }
        let start = runner.now();
        if self.layouts.is_empty() || self.learning.is_due(runner) {
            self.learn(runner)?;
            self.learning.cost += runner.now() - start;
        }
        let (rng, count) = (&mut runner.rng(), self.layouts.len());
        if count == 0 || runner.now() > start {
            return Ok(());
        }
        let back = log_uniform(count.ilog2() + 1, rng) as usize % count;
        mutate(runner, &self.layouts[count - 1 - back])
    }
}

impl Sizes {
    fn learn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let rng = &mut runner.rng();
        let entry = runner.next_rare().filter(|entry| entry.input.bytes.len() <= MAX_BYTES);
        let is_new = |entry: &Entry| !self.layouts.iter().any(|it| it.entry.input == entry.input);
        let Some(entry) = entry.filter(is_new) else { return Ok(()) };
        let Some(parent) = Parent::trace(runner, &entry.input.bytes, entry.length)? else {
            return Ok(());
        };
        let span = parent.choose_span(usize::MAX, rng).unwrap_or(0);
        let fields = infer(runner, &parent, span)?;
        if parent.input.content(span).len() >= TELLING_BYTES {
            self.learning.note(!fields.is_empty());
        }
        if !fields.is_empty() {
            remember(&mut self.layouts, KEPT, Layout { entry, span, fields }, rng);
        }
        Ok(())
    }
}

fn mutate(runner: &mut Runner<'_>, Layout { entry, span, fields }: &Layout) -> Result<(), Stop> {
    let parent = Parent::trace(runner, &entry.input.bytes, entry.length)?;
    let Some(parent) = parent.filter(|parent| *span < parent.input.spans.len()) else {
        return Ok(());
    };
    run_mutants(runner, &parent, |runner, count| {
        sized_mutants(runner, &parent, *span, fields, count)
    })
}
