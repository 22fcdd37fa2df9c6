//! Runs one input: as the program, as a mutant, or where what is unstable comes out differently.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::ops::ControlFlow;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rustc_hash::FxHasher;
use slalom_harness::Library;
use slalom_model::{
    Batch, Cause, Detail, Event, ExecError, Executor, Fuel, Input, Limits, Outcome, Program, Run,
    SiteId, Tail, Termination, bytes_of,
};

/// The events of a run that are kept in order.
const TRACE: u32 = 1 << 17;
/// The steps of a variant or a mutant: this many times those of its parent, and so many more.
const STEP_FACTOR: u64 = 20;
const SPARE_STEPS: Fuel = Fuel(300_000);

/// What the choice of tests needs of the run.
pub trait Host {
    /// The share of the budget that is spent after this many runs.
    fn spent(&self, runs: u64) -> f64;
    /// Takes an input that may show a bug.
    fn suspect(&mut self, input: &[u8]);
}

/// What the tests are chosen for, and with.
pub struct Setup<'a> {
    /// The program.
    pub program: &'a Program,
    /// The functions that its harness calls.
    pub library: &'a Library,
    /// Runs the mutants build, or else the replay build.
    pub executor: &'a mut dyn Executor,
    /// Whether it is the former.
    pub has_mutants: bool,
    /// Runs another binary, with sanitizers if the run has any.
    pub checker: &'a mut dyn Executor,
    /// The sites of the MC/DC test vectors that the tests must have.
    pub vectors: &'a HashSet<SiteId>,
    /// The limits of the run.
    pub limits: Limits,
    /// The seed of every random choice.
    pub seed: u64,
    /// The run.
    pub host: &'a mut dyn Host,
}

pub(crate) struct Runner<'a> {
    setup: Setup<'a>,
    pub program: &'a Program,
    pub library: &'a Library,
    pub rng: SmallRng,
    runs: u64,
    /// The test vectors of the search's tests, and whether those have all been run.
    seen: HashSet<SiteId>,
    is_closed: bool,
}

/// What can be seen of any run from outside.
#[derive(Clone)]
pub(crate) struct Behaviour {
    pub termination: Termination,
    pub notes: Vec<Event>,
}

/// A run of the program as it is.
pub(crate) struct Original {
    pub behaviour: Behaviour,
    /// All that it has read. The fields and spans go as far as the events.
    pub input: Input,
    pub events: Vec<Event>,
    pub later_outcomes: Vec<Outcome>,
    pub steps: Fuel,
    pub has_failed_call: bool,
    /// Whether an allocation has failed at the run's limit, which an exported test does not have.
    pub memory_refused: bool,
    /// The mutants that compute something else somewhere in it, sorted.
    pub infected: Vec<u32>,
    /// One mutant of each instruction that it runs.
    pub reached: Vec<u32>,
}

impl Behaviour {
    fn of(run: &Run<'_>) -> Self {
        Self { termination: run.ending.termination, notes: run.notes.to_vec() }
    }

    pub fn digest(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.termination.hash(&mut hasher);
        self.notes.iter().for_each(|it| (it.context, it.left, it.right).hash(&mut hasher));
        hasher.finish()
    }
}

impl<'a> Runner<'a> {
    pub fn new(setup: Setup<'a>) -> Self {
        let (program, library, rng) =
            (setup.program, setup.library, SmallRng::seed_from_u64(setup.seed));
        Self { setup, program, library, rng, runs: 0, seen: HashSet::new(), is_closed: false }
    }

    pub fn is_sequence(&self) -> bool {
        !self.program.calls.is_empty()
    }

    pub fn mutants(&self) -> usize {
        if self.setup.has_mutants { self.program.mutants.len() } else { 0 }
    }

    /// Whether less than this share of the budget is spent.
    pub fn has_budget(&self, share: f64) -> bool {
        self.spent() < share
    }

    pub fn spent(&self) -> f64 {
        self.setup.host.spent(self.runs)
    }

