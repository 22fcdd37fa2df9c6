//! The end of a run with `--goal mcdc`: which test vectors the suite keeps, and what it shows.

use std::collections::HashSet;

use slalom_model::mcdc::MAX_VECTORS;
use slalom_model::{Program, SiteId};
use slalom_output::Output;
use slalom_output::report::Recorder;
use slalom_output::text::counted;

/// Has reduction keep one independence pair for each condition, and no other vector for its own sake.
/// Returns the sites of those pairs' vectors.
pub fn choose_pairs(
    program: &Program,
    recorder: &Recorder,
    output: &mut Output,
) -> HashSet<SiteId> {
    let needed: HashSet<_> = recorder.pairs(program, output.orders()).vectors().collect();
    output.disregard(|it| program.decision_of(it.site()).is_some() && !needed.contains(&it.site()));
    needed
}

/// Names the first decision that is too large to be measured.
pub fn warning(program: &Program) -> Option<String> {
    let large: Vec<_> = program.decisions.iter().filter(|it| it.is_too_large()).collect();
    let place = large.first()?.location;
    Some(format!(
        "the decision at {}:{} has more than {MAX_VECTORS} test vectors, so its conditions count as \
         not shown: split it. The program has {} like that",
        program.files[place.file as usize],
        place.line,
        counted(large.len(), "decision")
    ))
}
