//! Puts queries to an SMT solver: a child process that speaks SMT-LIB.
//!
//! The child is started at the first query, and again whenever it has to be killed. Whatever it
//! does, a query costs about its effort and gives at worst [`Answer::Unknown`].

mod cache;
mod fault;
mod meter;
mod process;
mod program;
mod reply;
mod session;
mod terms;
mod text;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use slalom_model::solver::{Answer, Query, Solver};
use slalom_model::{Cost, ExecError};

use self::cache::Cache;
use self::fault::Fault;
pub use self::meter::Meter;
pub use self::program::Program;
use self::session::{Session, Style};
use self::terms::Terms;

/// The least and the most that a step of the search is taken to last, in nanoseconds.
const STEP_TIMES: (u64, u64) = (4, 40);
/// What starting the child costs, and what looking at one node does.
const START_COST: Cost = Cost(5_000_000);
const NODE_COST: Cost = Cost(10);
/// The least that telling a solver one entry of a table costs.
const ENTRY_COST: Cost = Cost(1_000);
/// The most entries that are told, whatever the effort.
const MAX_ENTRIES: u64 = 1 << 17;
/// The most effort for an incremental query. One that needs more is hard, and is put by itself.
const EASY_COST: Cost = Cost(8_000_000);
/// After this many faults in a row, the solver rests until the search is `REST` times as old. A
/// sound one too can overrun, or run out of memory, on queries that are too big.
const MAX_FAULTS: u32 = 6;
const REST: u64 = 3;

/// A solver program, its current process, and its earlier answers.
pub struct Smt {
    program: Program,
    meter: Meter,
    stop: Arc<AtomicBool>,
    session: Option<Session>,
    cache: Cache,
    created: Instant,
    /// How long the search's steps have taken on average, in nanoseconds.
    step_time: u64,
    /// The size of the last query if it was hard. Those like it are likely to be hard too.
    hard_size: Option<usize>,
    /// Whether the program has ever answered a real query.
    has_answered: bool,
    /// The faults since the last answer, and the last of them.
    faults: u32,
    last_fault: Option<Fault>,
    /// The search's clock before which it is not asked.
    rests_until: Cost,
}

impl Smt {
    /// A solver that is not started yet. It is interrupted when `stop` is raised.
    pub fn new(program: Program, meter: Meter, stop: Arc<AtomicBool>) -> Self {
        Self {
            program,
            meter,
            stop,
            session: None,
            cache: Cache::default(),
            created: Instant::now(),
            step_time: STEP_TIMES.0,
            hard_size: None,
            has_answered: false,
            faults: 0,
            last_fault: None,
            rests_until: Cost(0),
        }
    }

    /// What the user should know, if the solver's last answers were all faults.
    pub fn warning(&self) -> Option<String> {
        let is_broken = !self.has_answered || self.faults >= MAX_FAULTS;
        let fault = self.last_fault.as_ref().filter(|_| is_broken)?;
        let name = self.program.path().display();
        Some(format!("the solver {name} {fault}, so the search went on without its answers"))
    }

    /// Asks the child in the style that suits a query, and in the other if that fails.
    fn ask_in_turn(
        &mut self,
        query: &Query<'_>,
        terms: &Terms,
        spent: &mut Cost,
    ) -> Result<Answer, Fault> {
        let size = terms.nodes.len();
        if !terms.has_floats && self.hard_size.is_none_or(|hard| size < hard / 2) {
            let easy = Query { effort: query.effort.min(EASY_COST), ..*query };
            match self.ask(&easy, terms, Style::Incremental, spent) {
                Ok(Answer::Unknown) => {}
                Err(Fault::Late | Fault::Died) if self.has_answered => {}
                answer => return answer,
            }
        }
        let before = *spent;
        let answer = self.ask(query, terms, Style::Alone, spent);
        self.hard_size = (!terms.has_floats && *spent - before > EASY_COST / 4).then_some(size);
        answer
    }

    /// Asks the child. `spent` grows by what that costs.
    fn ask(
        &mut self,
        query: &Query<'_>,
        terms: &Terms,
        style: Style,
        spent: &mut Cost,
    ) -> Result<Answer, Fault> {
        let (start, mut counted) = (Instant::now(), Cost(0));
        let session = self.session.take().map(Ok).unwrap_or_else(|| {
            counted += START_COST;
            let started = Session::start(&self.program, self.meter, &self.stop);
            started.inspect_err(|_| self.program.try_other_arguments())
        });
        let time = Duration::from_nanos(query.effort.0.saturating_mul(self.step_time));
        let answer = session.and_then(|mut session| {
            let asked = session.ask(query, terms, style, time);
            let (answer, cost) = asked.inspect_err(|_| counted += query.effort)?;
            counted += cost;
            (self.has_answered, self.session) = (true, Some(session));
            Ok(answer)
        });
        *spent += match self.meter {
            Meter::Time => Cost(start.elapsed().as_nanos() as u64 / self.step_time),
            Meter::Resources => counted,
        };
        answer
    }
}

impl Solver for Smt {
    fn solve(&mut self, query: &Query<'_>) -> Result<(Answer, Cost), ExecError> {
        if query.clock.age() < self.rests_until {
            return Ok((Answer::Unknown, Cost(0)));
        }
        if let (Meter::Time, Some(average)) = (
            self.meter,
            (self.created.elapsed().as_nanos() as u64).checked_div(query.clock.age().0),
        ) {
            self.step_time = average.clamp(STEP_TIMES.0, STEP_TIMES.1);
        }
        let terms = Terms::of(query);
        let mut spent = NODE_COST * terms.nodes.len() as u64;
        let answer = match self.cache.get(&terms.constraints, query.effort) {
            Some(answer) => answer,
            None if terms.entries > MAX_ENTRIES.min(query.effort.count_of(ENTRY_COST) as u64) => {
                Answer::Unknown
            }
            None => match self.ask_in_turn(query, &terms, &mut spent) {
                Ok(answer) => {
                    (self.faults, self.last_fault) = (0, None);
                    self.cache.insert(&terms.constraints, query.effort, &answer);
                    answer
                }
                Err(Fault::Interrupted) => return Err(ExecError::Interrupted),
                Err(fault) => {
                    // Waiting is what costs, so a solver that only hangs rests sooner.
                    let only_hangs = matches!(fault, Fault::Late) && !self.has_answered;
                    self.faults += if only_hangs { 2 } else { 1 };
                    if self.faults >= MAX_FAULTS {
                        self.rests_until = (query.clock.age() + spent) * REST;
                    }
                    if self.has_answered {
                        self.cache.insert(&terms.constraints, query.effort, &Answer::Unknown);
                    }
                    self.last_fault = Some(fault);
                    Answer::Unknown
                }
            },
        };
        Ok((answer, spent))
    }
}
