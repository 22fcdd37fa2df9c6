//! The runner: a stage's one means of running inputs, and of learning what came of them.
//!
//! It charges the budget for every run and shows it to the feedback, so a stage needs no code for
//! what it finds. When the search is over its methods fail with `Stop`, which stages pass up.

mod changes;
mod classic;
mod execute;
mod filter;
mod formulas;
mod mutator;
mod suite;
mod trim;
mod turns;
mod warm_up;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use slalom_model::formula::Tracer;
use slalom_model::search::{Config, Part, Strategy};
use slalom_model::solver::Solver;
use slalom_model::{
    Clock, Cost, Difference, Domains, Executor, Filter, Limit, Limits, Outcome, Program, SiteId,
    Tail, Validator, WarmUp,
};

use crate::budget::Budget;
use crate::cfg::GoalDistances;
use crate::corpus::{Corpus, Entry};
use crate::feature::{Domain, Finds};
use crate::feedback::Feedback;
use crate::host::{Host, Pace};
use crate::knobs::Weighted;
use crate::metadata::{Checksums, Dictionary, Obstacles, Readers, Windows};
use crate::sequence::{NewSequence, Sequence};
use crate::team::{Share, Team};
use crate::triage::{Triage, TriageQueue};
use crate::values::InputKind;
use crate::verifier::Verifier;

/// The most by which streams and buffers raise the limits on trace and input.
const MAX_STREAM_BYTES: u32 = 4 << 20;

/// What a search can use beside its executors. It does without any that is missing.
#[derive(Default)]
pub struct Services<'a> {
    /// Takes the inputs that may show a bug.
    pub triage: Option<&'a mut dyn Triage>,
    /// Picks out the random mutants that are worth a trace.
    pub filter: Option<&'a mut dyn Filter>,
    /// Records how compared values were computed.
    pub tracer: Option<&'a mut dyn Tracer>,
    /// Finds values that meet conditions of the tracer's formulas.
    pub solver: Option<&'a mut dyn Solver>,
    /// Quick solvers for special kinds of condition, which are tried first.
    pub heuristics: Vec<Box<dyn Solver>>,
    /// Decides whether a task's test reaches the error, in a search for that.
    pub validator: Option<&'a mut dyn Validator>,
    /// Shares tests and targets with other searches.
    pub team: Option<&'a mut dyn Team>,
}

pub(crate) struct Runner<'a> {
    program: &'a Program,
    config: &'a Config,
    input_kind: InputKind,
    /// The configured limits, with room for streams. The time shrinks while runs hang.
    limits: Limits,
    rng: RefCell<SmallRng>,

    /// Shared, so that the rest of the runner can learn from a batch while it runs.
    executor: Rc<RefCell<&'a mut dyn Executor>>,
    host: &'a mut dyn Host,
    services: Services<'a>,

    budget: Budget,
    /// The report's search has none: it keeps inputs in its tree.
    feedback: Option<Feedback<'a>>,
    corpus: Corpus,
    verifier: Verifier<'a>,
    triage: Option<TriageQueue<'a>>,
    distances: GoalDistances,

    readers: Readers,
    dictionary: Dictionary,
    checksums: Checksums,
    windows: Windows,
    obstacles: Obstacles,

    /// What is running, the site and outcome that its turn works on, and what its stage has had before.
    part: Option<Part>,
    focus: Option<(SiteId, Option<Outcome>)>,
    stage_cost: Cost,
    /// The rewards so far, and the findings that the sanitizer stage has made.
    rewards: f64,
    findings: u64,
    /// About what confirming tests has cost, which is not charged.
    confirming: Cost,
    pace: Pace,
    limits_hit: BTreeMap<Limit, u64>,
    /// The branches that runs of the replay build alone were the first to take.
    replay_only: Vec<Outcome>,
    /// The sequences of calls that have become tests, until a stage takes them.
    new_sequences: Vec<NewSequence>,
    /// Those that have crashed in new code since then.
    crashed_sequences: Vec<Sequence>,
    /// The inputs that the filter has run since one was sampled.
    filtered: u32,
    /// What the fast builds run before their snapshot, and an input that may be worth adding to it.
    warm_up: Option<Arc<WarmUp>>,
    long_input: Option<Vec<u8>>,
    read_input: bool,
    has_returned: bool,
    seeds_replayed: bool,

    /// Buffers for one run.
    difference: Difference,
    finds: Finds,
}

