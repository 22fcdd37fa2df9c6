//! Runs inputs for every analysis. It owns the budget and the stop condition, and shows every run
//! to [`Knowledge::observe`], so that a lucky find is never dropped.

mod books;
mod stop;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use slalom_model::{
    Batch, Encoding, Event, ExecError, Executor, Limit, Limits, Literal, Program, Run, Tail,
    Termination, Test,
};

pub(crate) use self::books::Spent;
pub(crate) use self::stop::{Halt, Stop};
use crate::difference::Difference;
use crate::full::DependenceCosts;
use crate::input::Trace;
use crate::knowledge::{Knowledge, Unmapped, bytes_of};
use crate::longest::Longest;
use crate::obstacles::Obstacles;
use crate::{Account, Aids, Aim, Config, Host, Pace, Part, SearchError, StopReason, Strategy};

/// What a run and a batch cost beside their events, in steps.
const RUN_STEPS: u64 = 40;
const BATCH_STEPS: u64 = 2_000;
/// What a fresh process costs, in steps.
const PROCESS_STEPS: u64 = 100_000;

/// The most by which streams and buffers raise the limits on trace and input.
const MAX_STREAM_BYTES: u32 = 4 << 20;
/// A search for crashes lasts this long at least, since a crash need not take a new branch.
const LINGERING_STEPS: u64 = 150_000_000;

/// What a run that hangs costs.
const HANG_STEPS: u64 = 2_000_000;

/// What a run has cost beside its events.
#[inline]
pub(crate) fn unseen_steps(run: &Run<'_>) -> u64 {
    let hung = run.ending.termination == Termination::Limit(Limit::Time);
    if hung { HANG_STEPS } else { run.ending.extra_steps.min(1 << 30) }
}

/// The search's means of running inputs, and all that it has learnt from them.
pub(crate) struct Probe<'a> {
    pub program: &'a Program,
    pub config: &'a Config,
    pub rng: SmallRng,
    pub known: Knowledge<'a>,
    pub aids: Aids<'a>,
    pub obstacles: Obstacles,
    pub longest: Longest,
    pub costs: DependenceCosts,
    pub executor: &'a mut dyn Executor,
    host: &'a mut dyn Host,
    difference: Difference,
    pub executions: u64,
    /// The work so far, in steps: the scheduler's clock.
    pub steps: u64,
    /// Whether the host has said that time is nearly up.
    pub wrapping_up: bool,
    part: Option<Part>,
    accounts: BTreeMap<Part, Account>,
    seeds_replayed: bool,
}

impl<'a> Probe<'a> {
    pub fn new(
        program: &'a Program,
        config: &'a Config,
        executor: &'a mut dyn Executor,
        witness: &'a mut dyn Executor,
        host: &'a mut dyn Host,
    ) -> Self {
        let mut known = Knowledge::new(program, config, witness);
        // Each byte of a stream is an event, which must not use up the trace. Streams have limits
        // of their own, so they do not use up the input either.
        let longest = program.lengths.iter().map(|length| length.max).filter(|&max| max < u32::MAX);
        let bytes = longest.fold(0, u32::saturating_add).min(MAX_STREAM_BYTES);
        known.limits.trace = known.limits.trace.saturating_add(bytes);
        known.limits.input_bytes = known.limits.input_bytes.saturating_add(bytes);
        Self {
            program,
            config,
            rng: SmallRng::seed_from_u64(config.seed),
            known,
            aids: Aids::default(),
            obstacles: Obstacles::default(),
            longest: Longest::default(),
            costs: DependenceCosts::default(),
            executor,
            host,
            difference: Difference::default(),
            executions: 0,
            steps: 0,
            wrapping_up: false,
            part: None,
            accounts: BTreeMap::new(),
            seeds_replayed: false,
        }
    }

    pub fn is_enabled(&self, part: Part) -> bool {
        !self.config.disabled.contains(&part)
    }

    /// The limits of an ordinary run.
    pub fn limits(&self) -> Limits {
        self.known.limits
    }

