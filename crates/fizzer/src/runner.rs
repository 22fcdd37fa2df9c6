//! Runs inputs (§3), and maps the traces that show something new into the tree (§4.1).

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use slalom_model::search::{Activation, Config, Part, Stop, Verdict};
use slalom_model::{
    Batch, Difference, Event, ExecError, Limit, Limits, Program, Run, SiteId, Tail, Termination,
    Trace, bytes_of,
};

use crate::ids::Novelty;
use crate::tree::Tree;

/// The memory that the tree may take.
const TREE_BYTES: usize = 384 << 20;
/// The memory of the inputs that a new tree is grown from.
const MILESTONE_BYTES: usize = 64 << 20;
/// The most inputs that wait for the optimizer.
const MAX_OVERRUNS: usize = 1024;

/// Executions, and the tests that they have found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    /// The inputs that were run.
    pub executions: u64,
    /// The tests that were kept.
    pub finds: u64,
}

impl Spent {
    /// What was spent since the totals were those of `start`.
    pub fn since(self, start: Self) -> Self {
        Self { executions: self.executions - start.executions, finds: self.finds - start.finds }
    }
}

/// What the search needs of the engine, which runs inputs, keeps tests and owns the budget.
pub trait Runner<'a> {
    /// The program under test.
    fn program(&self) -> &'a Program;

    /// The settings of the search.
    fn config(&self) -> &'a Config;

    /// The limits of an ordinary run.
    fn limits(&self) -> Limits;

    /// The totals so far.
    fn spent(&self) -> Spent;

    /// Fails if the search is over.
    fn check(&mut self) -> Result<(), Stop>;

    /// Whether time is nearly up.
    fn is_wrapping_up(&self) -> bool;

    /// Whether tests cover every branch.
    fn has_all_branches(&self) -> bool;

    /// Runs a batch, and shows `each` every run and how it differs from `reference`, which must be
    /// the events of an earlier run, or empty.
    fn run_against(
        &mut self,
        batch: &Batch,
        reference: &[Event],
        each: &mut dyn FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<(), Stop>;

    /// Says which analysis is running.
    fn begin(&mut self, part: Part);

    /// Takes the account of an analysis that has ended.
    fn book(&mut self, activation: Activation) -> Result<(), Stop>;

    /// Takes note of a trace that was mapped.
    fn mapped(&mut self, events: &[Event]);

    /// An input that another job has found.
    fn imported(&mut self) -> Result<Option<Vec<u8>>, Stop>;
}

/// The tree, and the inputs that are kept beside it.
pub(crate) struct State {
    pub tree: Tree,
    pub rng: SmallRng,
    /// Inputs that took an ID in a new direction. A new tree is grown from them.
    pub milestones: Vec<Vec<u8>>,
    milestone_bytes: usize,
    /// For each last site, an input that hit the limit on trace, input or stack there.
    pub overruns: BTreeMap<SiteId, Vec<u8>>,
}

impl State {
    pub fn new(program: &Program, seed: u64) -> Self {
        Self {
            tree: Tree::new(program, TREE_BYTES),
            rng: SmallRng::seed_from_u64(seed),
            milestones: Vec::new(),
            milestone_bytes: 0,
            overruns: BTreeMap::new(),
        }
    }
}

/// A trace on its way into the tree.
struct Unmapped {
    trace: Trace,
    novelty: Novelty,
    /// Whether its batch had a shorter trace than usual, which ended it.
    is_cut: bool,
}

/// The runner that the analyses use. It shows every run to the tree, so that no find is dropped.
pub(crate) struct TreeRunner<'r, 'a> {
    pub engine: &'r mut dyn Runner<'a>,
    pub state: &'r mut State,
    pub program: &'a Program,
    /// The totals from which the running analysis is charged.
    pub start: Spent,
    /// Whether the optimizer has had its turn before the end of the budget.
    pub is_optimized: bool,
    unmapped: Vec<Unmapped>,
}

