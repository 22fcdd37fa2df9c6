//! The search for inputs. It has no I/O, starts no process and knows no compiler.

#![forbid(unsafe_code)]

mod api;
mod classic;
mod difference;
mod distance;
mod full;
mod ids;
mod input;
mod inspector;
mod keeper;
mod knowledge;
mod longest;
mod obstacles;
mod probe;
mod team;
mod tree;
mod witness;

pub use api::*;
pub use inspector::*;
pub use knowledge::bytes_of;
use probe::{Probe, Stop};
use slalom_model::formula::Tracer;
use slalom_model::solver::Solver;
use slalom_model::{Executor, Literal, Program};
pub use team::*;
pub use witness::Witness;

/// What a search can use beside its executors. It does without any that is missing.
#[derive(Default)]
pub struct Aids<'a> {
    /// Takes the inputs that may show a bug.
    pub inspector: Option<&'a mut dyn Inspector>,
    /// Records how compared values were computed.
    pub tracer: Option<&'a mut dyn Tracer>,
    /// Finds values that meet conditions of the tracer's formulas.
    pub solver: Option<&'a mut dyn Solver>,
    /// Shares tests and work with other searches.
    pub team: Option<&'a mut dyn Team>,
}

/// Searches for tests of `program`, starting from `seeds`, and gives each to `host`.
///
/// `executor` runs the fast build. `witness` runs each input in a fresh process of the plain
/// build, and decides what counts.
pub fn search<'a>(
    program: &'a Program,
    config: &'a Config,
    seeds: impl IntoIterator<Item = Vec<Literal>>,
    executor: &'a mut dyn Executor,
    witness: &'a mut dyn Executor,
    host: &'a mut dyn Host,
    aids: Aids<'a>,
) -> Result<Report, SearchError> {
    let mut probe = Probe::new(program, config, executor, witness, host);
    probe.aids = aids;
    probe.watch_for_findings();
    let result = probe.start(seeds).and_then(|()| match config.strategy {
        Strategy::Classic => classic::search(&mut probe),
        Strategy::Full => full::search(&mut probe),
    });
    let result = match result {
        Ok(reason) | Err(Stop::Because(reason)) => probe.close_team(reason),
        Err(error) => Err(error),
    };
    match result {
        Ok(reason) | Err(Stop::Because(reason)) => match probe.inspect_waiting(true) {
            Ok(()) | Err(slalom_model::ExecError::Interrupted) => Ok(probe.into_report(reason)),
            Err(error) => Err(SearchError::Executor(error.to_string())),
        },
        Err(Stop::Error(error)) => Err(error),
    }
}