    pub fn fill(&self) -> Tail {
        Tail::Fill(self.config.fill)
    }

    /// Runs a batch, and shows `each` every run and how it differs from `reference`, which must
    /// be the events of an earlier run, or empty.
    pub fn run(
        &mut self,
        batch: &Batch,
        reference: &[Event],
        mut each: impl FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        self.execute(batch, reference, &mut each)?;
        while !self.known.unmapped.is_empty() {
            for Unmapped { trace, cut, milestone } in std::mem::take(&mut self.known.unmapped) {
                let trace = if cut { self.whole_trace(&trace.input.bytes)? } else { trace };
                self.add_to_tree(&trace);
                if milestone {
                    self.known.add_milestone(trace.input.bytes);
                }
            }
        }
        Ok(())
    }

    fn execute(
        &mut self,
        batch: &Batch,
        reference: &[Event],
        each: &mut impl FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        self.check()?;
        if batch.is_empty() {
            return Ok(());
        }
        self.known.keeper.renew(self.executions);
        let budget = self.config.max_executions.unwrap_or(u64::MAX);
        let mut out_of_budget = false;
        self.steps += BATCH_STEPS + batch.size() as u64 / 32;
        self.executor.run(batch, &mut |index, run| {
            self.executions += 1;
            self.steps += RUN_STEPS + run.steps + unseen_steps(run);
            self.difference.compute(run.events, reference);
            let claims = self.known.claims.len();
            self.longest.see(self.program, run);
            self.known.observe(batch, run, &self.difference);
            if self.known.claims.len() > claims {
                self.obstacles
                    .survey(self.program, run.events, |other| self.known.keeper.lacks(other));
            }
            for event in
                self.known.corpus.novelty.finds.iter().filter_map(|find| run.events.get(find.event))
            {
                self.obstacles.see(self.program, event);
            }
            if self.executions == 1 && self.known.claims.is_empty() {
                let first = self.known.keeper.stake(run, false);
                self.known.claims.push(first);
            }
            each(index, run, &self.difference)?;
            out_of_budget = self.executions >= budget && index + 1 < batch.len();
            if out_of_budget { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        for claim in std::mem::take(&mut self.known.claims) {
            if !self.host.has_time_for(claim.values()) {
                self.known.keeper.withdraw(&claim);
                continue;
            }
            let mut tests = Vec::new();
            let confirmed = self.known.keeper.confirm(&claim, self.executions, &mut tests);
            tests.iter().try_for_each(|test| self.keep(test))?;
            confirmed?;
        }
        self.inspect_due()?;
        if out_of_budget { self.check() } else { Ok(()) }
    }

    pub fn keep(&mut self, test: &Test) -> Result<(), Stop> {
        self.host.keep(test).map_err(|error| Stop::Error(SearchError::Host(error)))?;
        if self.config.aim == Aim::Error && test.reaches_error {
            return Err(Stop::Because(StopReason::ErrorReached));
        }
        Ok(())
    }

    /// Whether the program has branches, all are covered, and no error is still sought. A call
    /// through a pointer can reach an error without taking a new branch, and a bug
    /// needs none either.
    pub fn is_covered(&self) -> bool {
        let keeper = &self.known.keeper;
        let error_sought = self.config.aim == Aim::Error && keeper.open_errors > 0;
        let lingers = self.config.seeks_crashes && self.steps < LINGERING_STEPS;
        let is_sought = error_sought || lingers || self.config.uses_budget;
        keeper.open_branches == 0 && keeper.progress.branches > 0 && !is_sought
    }

    /// Stops the search if its work is done, its budget is spent or the host says so.
    pub fn check(&mut self) -> Result<(), Stop> {
        let keeper = &mut self.known.keeper;
        (keeper.progress.executions, keeper.progress.part) = (self.executions, self.part);
        let pace = self.host.poll(&keeper.progress);
        self.wrapping_up = pace == Pace::WrapUp;
        if keeper.open_goals == 0 && self.seeds_replayed && self.is_covered() {
            Err(Stop::Because(StopReason::Covered))
        } else if pace == Pace::Stop {
            Err(Stop::Because(StopReason::Host))
        } else if self.config.max_executions.is_some_and(|most| self.executions >= most)
            && self.seeds_replayed
        {
            Err(Stop::Because(StopReason::Executions))
        } else {
            Ok(())
        }
    }

    /// Runs one input and keeps its trace.
    pub fn trace(&mut self, bytes: &[u8], limits: Limits) -> Result<Trace, Stop> {
        let trace = self.trace_unmapped(bytes, limits)?;
        self.run(&Batch::default(), &[], |_, _, _| ControlFlow::Continue(()))?;
        Ok(trace)
    }

    fn whole_trace(&mut self, bytes: &[u8]) -> Result<Trace, Stop> {
        self.trace_unmapped(bytes, self.limits())
    }

    fn trace_unmapped(&mut self, bytes: &[u8], limits: Limits) -> Result<Trace, Stop> {
        let mut batch = Batch::new(limits);
        batch.push(bytes, self.fill());
        let (program, mut trace) = (self.program, None);
        self.execute(&batch, &[], &mut |_, run, _| {
            trace = Some(Trace::of(program, run));
            ControlFlow::Continue(())
        })?;
        trace.ok_or_else(|| ExecError::Fault("the executor gave no result".into()).into())
    }

    /// Runs an input and maps its trace, whether or not it shows anything new.
    pub fn map(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let trace = self.trace(bytes, self.limits())?;
        self.add_to_tree(&trace);
        Ok(())
    }

    fn add_to_tree(&mut self, trace: &Trace) {
        self.known.tree.map(self.program, trace, self.executions);
        // Under the full strategy, the corpus finds the closest events.
        if self.config.strategy == Strategy::Classic {
            self.obstacles
                .survey(self.program, &trace.events, |other| self.known.keeper.lacks(other));
        }
    }

    /// Runs an input on the witness alone, and keeps it if it adds to the suite.
    pub fn run_plain(&mut self, bytes: &[u8], steps: u64) -> Result<(), Stop> {
        self.check()?;
        self.executions += 1;
        self.steps += PROCESS_STEPS;
        let (test, _) = self.known.keeper.replay(bytes, Encoding::Bytes, steps)?;
        self.known.keeper.accept(test).map_or(Ok(()), |test| self.keep(&test))
    }

    /// Runs an input on the witness alone, with a stack that has been used.
    pub fn run_on_used_stack(&mut self, bytes: &[u8], steps: u64) -> Result<Test, Stop> {
        self.check()?;
        self.executions += 1;
        self.steps += PROCESS_STEPS;
        Ok(self.known.keeper.replay_on_used_stack(bytes, steps)?)
    }

    /// Has the witness replay every seed, then searches from the empty input and from them.
    pub fn start(&mut self, seeds: impl IntoIterator<Item = Vec<Literal>>) -> Result<(), Stop> {
        let mut inputs = vec![Vec::new()];
        for seed in seeds {
            self.check()?;
            let mut literals = Vec::new();
            seed.iter().for_each(|literal| literal.encode(&mut literals));
            let (test, _) = self.known.keeper.replay(
                &literals,
                Encoding::Literals,
                self.config.limits.steps,
            )?;
            inputs.push(bytes_of(test.values.iter().copied()));
            self.known.read_input |= !test.values.is_empty() && self.program.entry.0.is_empty();
            if let Some(test) = self.known.keeper.accept(test) {
                self.keep(&test)?;
            }
        }
        self.seeds_replayed = true;
        inputs.iter().try_for_each(|bytes| self.map(bytes))?;
        // A wild write can destroy the log of a run, reads and all. Other values may avoid it.
        for byte in [0x55, 0xaa] {
            if !self.known.read_input && self.program.readers() > 0 {
                self.map(&[byte; 64])?;
            }
        }
        Ok(())
    }
}
