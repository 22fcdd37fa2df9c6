//! The warnings that end a run. None advises a flag that was given.

use slalom_engine::Report;
use slalom_model::Program;
use slalom_output::{ASIDE, AsideCounts, DAMAGED, MAX_ASIDE_BYTES, MAX_ASIDE_TESTS};

use crate::cli::RunArgs;
use crate::text::counted;

/// Why no run read any input, and what to do about it.
pub fn no_input(args: &RunArgs, program: &Program, report: &Report) -> Option<String> {
    let limit = report.limits_hit.keys().next_back().filter(|_| program.readers() > 0);
    Some(match (limit, args.subject.harness.function()) {
        _ if report.read_input => return None,
        (Some(limit), _) => format!(
            "the program ran into the limit on {limit} before it read any input: unless it never \
             ends, raise that limit (see --help)"
        ),
        _ if report.progress.executions == 0 => return None,
        _ if program.readers() > 0 => {
            "the program read no input, since every run ended before it got that far: `slalom \
             replay --show-output` shows what it printed"
                .into()
        }
        (_, Some(function)) => format!(
            "the program read no input, so no test can steer it: the harness has nothing to vary \
             for {function}(). Test a function that has parameters, or edit the harness to set \
             what this one depends on"
        ),
        (_, None) => "the program read no input, so no test can steer it: name a function to test \
                      with --function, or what `main` reads with --input stdin, file or argv"
            .into(),
    })
}

/// Names the files of the output folder that were damaged.
pub fn damaged(args: &RunArgs, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| {
        format!(
            "these files in {} were damaged, and are rebuilt as far as the others allow: {}. \
             Anything that was left of them is in {}",
            args.out.display(),
            names.join(", "),
            args.out.join(DAMAGED).display()
        )
    })
}

/// Says that tests have passed the bound on what is kept aside.
pub fn past_the_bound(args: &RunArgs, aside: AsideCounts) -> Option<String> {
    (aside.removed > 0).then(|| {
        format!(
            "{} holds at most {MAX_ASIDE_TESTS} tests and {} MiB, so this run removed {} from it, \
             the oldest first",
            args.out.join(ASIDE).display(),
            MAX_ASIDE_BYTES >> 20,
            counted(aside.removed, "test")
        )
    })
}
