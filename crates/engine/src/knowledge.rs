//! What the search has learnt, and the one step through which every run adds to it.

use std::collections::BTreeMap;
use std::time::Duration;

use slalom_model::{Batch, Executor, Limit, Limits, Program, Run, SiteId, Termination};

use crate::Config;
use crate::difference::Difference;
use crate::full::Corpus;
use crate::ids::News;
use crate::input::Trace;
use crate::keeper::{Claim, Keeper};
use crate::tree::Tree;

/// The memory that the tree may take.
const TREE_BYTES: usize = 384 << 20;
/// The memory of the inputs that a new tree is grown from.
const MILESTONE_BYTES: usize = 64 << 20;
/// The most inputs that wait for a rerun with higher limits.
const MAX_OVERRUNS: usize = 1024;
/// The least to which the limit on time shrinks.
const SHORTEST_TIME: Duration = Duration::from_millis(10);

/// A trace on its way into the tree.
pub(crate) struct Unmapped {
    pub trace: Trace,
    /// Whether the batch's limit was below the configured one and ended it.
    pub cut: bool,
    pub milestone: bool,
}

/// What `observe` updates.
pub(crate) struct Knowledge<'a> {
    program: &'a Program,
    /// The configured limits, but for the time, which shrinks while runs hang.
    pub limits: Limits,
    pub keeper: Keeper<'a>,
    pub tree: Tree,
    /// Whether runs with news of an execution ID are mapped into the tree.
    pub tree_watches: bool,
    pub corpus: Corpus,
    /// Whether runs are offered to the corpus.
    corpus_watches: bool,
    /// Inputs that took an ID in a new direction.
    pub milestones: Vec<Vec<u8>>,
    milestone_bytes: usize,
    /// For each last site, an input that hit the limit on trace, input or stack there.
    pub overruns: BTreeMap<SiteId, Vec<u8>>,
    limits_hit: [u64; LIMITS.len()],
    pub read_input: bool,
    pub claims: Vec<Claim>,
    pub unmapped: Vec<Unmapped>,
}

const LIMITS: [Limit; 7] = [
    Limit::Trace,
    Limit::Steps,
    Limit::StackDepth,
    Limit::InputBytes,
    Limit::Memory,
    Limit::Time,
    Limit::Scratch,
];

impl<'a> Knowledge<'a> {
    pub fn new(program: &'a Program, config: &Config, witness: &'a mut dyn Executor) -> Self {
        Self {
            program,
            limits: config.limits,
            keeper: Keeper::new(program, witness, config.limits),
            tree: Tree::new(program, TREE_BYTES),
            tree_watches: true,
            corpus: Corpus::new(program, config),
            corpus_watches: config.strategy == crate::Strategy::Full,
            milestones: Vec::new(),
            milestone_bytes: 0,
            overruns: BTreeMap::new(),
            limits_hit: [0; LIMITS.len()],
            read_input: false,
            claims: Vec::new(),
            unmapped: Vec::new(),
        }
    }

    /// Keeps an input to grow a new tree from, while there is room.
    pub fn add_milestone(&mut self, bytes: Vec<u8>) {
        if self.milestone_bytes < MILESTONE_BYTES {
            self.milestone_bytes += bytes.len() + size_of::<Vec<u8>>();
            self.milestones.push(bytes);
        }
    }

    /// How many runs have hit each limit.
    pub fn limits_hit(&self) -> BTreeMap<Limit, u64> {
        LIMITS.into_iter().zip(self.limits_hit).filter(|&(_, runs)| runs > 0).collect()
    }

    /// Learns what can be learnt from one run. Events equal to the reference's are not news.
    #[inline]
    pub fn observe(&mut self, batch: &Batch, run: &Run<'_>, difference: &Difference) {
        let (changed, rest) = (&difference.changed, &run.events[difference.shared..]);
        let later = run.later_outcomes.iter().map(|&(outcome, _)| outcome);
        let claim = if self.corpus_watches {
            self.corpus.observe(self.program, run);
            self.keeper.claim(run, self.corpus.novelty.touched().iter().copied().chain(later))
        } else {
            self.keeper.claim(run, rest.iter().map(|event| event.outcome).chain(later))
        };
        self.claims.extend(claim);
        let is_news = self.corpus_watches && !self.corpus.novelty.finds.is_empty();
        self.keeper.suspects.see_run(self.program, run, is_news);

        let cut = self.note_limits(batch, run);
        if self.tree_watches {
            let unseen = changed.iter().map(|&index| &run.events[index as usize]).chain(rest);
            let news = unseen.fold(News::None, |news, event| news.max(self.tree.ids.see(event)));
            if news > News::None {
                let trace = Trace::of(self.program, run);
                self.unmapped.push(Unmapped { trace, cut, milestone: news == News::Direction });
            }
        }
        self.read_input = self.read_input
            || !run.ending.ignores_input && run.values(self.program).next().is_some();
    }

    /// Counts the limit that a run hit. Returns whether it was only cut short to save time.
    fn note_limits(&mut self, batch: &Batch, run: &Run<'_>) -> bool {
        let termination = run.ending.termination;
        if run.ending.memory_refused && termination != Termination::Limit(Limit::Memory) {
            self.limits_hit[Limit::Memory as usize] += 1;
        }
        let Termination::Limit(limit) = termination else { return false };
        if limit == Limit::Trace && batch.limits.trace < self.limits.trace {
            return true;
        }
        if limit == Limit::Time {
            // Runs that hang come in numbers, and waiting for each would take all of the time.
            self.limits.time = (self.limits.time / 32).max(SHORTEST_TIME).min(self.limits.time);
            self.keeper.limit_time(4 * self.limits.time);
        }
        let own_choice = limit == Limit::Steps && batch.limits.steps < self.limits.steps;
        self.limits_hit[limit as usize] += u64::from(!own_choice);
        if let (Limit::Trace | Limit::InputBytes | Limit::StackDepth, Some(last), false) =
            (limit, run.last, batch.past_trace)
            && self.overruns.len() < MAX_OVERRUNS
        {
            let start = run.events.iter().take(self.limits.trace as usize);
            let values = start.filter_map(|event| event.value(self.program));
            self.overruns.entry(last.site()).or_insert_with(|| bytes_of(values));
        }
        false
    }
}

/// A limit on time, raised so that a run of this many steps does not meet it.
pub(crate) fn time_for(steps: u64, time: Duration) -> Duration {
    time.saturating_add(Duration::from_nanos(steps.saturating_mul(60)))
}

/// The bytes that make a program read these values.
pub fn bytes_of(values: impl Iterator<Item = slalom_model::Value>) -> Vec<u8> {
    let mut bytes = Vec::new();
    values.for_each(|value| value.encode(&mut bytes));
    bytes
}
