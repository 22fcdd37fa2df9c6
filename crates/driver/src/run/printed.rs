//! What each test of a program with a `main` prints, so that its exported test can check that.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use slalom_compile::Variant;
use slalom_exec::{Mode, Options, Target};
use slalom_model::{Batch, Executor, Kind, Limits, Stream, Tail, Termination, Test, bytes_of};
use slalom_output::Output;
use slalom_output::export::Printed;

use super::plan::Plan;
use crate::builds::Builds;
use crate::search::replay_options;

/// Runs each test that is kept once more, and takes note of its standard output.
pub struct PrintLog {
    target: Target,
    limits: Limits,
    /// In the order kept. There is none for a test whose output may differ from run to run.
    outputs: Vec<Option<Printed>>,
}

impl PrintLog {
    /// There is none for a task, a fuzzer entry or unit tests, or if the program cannot be started.
    pub fn new(plan: &Plan<'_>, builds: &Builds<'_>) -> Option<Self> {
        let (program, limits) = (builds.program(), plan.options.limits);
        if program.kind == Kind::Task
            || program.entry.0 == [Stream::Data]
            || builds.subject().unit_library().is_some()
        {
            return None;
        }
        let options =
            replay_options(plan.options.program.sandbox, limits.memory, plan.session.stop_flag());
        let target = Target::start(
            builds.binary(Variant::REPLAY).ok()?,
            program,
            &Options { mode: Mode::Auto, ..options },
        );
        Some(Self { target: target.ok()?, limits, outputs: Vec::new() })
    }

    pub fn keep(&mut self, test: &Test) {
        let has_ended = matches!(test.termination, Termination::Returned | Termination::Exited(_));
        let first = has_ended.then(|| self.run(test, false)).flatten();
        let stable =
            first.filter(|first| first.is_empty() || self.run(test, true).as_ref() == Some(first));
        self.outputs.push(stable.map(Printed::new));
    }

    fn run(&mut self, test: &Test, is_second: bool) -> Option<Vec<u8>> {
        let mut batch = Batch::new(Limits { trace: 0, input_bytes: u32::MAX, ..self.limits });
        (batch.past_trace, batch.observes, batch.shifts_clock, batch.used_stack) =
            (true, true, is_second, is_second);
        batch.push(&bytes_of(test.values.iter().copied()), Tail::Stop);
        let mut printed = None;
        let result = self.target.run(&batch, &mut |_, run| {
            let is_alike = run.ending.termination == test.termination && !run.ending.memory_refused;
            printed = slalom_model::printed(run.notes).filter(|_| is_alike);
            ControlFlow::Continue(())
        });
        result.ok().and(printed)
    }

    /// The output of each test of the suite, by its name, unless none prints anything.
    pub fn finish(self, output: &Output) -> BTreeMap<String, Printed> {
        let named = output
            .stems()
            .filter_map(|(order, name)| Some((name, self.outputs.get(order)?.clone()?)));
        let all: BTreeMap<_, _> = named.collect();
        if all.values().all(Printed::is_empty) { BTreeMap::new() } else { all }
    }
}