    /// Whether some test must have an outcome.
    pub fn is_goal(&self, outcome: Outcome) -> bool {
        self.program.needs_test(outcome) || self.setup.vectors.contains(&outcome.site())
    }

    /// From now on no test may have a new test vector, since the run's MC/DC figure would lack it.
    pub fn allow_only_vectors_seen(&mut self) {
        self.is_closed = true;
    }

    /// Whether a test may have these outcomes.
    pub fn allows(&mut self, outcomes: impl Iterator<Item = Outcome>) -> bool {
        let mut vectors =
            outcomes.map(Outcome::site).filter(|&it| self.program.decision_of(it).is_some());
        if !self.is_closed {
            self.seen.extend(&mut vectors);
        }
        vectors.all(|site| self.seen.contains(&site))
    }

    pub fn suspect(&mut self, input: &[u8]) {
        self.setup.host.suspect(input);
    }

    /// A batch of an input that is like one which took `like` steps, if that is known.
    fn batch(&mut self, bytes: &[u8], like: Option<Fuel>) -> Batch {
        let full = self.setup.limits;
        let steps =
            like.map_or(full.steps, |steps| (steps * STEP_FACTOR + SPARE_STEPS).min(full.steps));
        let input_bytes = full.input_bytes.max(bytes.len() as u32);
        let mut batch = Batch::new(Limits { trace: 0, steps, input_bytes, ..full });
        (batch.past_trace, batch.observes) = (true, true);
        batch.push(bytes, Tail::Fill(0));
        self.runs += 1;
        batch
    }

    pub fn original(&mut self, bytes: &[u8], like: Option<Fuel>) -> Result<Original, ExecError> {
        let (mut batch, program, count) =
            (self.batch(bytes, like), self.program, self.mutants() as u32);
        batch.limits.trace = TRACE;
        run_one(self.setup.executor, &batch, |run| Original {
            behaviour: Behaviour::of(run),
            input: Input {
                bytes: bytes_of(run.values(program)),
                ..Input::read_by(program, run.events)
            },
            events: run.events.to_vec(),
            later_outcomes: run.later_outcomes.iter().map(|it| it.0).collect(),
            steps: run.steps,
            has_failed_call: run.ending.has_failed_call,
            memory_refused: run.ending.memory_refused,
            infected: run.segments.iter().copied().filter(|&hit| hit < count).collect(),
            reached: (run.segments.iter().filter_map(|hit| hit.checked_sub(count)))
                .filter(|&mutant| mutant < count)
                .collect(),
        })
    }

    pub fn mutant(
        &mut self,
        bytes: &[u8],
        like: Fuel,
        mutant: u32,
    ) -> Result<Behaviour, ExecError> {
        let mut batch = self.batch(bytes, Some(like));
        batch.mutant = Some(mutant);
        run_one(self.setup.executor, &batch, Behaviour::of)
    }

    /// Runs an input with other addresses, other bytes in uninitialised memory and another date. There
    /// is no result if anything in it is undefined.
    pub fn again(&mut self, bytes: &[u8], like: Fuel) -> Result<Option<Behaviour>, ExecError> {
        let mut batch = self.batch(bytes, Some(like));
        (batch.used_stack, batch.shifts_clock) = (true, true);
        let quick = |run: &Run<'_>| (!run.ending.is_faulty).then(|| Behaviour::of(run));
        if let Some(behaviour) = run_one(self.setup.checker, &batch, quick)? {
            return Ok(Some(behaviour));
        }
        batch.detail = Detail::Thorough;
        run_one(self.setup.checker, &batch, |run| {
            run.faults.iter().all(|fault| fault.cause == Cause::Leak).then(|| Behaviour::of(run))
        })
    }
}

fn run_one<T>(
    executor: &mut dyn Executor,
    batch: &Batch,
    read: impl Fn(&Run<'_>) -> T,
) -> Result<T, ExecError> {
    let mut result = None;
    executor.run(batch, &mut |_, run| {
        result = Some(read(run));
        ControlFlow::Continue(())
    })?;
    result.ok_or_else(|| ExecError::Fault("the program has skipped an input".into()))
}
