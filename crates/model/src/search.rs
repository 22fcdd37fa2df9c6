//! The settings of a search, the names of its parts, and the reasons for which it ends.

use serde::{Deserialize, Serialize};

use crate::{ExecError, Limits, SiteId};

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
        /// Stages that share a corpus, under a scheduler.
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
        /// Tries every value in every state of a machine that reads one at each step.
        Exploration = "exploration",
        /// Typed mutation of kept inputs.
        Mutation = "mutation",
        /// Mutation of the bytes of kept inputs.
        Havoc = "havoc",
        /// Mutation by the harness's `LLVMFuzzerCustomMutator` and `LLVMFuzzerCustomCrossOver`.
        CustomMutator = "custom-mutator",
        /// Writes into bytes what their comparisons ask for.
        Replacement = "replacement",
        /// Descent on the numbers that are inferred among bytes, and on their length.
        Fields = "fields",
        /// Learns the pieces of a text format, and recombines them.
        Grammar = "grammar",
        /// Repeats a piece of an input until the program refuses it or the stack is full.
        Nesting = "nesting",
        /// Mutation of bytes that keeps size and offset fields true.
        Sizes = "sizes",
        /// Tries every next byte in each new state of an automaton.
        Transitions = "transitions",
        /// Inserts, removes and splices the calls of a sequence.
        Calls = "calls",
        /// Flips earlier comparisons for the sake of a later one.
        Indirect = "indirect",
        /// Flips one condition of a decision while the others hold, for the pairs of MC/DC.
        Pairs = "pairs",
        /// Repeats or removes loop iterations to meet a count.
        Counters = "counters",
        /// Repeats a loop iteration until the program rejects it, and explores from there.
        Saturation = "saturation",
        /// Raises limits for inputs that hit them while making progress.
        RaisedLimits = "raised-limits",
        /// Puts into the snapshot what a C++ harness builds on first use.
        WarmUp = "warm-up",
        /// Tries inputs on the replay build directly, and on gcc's build for a task's error.
        Plain = "plain",
        /// Has a solver flip what has no slope.
        Solver = "solver",
        /// Has the solver pass all of a run's guards in one query.
        AllGuards = "all-guards",
        /// Looks through the states of a large machine for the error, with its conditions not logged.
        Skimming = "skimming",
        /// Solves many small conditions on values with few choices, by backtracking.
        FiniteDomain = "finite-domain",
        /// Runs a CRC, or the rounds of a hash, backwards.
        Inverse = "inverse",
        /// Solves conditions on floats by Newton's method.
        Newton = "newton",
        /// Runs inputs on the sanitizer build.
        Sanitizer = "sanitizer",
        /// Chooses the unit tests of a generated harness by the mutants that they catch.
        Mutants = "mutants",
        /// Keeps inputs that come closer to an uncovered comparison.
        Closeness = "closeness",
        /// Keeps inputs that come closer to a comparison in one calling context.
        Contexts = "contexts",
        /// Keeps inputs that take a branch and then get nearer to the error before a guard ends them.
        Approaches = "approaches",
        /// Keeps inputs that reach a new hit count.
        HitCounts = "hit-counts",
        /// Keeps inputs that put the program into a new state.
        States = "states",
        /// Keeps inputs that take a new path between two reads.
        Paths = "paths",
        /// Puts the words of dictionaries, learned ones and constants among bytes.
        Tokens = "tokens",
        /// Fixes the checksums and lengths that changed bytes store.
        Checksums = "checksums",
        /// Runs random mutants of bytes on the counters build, and traces only the novel ones.
        Filter = "filter",
        /// Mutates long inputs where their bytes make a difference.
        Windows = "windows",
        /// Tests groups of values before single ones.
        GroupTesting = "group-testing",
        /// Gives more work to the stages that pay. Without it, all get the same.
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

impl Config {
    /// Whether a part is turned on.
    pub fn has(&self, part: Part) -> bool {
        !self.disabled.contains(&part)
    }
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

/// Why a host could not do what it was asked. It ends the search.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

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

/// Why the search cannot go on. Analyses pass it up with `?`.
#[derive(Debug)]
pub enum Stop {
    /// It has ended in order.
    Because(StopReason),
    /// It has failed.
    Error(SearchError),
}

impl From<ExecError> for Stop {
    fn from(error: ExecError) -> Self {
        match error {
            ExecError::Interrupted => Self::Because(StopReason::Host),
            ExecError::Fault(message) => Self::Error(SearchError::Executor(message)),
        }
    }
}

/// Why work on one comparison ends.
pub enum Halt {
    /// This input makes it go the other way.
    Flipped(Vec<u8>),
    /// The work has used up its executions or its ideas.
    Spent,
    /// The whole search ends.
    Stop(Stop),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}
