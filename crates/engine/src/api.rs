//! What goes into a search and what comes out of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use slalom_model::{Limit, Limits, Obstacle, SiteId, Termination, Test};

/// Declares an enum whose variants have names for the command line and for JSON.
macro_rules! named {
    ($(#[$meta:meta])* $ty:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $ty {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl $ty {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that users see and type.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

named! {
    /// A way to search.
    #[derive(Default)]
    Strategy {
        /// The FIzzer report's search.
        Classic = "classic",
        /// Stages around the report's tree, under a scheduler.
        #[default]
        Full = "full",
    }
}

named! {
    /// A part of the search that can be turned off, and that executions are counted under.
    Part {
        /// Finds the input bytes that a comparison depends on.
        Sensitivity = "sensitivity",
        /// Reuses the bytes that flipped the same comparison elsewhere.
        Bitshare = "bitshare",
        /// Gradient descent on typed values.
        TypedDescent = "typed-descent",
        /// Gradient descent on single bits.
        BinaryDescent = "binary-descent",
        /// Answers repeated inputs without running them.
        Cache = "cache",
        /// Targets the heads of loops first.
        LoopHeads = "loop-heads",
        /// Targets nodes that come closer than a pivot.
        Twins = "twins",
        /// Walks the tree along paths like a pivot's.
        MonteCarlo = "monte-carlo",
        /// Retries failed nodes whose input has improved.
        Recovery = "recovery",
        /// Reruns inputs that hit a limit, with higher limits.
        Optimizer = "optimizer",
        /// Learns which values get past the guards after each read.
        Domains = "domains",
        /// Puts a comparison's other operand into the input, and harvests constants.
        Hints = "hints",
        /// Matches the operands of `strcmp` and its kin.
        Library = "library",
        /// Descent that keeps its path.
        Descent = "descent",
        /// Continues kept inputs with values drawn from the domains.
        Walks = "walks",
        /// Typed mutation of kept inputs.
        Mutation = "mutation",
        /// Mutation of the bytes of kept inputs.
        Havoc = "havoc",
        /// Writes into bytes what their comparisons ask for.
        Replacement = "replacement",
        /// Descent on the numbers that are inferred among bytes, and on their length.
        Fields = "fields",
        /// Pushes a run past one guard after another.
        Guards = "guards",
        /// Flips earlier comparisons for the sake of a later one.
        Indirect = "indirect",
        /// Repeats or removes loop iterations to meet a count.
        Counters = "counters",
        /// Repeats a loop iteration until the program turns it away, and explores from there.
        Saturation = "saturation",
        /// Raises limits for inputs that hit them while making progress.
        RaisedLimits = "raised-limits",
        /// The report's search, as a stage.
        Tree = "tree",
        /// Tries inputs on the witness directly.
        Plain = "plain",
        /// Has a solver flip what has no slope.
        Solver = "solver",
        /// Takes dependencies from the tracer where that is cheaper than guessing them.
        Tracing = "tracing",
        /// Runs inputs on the sanitizer build.
        Sanitizer = "sanitizer",
        /// Keeps inputs that come closer to an uncovered comparison.
        Closeness = "closeness",
        /// Keeps inputs that reach a new hit count.
        HitCounts = "hit-counts",
        /// Keeps inputs that put the program into a new state.
        States = "states",
        /// Keeps inputs that take a new path between two reads.
        Paths = "paths",
        /// Puts the words of dictionaries, learned ones and constants among bytes.
        Tokens = "tokens",
        /// Mends the checksums and lengths that changed bytes store.
        Checksums = "checksums",
        /// Tests groups of values before single ones.
        GroupTesting = "group-testing",
        /// Gives more steps to the stages that pay. Without it, all get the same.
        Scheduler = "scheduler",
    }
}

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aim {
    /// Every branch.
    Branches,
    /// The first confirmed call of `reach_error`.
    Error,
}

/// The settings of a search. The same ones give the same search, until the host ends it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Config {
    /// How to search.
    pub strategy: Strategy,
    /// What to search for.
    pub aim: Aim,
    /// The seed of every random choice.
    pub seed: u64,
    /// Whether to look for crashes for a while after every branch is covered.
    pub seeks_crashes: bool,
    /// Whether to go on until the budget is spent, even then.
    pub uses_budget: bool,
    /// The most inputs to run.
    pub max_executions: Option<u64>,
    /// The bounds on one run. Inputs that hit those on trace or input bytes may be rerun with more.
    pub limits: Limits,
    /// The byte that follows the end of an input.
    pub fill: u8,
    /// The parts that are turned off.
    pub disabled: Vec<Part>,
    /// The words of the user's dictionaries.
    pub tokens: Vec<Vec<u8>>,
}

/// How the host wants the search to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// There is time.
    Search,
    /// Time is nearly up: do what is left for the end.
    WrapUp,
    /// Stop now.
    Stop,
}

impl Pace {
    /// The pace of a host that may have been told to stop, and may be short of time.
    pub fn of(is_stopped: bool, wraps_up: bool) -> Self {
        match (is_stopped, wraps_up) {
            (true, _) => Self::Stop,
            (false, true) => Self::WrapUp,
            (false, false) => Self::Search,
        }
    }
}

/// Why a host could not do what it was asked. It ends the search.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// The engine's only view of the world outside its executors.
pub trait Host {
    /// Takes a confirmed test that shows something new.
    fn keep(&mut self, test: &Test) -> Result<(), HostError>;

    /// Whether there is still time to confirm and keep a test with this many values.
    fn has_time_for(&self, values: usize) -> bool;

    /// Takes the account of an analysis that has ended.
    fn record(&mut self, activation: &Activation) -> Result<(), HostError>;

    /// Called between batches, up to some 100,000 times a second: it must be cheap.
    fn poll(&mut self, progress: &Progress) -> Pace;
}

/// The state of a running search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Inputs that the search has run. Confirmations are not counted.
    pub executions: u64,
    /// Confirmed branch edges, out of [`Program::branches`](slalom_model::Program::branches).
    pub branches: usize,
    /// Confirmed directions of Boolean instructions, out of two for each.
    pub booleans: usize,
    /// Tests given to the host.
    pub tests: usize,
    /// Distinct confirmed crashes.
    pub crashes: usize,
    /// What is running; nothing while the seeds and the first input run.
    pub part: Option<Part>,
}

