//! One binary of the replay build: runs inputs on it, and says what they show and cost.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use slalom_exec::{Mode, Options, Role, Target};
use slalom_model::{
    Batch, Cause, Cost, Event, ExecError, Executor, Fault, Limit, Program, Run, Termination, Value,
};

use crate::Settings;
use crate::symbols::Symbols;

/// What a run costs beside its steps: after a reset, and in a fresh process.
const PLAIN: (Cost, Cost) = (Cost(300), Cost(100_000));
const SANITIZED: (Cost, Cost) = (Cost(3_000), Cost(300_000));
/// About what a step of the search takes.
const NANOSECONDS_A_STEP: u128 = 4;

/// What one run did.
pub struct Outcome {
    pub values: Vec<Value>,
    pub notes: Vec<Event>,
    pub faults: Vec<Fault>,
    /// Whether anything went wrong, even if it is not among the faults.
    pub is_faulty: bool,
    pub termination: Termination,
    /// The status of a program that has ended by itself.
    pub exit_status: Option<u8>,
    /// Its work.
    pub cost: Cost,
}

/// A binary, which is started and whose line tables are read when they are first needed.
pub struct Replayer {
    binary: PathBuf,
    program: Program,
    options: Options,
    target: Option<Target>,
    symbols: Option<Symbols>,
}

impl Replayer {
    /// `binary` is a replay build of `program`.
    pub fn new(binary: &Path, program: &Program, role: Role, settings: &Settings) -> Self {
        let program = match role {
            Role::Sanitized => program.with_reads_alone(),
            _ => Program { kind: program.kind, sites: program.sites.clone(), ..Program::default() },
        };
        let options = Options {
            role,
            mode: Mode::Auto,
            sandbox: settings.sandbox,
            memory: settings.limits.memory,
            stop: settings.stop.clone(),
            show_output: false,
        };
        Self { binary: binary.to_owned(), program, options, target: None, symbols: None }
    }

    fn prices(&self) -> (Cost, Cost) {
        if self.options.role == Role::Sanitized { SANITIZED } else { PLAIN }
    }

    /// What a fresh process costs.
    pub fn process_cost(&self) -> Cost {
        self.prices().1
    }

    /// Starts the binary, unless it runs already.
    pub fn start(&mut self) -> Result<(), ExecError> {
        if self.target.is_none() {
            self.target = Some(Target::start(&self.binary, &self.program, &self.options)?);
        }
        Ok(())
    }

    pub fn symbols(&mut self) -> Result<&mut Symbols, ExecError> {
        match &mut self.symbols {
            Some(symbols) => Ok(symbols),
            none => Ok(none.insert(Symbols::load(&self.binary)?)),
        }
    }

    /// Runs a batch. Only `with_values` do its outcomes have any.
    pub fn run(&mut self, batch: &Batch, with_values: bool) -> Result<Vec<Outcome>, ExecError> {
        self.start()?;
        let (program, run_cost, mut outcomes) = (&self.program, self.prices().0, Vec::new());
        let mut each = |_, run: &Run<'_>| {
            let termination = run.ending.termination;
            let waited = match termination {
                Termination::Limit(Limit::Time) => {
                    batch.limits.time.as_nanos() / NANOSECONDS_A_STEP
                }
                _ => 0,
            };
            let work = run.ending.extra_cost.max(Cost(waited.min(1 << 40) as u64));
            outcomes.push(Outcome {
                values: if with_values { run.values(program).collect() } else { Vec::new() },
                notes: run.notes.to_vec(),
                faults: run.faults.to_vec(),
                is_faulty: run.ending.is_faulty || termination.is_crash(),
                termination,
                exit_status: match termination {
                    Termination::Returned => Some(run.ending.returned),
                    Termination::Exited(status) => Some(status as u8),
                    _ => None,
                },
                cost: run_cost + run.steps.into() + work,
            });
            ControlFlow::Continue(())
        };
        self.target.as_mut().map_or(Ok(()), |target| target.run(batch, &mut each))?;
        Ok(outcomes)
    }
}

impl Outcome {
    /// Adds the fault of a process that was killed, or that died before the runtime could say where.
    pub fn explain_ending(&mut self) {
        let (cause, signal) = match self.termination {
            Termination::Signal(signal) => (Cause::Signal, signal as u32),
            Termination::Aborted => (Cause::Abort, 0),
            Termination::Limit(Limit::Time) => (Cause::Time, 0),
            _ => return,
        };
        if self.faults.is_empty() {
            self.faults.push(Fault { cause, signal, ..Fault::default() });
        }
    }
}
