//! The search for inputs. It has no I/O, starts no process and knows no compiler.

#![forbid(unsafe_code)]

mod api;
mod classic;
mod difference;
mod distance;
mod full;
mod ids;
mod input;
mod keeper;
mod knowledge;
mod probe;
mod tree;

pub use api::*;
use probe::{Probe, Stop};
use slalom_model::{Executor, Literal, Program};

/// Searches for tests of `program`, starting from `seeds`, and gives each to `host`.
///
/// `executor` runs the fast build. `witness` runs each input in a fresh process of the plain
/// build, and decides what counts.
pub fn search(
    program: &Program,
    config: &Config,
    seeds: &[Vec<Literal>],
    executor: &mut dyn Executor,
    witness: &mut dyn Executor,
    host: &mut dyn Host,
) -> Result<Report, SearchError> {
    let mut probe = Probe::new(program, config, executor, witness, host);
    let result = probe.start(seeds).and_then(|()| match config.strategy {
        Strategy::Classic => classic::search(&mut probe),
        Strategy::Full => full::search(&mut probe),
    });
    match result {
        Ok(reason) | Err(Stop::Because(reason)) => Ok(probe.into_report(reason)),
        Err(Stop::Error(error)) => Err(error),
    }
}