impl<'a> Runner<'a> {
    /// `executor` runs the events build, and `replay` each input in a fresh process of the replay build.
    pub fn new(
        program: &'a Program,
        config: &'a Config,
        executor: &'a mut dyn Executor,
        replay: &'a mut dyn Executor,
        host: &'a mut dyn Host,
        mut services: Services<'a>,
    ) -> Self {
        // Each byte of a stream is an event, which must not use up the trace. Streams have limits
        // of their own, so they do not use up the input either.
        let longest = program.lengths.iter().map(|length| length.max).filter(|&max| max < u32::MAX);
        let bytes = longest.fold(0, u32::saturating_add).min(MAX_STREAM_BYTES);
        let limits = Limits {
            trace: config.limits.trace.saturating_add(bytes),
            input_bytes: config.limits.input_bytes.saturating_add(bytes),
            ..config.limits
        };
        Self {
            program,
            config,
            input_kind: InputKind::of(program),
            limits,
            rng: SmallRng::seed_from_u64(config.seed).into(),
            executor: Rc::new(executor.into()),
            host,
            budget: Budget::new(config.max_executions),
            feedback: (config.strategy == Strategy::Full).then(|| Feedback::new(program, config)),
            corpus: Corpus::default(),
            verifier: Verifier::new(program, replay, config.limits)
                .with_validator(services.validator.take(), services.team.is_some()),
            triage: services.triage.take().map(|triage| TriageQueue::new(program, config, triage)),
            services,
            distances: GoalDistances::new(program),
            readers: Readers::new(program, config),
            dictionary: Dictionary::new(program, config),
            checksums: Checksums::new(config.has(Part::Checksums)),
            windows: Windows::default(),
            obstacles: Obstacles::default(),
            part: None,
            focus: None,
            stage_cost: Cost(0),
            rewards: 0.0,
            findings: 0,
            confirming: Cost(0),
            pace: Pace::Search,
            limits_hit: BTreeMap::new(),
            replay_only: Vec::new(),
            new_sequences: Vec::new(),
            crashed_sequences: Vec::new(),
            filtered: 0,
            warm_up: None,
            long_input: None,
            read_input: false,
            has_returned: false,
            seeds_replayed: false,
            difference: Difference::default(),
            finds: Finds::default(),
        }
    }

    pub fn program(&self) -> &'a Program {
        self.program
    }

    pub fn config(&self) -> &'a Config {
        self.config
    }

    pub fn input_kind(&self) -> InputKind {
        self.input_kind
    }

    /// The tail that pads an input with the fill byte.
    pub fn fill(&self) -> Tail {
        Tail::Fill(self.config.fill)
    }

    /// A new generator, which follows from the search's seed.
    pub fn rng(&self) -> SmallRng {
        SmallRng::from_rng(&mut *self.rng.borrow_mut())
    }

    pub fn now(&self) -> Clock {
        self.budget.now()
    }

    pub fn executions(&self) -> u64 {
        self.budget.executions()
    }

    /// Whether any trace has had this outcome.
    pub fn has_seen(&self, outcome: Outcome) -> bool {
        self.feedback.as_ref().is_some_and(|feedback| feedback.has_seen(outcome))
    }

    /// How many runs have had an outcome, if the program reads bytes.
    pub fn runs_with(&self, outcome: Outcome) -> u64 {
        self.feedback.as_ref().map_or(0, |feedback| feedback.runs(outcome))
    }

    /// Whether any run has read input.
    pub fn has_read_input(&self) -> bool {
        self.read_input
    }

    /// Whether the program has cut every run short itself, as its guards do.
    pub fn is_always_rejected(&self) -> bool {
        !self.has_returned && self.limits_hit.is_empty()
    }

    /// The length of the longest trace so far.
    pub fn longest_trace(&self) -> usize {
        self.feedback.as_ref().map_or(0, Feedback::longest_trace)
    }

    /// The edges from an outcome to the nearest goal that is sought. `None` if it leads to none.
    pub fn distance_to_goal(&self, outcome: Outcome) -> Option<u32> {
        self.distances.of(outcome)
    }

    /// The targets that this search works on first, if it is one of several.
    pub fn share(&self) -> Share {
        self.services.team.as_ref().map_or_else(Share::default, |team| team.share())
    }

    /// See [`Corpus::next`].
    pub fn next_entry(
        &mut self,
        domains: &Weighted<Domain>,
        cost: impl Fn(&Entry) -> Cost,
    ) -> Option<Entry> {
        self.next_near_change().or_else(|| self.corpus.next(domains, cost, self.rng.get_mut()))
    }

    /// The table that tails are drawn from, which now and then takes the values of `model`.
    pub fn domains(&mut self, model: &Entry) -> Arc<Domains> {
        self.readers.table(self.budget.now(), model, self.rng.get_mut())
    }

    /// See [`Corpus::next_rare`].
    pub fn next_rare(&mut self) -> Option<Entry> {
        if self.input_kind != InputKind::Values
            && let Some(entry) = self.next_near_change()
        {
            return Some(entry);
        }
        let (rng, feedback) = (&mut self.rng(), self.feedback.as_ref()?);
        self.corpus.next_rare(|numbers| feedback.runs_with(numbers), rng)
    }

    /// The sequences of calls that have become tests since this was last asked.
    pub fn take_new_sequences(&mut self) -> Vec<NewSequence> {
        std::mem::take(&mut self.new_sequences)
    }

    /// The same for sequences that have crashed in new code.
    pub fn take_crashed_sequences(&mut self) -> Vec<Sequence> {
        std::mem::take(&mut self.crashed_sequences)
    }

    /// Which goals the tests have.
    pub fn verifier(&self) -> &Verifier<'a> {
        &self.verifier
    }

    pub fn corpus(&self) -> &Corpus {
        &self.corpus
    }

    pub fn corpus_mut(&mut self) -> &mut Corpus {
        &mut self.corpus
    }

    pub fn readers(&self) -> &Readers {
        &self.readers
    }

    pub fn readers_mut(&mut self) -> &mut Readers {
        &mut self.readers
    }

    pub fn dictionary(&self) -> &Dictionary {
        &self.dictionary
    }

    pub fn dictionary_mut(&mut self) -> &mut Dictionary {
        &mut self.dictionary
    }

    pub fn checksums_mut(&mut self) -> &mut Checksums {
        &mut self.checksums
    }

    pub fn windows_mut(&mut self) -> &mut Windows {
        &mut self.windows
    }

    pub fn obstacles_mut(&mut self) -> &mut Obstacles {
        &mut self.obstacles
    }
}

