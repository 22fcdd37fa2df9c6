//! Runs inputs on the inspection build, says what they show, and counts what that costs.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use slalom_model::{Batch, Encoding, ExecError, Limits, Request, Tail, Value};

use crate::protocol::{Orders, Results};
use crate::runner::Runner;
use crate::symbols::Symbols;
use crate::{Bug, Sources};

/// The limit on time of a run that is not meant to confirm a hang.
const SHORT_TIME: Duration = Duration::from_millis(100);
/// That of a run which is expected to block at a known call.
const MOMENT: Duration = Duration::from_millis(4);

/// What things cost, in the search's steps.
struct Prices {
    step: u64,
    run: u64,
    process: u64,
}

const PLAIN: Prices = Prices { step: 1, run: 300, process: 100_000 };
const SANITIZED: Prices = Prices { step: 8, run: 800, process: 300_000 };
const FAULT_STEPS: u64 = 16_000;
/// What a run that stalls costs for each millisecond of its limit, up to [`SHORT_TIME`].
const STALL_STEPS: u64 = 200_000;
const BYTES_A_STEP: u64 = 64;
/// The time that a step may take on top of the limit, as in the search.
const NANOSECONDS_A_STEP: u64 = 60;

/// How a program is inspected.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The limits that make a run a hang, and that on memory.
    pub limits: Limits,
    /// Whether to confine the program.
    pub sandbox: bool,
    /// Whether the binary has sanitizers.
    pub sanitizes: bool,
    /// Whether the program has a `reach_error`, and so may use `abort` to reject an input.
    pub has_reach_error: bool,
    /// What bugs are grouped by.
    pub sources: Sources,
    /// Once this is raised, running gives [`ExecError::Interrupted`].
    pub stop: Arc<AtomicBool>,
}

/// One run in a fresh process.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The values that the program read.
    pub values: Vec<Value>,
    /// What went wrong, in order.
    pub bugs: Vec<Bug>,
}

/// The inspection build, with its line tables.
pub struct Lab {
    runner: Runner,
    symbols: Symbols,
    settings: Settings,
    prices: Prices,
    spent: u64,
}

impl Lab {
    /// Starts `binary`, which is an inspection build.
    pub fn open(binary: &Path, settings: Settings) -> Result<Self, ExecError> {
        Ok(Self {
            runner: Runner::start(binary, &settings)?,
            symbols: Symbols::load(binary)?,
            prices: if settings.sanitizes { SANITIZED } else { PLAIN },
            settings,
            spent: 0,
        })
    }

    /// The work so far, in steps. It depends on the inputs alone.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// What a fresh process costs.
    pub(crate) fn process_steps(&self) -> u64 {
        self.prices.process
    }

    /// Runs an input under the full limits.
    pub fn confirm(&mut self, bytes: &[u8], encoding: Encoding) -> Result<Trial, ExecError> {
        let literals = encoding == Encoding::Literals;
        self.examine(Request { bytes, tail: Tail::Stop }, Orders { literals, ..self.orders() })
    }

    /// Runs an input briefly. A hang in the result is only where it was when it was ended.
    pub(crate) fn glance(&mut self, request: Request<'_>, steps: u64) -> Result<Trial, ExecError> {
        self.examine(request, self.brief_orders(steps, request.tail != Tail::Stop))
    }

    /// Like [`Self::glance`], but waits only a moment for a run that blocks.
    pub(crate) fn peek(&mut self, request: Request<'_>, steps: u64) -> Result<Trial, ExecError> {
        let orders = self.brief_orders(steps, request.tail != Tail::Stop);
        self.examine(request, Orders { time: MOMENT.min(orders.time), ..orders })
    }

    fn examine(&mut self, request: Request<'_>, orders: Orders) -> Result<Trial, ExecError> {
        let results = self.run(&Orders { thorough: true, ..orders }, &[request])?;
        let bugs = Bug::all(&results.reports, &mut self.symbols, &self.settings);
        Ok(Trial { values: results.values, bugs })
    }

    /// Runs many inputs to a process. Gives how many were run, and some of the bugs that they seem
    /// to show, each with its input's index.
    pub(crate) fn screen(
        &mut self,
        batch: &Batch,
        allowance: u64,
    ) -> Result<(usize, Vec<(usize, Bug)>), ExecError> {
        let requests: Vec<_> = (0..batch.len()).map(|index| batch.get(index)).collect();
        let is_endless = requests.iter().any(|request| request.tail != Tail::Stop);
        let orders = self.brief_orders(batch.step_limit().0, is_endless);
        let results =
            self.run(&Orders { allowance: allowance / self.prices.step, ..orders }, &requests)?;
        let mut sightings = Vec::new();
        // Only a thorough run can tell which reports follow from others, so each stands alone.
        for report in results.reports.iter().filter(|report| (report.run as usize) < batch.len()) {
            let bug = Bug::of(report, &mut self.symbols, &self.settings);
            sightings.extend(bug.map(|bug| (report.run as usize, bug)));
        }
        Ok(((results.runs as usize).min(batch.len()), sightings))
    }

    fn orders(&self) -> Orders {
        let Limits { steps, time, memory, .. } = self.settings.limits;
        let step_time = NANOSECONDS_A_STEP * self.prices.step;
        Orders { steps, time, memory, step_time, input_bytes: u32::MAX, ..Orders::default() }
    }

    fn brief_orders(&self, steps: u64, is_endless: bool) -> Orders {
        let full = self.orders();
        Orders {
            steps: steps.min(full.steps),
            time: SHORT_TIME.min(full.time),
            input_bytes: if is_endless { self.settings.limits.input_bytes } else { u32::MAX },
            ..full
        }
    }

    fn run(&mut self, orders: &Orders, requests: &[Request<'_>]) -> Result<Results, ExecError> {
        let results = self.runner.run(orders, requests)?;
        let most = requests.len() as u64;
        let count = |count: u32| u64::from(count).min(most);
        let costs = [
            results
                .steps
                .min(orders.steps.saturating_mul(2 * most))
                .saturating_mul(self.prices.step),
            count(results.runs) * self.prices.run,
            count(results.processes) * self.prices.process,
            count(results.stalls) * STALL_STEPS * orders.time.min(SHORT_TIME).as_millis() as u64,
            u64::from(results.faults).min(64 * most) * FAULT_STEPS,
            results.allocated.min(1 << 36) / BYTES_A_STEP,
        ];
        self.spent = costs.into_iter().fold(self.spent, u64::saturating_add);
        Ok(results)
    }
}