impl<'r, 'a> TreeRunner<'r, 'a> {
    pub fn new(engine: &'r mut dyn Runner<'a>, state: &'r mut State) -> Self {
        let (program, start) = (engine.program(), engine.spent());
        Self { engine, state, program, start, is_optimized: false, unmapped: Vec::new() }
    }

    pub fn is_enabled(&self, part: Part) -> bool {
        self.engine.config().has(part)
    }

    pub fn fill(&self) -> Tail {
        Tail::Fill(self.engine.config().fill)
    }

    pub fn executions(&self) -> u64 {
        self.engine.spent().executions
    }

    /// Books an analysis that has ended.
    pub fn book(
        &mut self,
        part: Part,
        site: SiteId,
        spent: Spent,
        verdict: Verdict,
    ) -> Result<(), Stop> {
        let Spent { executions, finds } = spent;
        self.engine.book(Activation { part, site: Some(site), executions, finds, verdict })
    }

    /// Like [`Runner::run_against`].
    pub fn run(
        &mut self,
        batch: &Batch,
        reference: &[Event],
        each: impl FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        self.execute(batch, reference, each)?;
        self.map_new()
    }

    /// Runs one input and keeps its trace.
    pub fn trace(&mut self, bytes: &[u8]) -> Result<Trace, Stop> {
        let trace = self.execute_one(bytes)?;
        self.map_new().map(|()| trace)
    }

    /// Runs an input and maps its trace, whether or not it shows anything new.
    pub fn map(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.trace(bytes).map(|trace| self.add_to_tree(&trace))
    }

    fn execute(
        &mut self,
        batch: &Batch,
        reference: &[Event],
        mut each: impl FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        let (program, limits, state) = (self.program, self.engine.limits(), &mut *self.state);
        self.engine.run_against(batch, reference, &mut |index, run, difference| {
            // An event that equals the reference's shows nothing new.
            let changed = difference.changed.iter().map(|&at| &run.events[at as usize]);
            let unseen = changed.chain(&run.events[difference.shared..]);
            let novelty =
                unseen.map(|event| state.tree.ids.see(event)).fold(Novelty::None, Ord::max);
            if novelty > Novelty::None {
                let is_cut = run.ending.termination == Termination::Limit(Limit::Trace)
                    && batch.limits.trace < limits.trace;
                self.unmapped.push(Unmapped { trace: Trace::of(program, run), novelty, is_cut });
            }
            if let Some(site) = batch.overrun(run, &limits)
                && state.overruns.len() < MAX_OVERRUNS
            {
                state.overruns.entry(site).or_insert_with(|| bytes_of(run.values(program)));
            }
            each(index, run, difference)
        })
    }

    fn execute_one(&mut self, bytes: &[u8]) -> Result<Trace, Stop> {
        let mut batch = Batch::new(self.engine.limits());
        batch.push(bytes, self.fill());
        let (program, mut trace) = (self.program, None);
        self.execute(&batch, &[], |_, run, _| {
            trace = Some(Trace::of(program, run));
            ControlFlow::Continue(())
        })?;
        trace.ok_or_else(|| ExecError::Fault("the executor gave no result".into()).into())
    }

    fn map_new(&mut self) -> Result<(), Stop> {
        while !self.unmapped.is_empty() {
            for Unmapped { trace, novelty, is_cut } in std::mem::take(&mut self.unmapped) {
                let trace = if is_cut { self.execute_one(&trace.input.bytes)? } else { trace };
                self.add_to_tree(&trace);
                if novelty == Novelty::Direction && self.state.milestone_bytes < MILESTONE_BYTES {
                    self.state.milestone_bytes += trace.input.bytes.len() + size_of::<Vec<u8>>();
                    self.state.milestones.push(trace.input.bytes);
                }
            }
        }
        Ok(())
    }

    fn add_to_tree(&mut self, trace: &Trace) {
        self.state.tree.map(self.program, trace, self.executions());
        self.engine.mapped(&trace.events);
    }
}