/// How an activation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Its comparison went the other way.
    Flipped,
    /// It gave up on its comparison.
    Failed,
    /// It had no comparison to flip, and did all of its work.
    Finished,
    /// It was stopped before its end.
    Interrupted,
}

/// One use of an analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activation {
    /// The analysis.
    pub part: Part,
    /// The site that it worked on, if it had one.
    pub site: Option<SiteId>,
    /// The executions that it took.
    pub executions: u64,
    /// The tests that it found.
    pub finds: u64,
    /// How it ended.
    pub verdict: Verdict,
}

/// What one part has cost and found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// How often it was started.
    pub activations: u64,
    /// Its executions.
    pub executions: u64,
    /// The tests that it found.
    pub finds: u64,
}

impl Account {
    /// Adds another's figures, which may be any that a client cares to report.
    pub fn add(&mut self, other: Account) {
        self.activations = self.activations.saturating_add(other.activations);
        self.executions = self.executions.saturating_add(other.executions);
        self.finds = self.finds.saturating_add(other.finds);
    }
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// The host said so, or an executor was interrupted. The host knows why.
    Host,
    /// [`Config::max_executions`] were done.
    Executions,
    /// Every branch is covered.
    Covered,
    /// Branches are left, but the strategy has nothing more to try.
    Exhausted,
    /// `reach_error` was called, under [`Aim::Error`].
    ErrorReached,
}

/// A confirmed crash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crash {
    /// The goal that its test has: always a [`Goal::Crash`](slalom_model::Goal::Crash).
    pub goal: slalom_model::Goal,
    /// How the program ended.
    pub termination: Termination,
    /// The last site before it did.
    pub site: Option<SiteId>,
    /// Whether the run had called `reach_error`.
    pub after_error: bool,
}

/// The result of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// The final figures.
    pub progress: Progress,
    /// Why it ended.
    pub stop_reason: StopReason,
    /// The parts that ran.
    pub accounts: BTreeMap<Part, Account>,
    /// The crashes, in the order found.
    pub crashes: Vec<Crash>,
    /// How many runs hit each limit.
    pub limits_hit: BTreeMap<Limit, u64>,
    /// Whether a test calls `reach_error`.
    pub error_reached: bool,
    /// Whether any run read input.
    pub read_input: bool,
    /// Whether every seed was replayed, so that the tests have all of the seeds' goals.
    pub seeds_replayed: bool,
    /// Branch edges that the fast build reached and no fresh process did.
    pub unconfirmed_branches: usize,
    /// Whether one input was seen to take different paths in two fresh processes.
    pub nondeterministic: bool,
    /// The decisions that went only one way.
    pub obstacles: Vec<Obstacle>,
}

/// Why a search could not go on.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// An executor failed.
    #[error("{0}")]
    Executor(String),
    /// The host failed.
    #[error(transparent)]
    Host(HostError),
}