#[cfg(test)]
mod tests {
    use slalom_model::Predicate::Equal;
    use slalom_model::Test;
    use slalom_model::ValueType::U8;
    use slalom_model::search::{Activation, HostError, Stop, StopReason};

    use super::*;
    use crate::report::Progress;
    use crate::script::{Main, Script, compare, config, program, read};

    /// A host that counts tests.
    struct Tests(usize);

    impl Host for Tests {
        fn keep(&mut self, _: &Test) -> Result<(), HostError> {
            self.0 += 1;
            Ok(())
        }

        fn has_time_for(&self, _: usize) -> bool {
            true
        }

        fn record(&mut self, _: &Activation) -> Result<(), HostError> {
            Ok(())
        }

        fn poll(&mut self, _: &Progress) -> Pace {
            Pace::Search
        }
    }

    const MAIN: Main = |m| m.read(0).and_then(|x| m.compare(1, x, 7)).map(drop);

    #[test]
    fn after_a_hang_the_rest_of_a_batch_gets_less_time() {
        let hangs: Main = |m| {
            let value = m.read(0)?;
            m.compare(1, value, m.batch.limits.time.as_millis() as i64)?;
            Err(slalom_model::Termination::Limit(Limit::Time))
        };
        let (program, config) = (program([read(U8), compare(Equal)]), config(10));
        let (mut fast, mut replay) = (Script::new(&program, hangs), Script::new(&program, hangs));
        let (mut host, services) = (Tests(0), Services::default());
        let mut runner =
            Runner::new(&program, &config, &mut fast, &mut replay, &mut host, services);
        let (mut batch, mut seen) = (runner.batch(100), Vec::new());
        // What a batch has beside the ordinary time is for its steps.
        batch.limits.time += std::time::Duration::from_secs(2);
        (0..4).for_each(|byte| _ = batch.push(&[byte], Tail::Stop));
        runner
            .run(&batch, |at, run| seen.push((at, run.events[1].left, run.events[1].right)))
            .unwrap();
        assert_eq!(seen, [(0, 0, 3000), (1, 1, 2031), (2, 2, 2010), (3, 3, 2010)]);
    }

    #[test]
    fn a_batch_ends_with_the_budget_and_is_booked_under_its_stage() {
        let program = program([read(U8), compare(Equal), compare(Equal)]);
        let config = Config { strategy: Strategy::Full, ..config(10) };
        let (mut fast, mut replay) = (Script::new(&program, MAIN), Script::new(&program, MAIN));
        let (mut host, services) = (Tests(0), Services::default());
        let mut runner =
            Runner::new(&program, &config, &mut fast, &mut replay, &mut host, services);
        runner.replay_seeds([]).unwrap();
        let mut batch = runner.batch(100);
        (0..20).for_each(|byte| _ = batch.push(&[byte], Tail::Stop));
        let result = runner.take_turn(Part::Walks, Cost(0), |runner| runner.run(&batch, |_, _| {}));
        assert!(matches!(result, Err(Stop::Because(StopReason::Executions))));
        assert!(runner.has_seen(Outcome::new(1, true)));
        let account = runner.into_report(StopReason::Executions).accounts[&Part::Walks];
        assert_eq!((account.executions, account.finds, host.0, fast.runs), (10, 2, 2, 10));
    }
}
