//! Triage as the engine sees it: where a search sends the inputs that may show a bug.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use slalom_engine::{Screened, Triage as _, Urgency};
use slalom_model::{Batch, Cost, ExecError, Program, Termination};
use slalom_triage::{Bug, BugStore, Case, Precondition};

use crate::Error;

/// About what it takes to read a program's line tables and sources: at least, and for
/// each site.
const SETUP_COST: Cost = Cost(10_000_000);
const SETUP_COST_PER_SITE: Cost = Cost(10_000);

/// Confirms, groups and minimises the bugs of one search. It starts when an input first needs it.
pub struct Triage<'a> {
    state: State<'a>,
    setup_cost: Cost,
    sanitizes: bool,
    /// Whether the search is for coverage alone, so that crashes can wait.
    is_secondary: bool,
    unconfirmed: usize,
    /// Set while the search is ahead of the sanitizers. It tells whether their build is due.
    postponed: Option<Box<dyn Fn() -> bool + 'a>>,
    /// Whether the run ended while that was so.
    is_behind: bool,
    stop: Arc<AtomicBool>,
}

/// What triage leaves.
#[derive(Default)]
pub struct Triaged {
    pub cases: Vec<Case>,
    pub preconditions: Vec<Precondition>,
    /// How many crashes the search ended too soon to confirm.
    pub unconfirmed: usize,
    /// Whether it ended before the sanitizers had caught up with its head start.
    pub is_behind: bool,
}

enum State<'a> {
    Unstarted(Box<dyn FnOnce() -> Result<BugStore<'a>, Error> + 'a>),
    Started(Box<BugStore<'a>>),
    /// The search goes on without findings.
    Failed(Error),
}

impl<'a> Triage<'a> {
    pub fn new(
        program: &Program,
        sanitizes: bool,
        is_secondary: bool,
        stop: Arc<AtomicBool>,
        start: impl FnOnce() -> Result<BugStore<'a>, Error> + 'a,
    ) -> Self {
        let setup_cost = SETUP_COST + SETUP_COST_PER_SITE * program.sites.len() as u64;
        let state = State::Unstarted(Box::new(start));
        Self {
            state,
            setup_cost,
            sanitizes,
            is_secondary,
            unconfirmed: 0,
            postponed: None,
            is_behind: false,
            stop,
        }
    }

    /// Lets the search begin, and keep its inputs for triage until that `is_due`.
    pub fn postpone(&mut self, is_due: impl Fn() -> bool + 'a) {
        // A start before the search costs it nothing either.
        self.setup_cost = Cost(0);
        self.postponed = Some(Box::new(is_due));
    }

    /// Fails as [`Self::start`] would have before the search, if that was postponed.
    pub fn check_postponed(&mut self) -> Result<(), Error> {
        if self.postponed.is_none() {
            return Ok(());
        }
        match self.start() {
            Err(error) if !matches!(error, Error::Interrupted) => Err(error),
            // The sanitizers have not seen all of the tests.
            _ if self.stop.load(Ordering::SeqCst) => {
                self.is_behind = true;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Starts triage, unless that has been tried.
    pub fn start(&mut self) -> Result<(), Error> {
        self.state = match mem::replace(&mut self.state, State::Failed(Error::Interrupted)) {
            State::Unstarted(start) => {
                start().map(Box::new).map_or_else(State::Failed, State::Started)
            }
            other => other,
        };
        if let State::Failed(error) = &self.state { Err(error.clone()) } else { Ok(()) }
    }

    /// Does some `work` if triage can start, and gives its result and its steps.
    fn with_store<T: Default>(
        &mut self,
        work: impl FnOnce(&mut BugStore<'a>) -> Result<T, ExecError>,
    ) -> Result<(T, Cost), ExecError> {
        if self.stop.load(Ordering::SeqCst) {
            return Err(ExecError::Interrupted);
        }
        let setup = self.setup_cost();
        // Any other failure to start is reported when the search has ended.
        if let (Err(error), Some(_)) = (self.start(), &self.postponed) {
            return Err(error.into());
        }
        let State::Started(store) = &mut self.state else { return Ok((T::default(), setup)) };
        let before = store.spent();
        Ok((work(store)?, setup + (store.spent() - before)))
    }

    /// The bugs that the encoded values of an earlier finding show, if triage can tell.
    pub fn recheck(&mut self, literals: &[u8]) -> Result<Option<Vec<Bug>>, ExecError> {
        match self.with_store(|store| store.recall(literals).map(Some)) {
            Err(ExecError::Interrupted) => Ok(None),
            result => Ok(result?.0),
        }
    }

    /// It fails if triage could not start.
    pub fn finish(self) -> Result<Triaged, Error> {
        let (preconditions, cases) = match self.state {
            State::Unstarted(_) => Default::default(),
            State::Started(store) => (store.preconditions().to_vec(), store.into_cases()),
            State::Failed(error) => return Err(error),
        };
        Ok(Triaged {
            cases,
            preconditions,
            unconfirmed: self.unconfirmed,
            is_behind: self.is_behind,
        })
    }
}

impl slalom_engine::Triage for Triage<'_> {
    fn sanitizes(&self) -> bool {
        self.sanitizes
    }

    fn is_ready(&self) -> bool {
        self.postponed.as_ref().is_none_or(|is_due| is_due() || self.stop.load(Ordering::SeqCst))
    }

    fn setup_cost(&self) -> Cost {
        if let State::Unstarted(_) = self.state { self.setup_cost } else { Cost(0) }
    }

    fn urgency(&self, termination: Termination) -> Urgency {
        match termination {
            Termination::Signal(_) if self.is_secondary => Urgency::Soon,
            _ if self.is_secondary => Urgency::Idle,
            Termination::Limit(_) => Urgency::Soon,
            _ => Urgency::Now,
        }
    }

    fn inspect(&mut self, input: &[u8]) -> Result<Cost, ExecError> {
        Ok(self.with_store(|store| store.inspect(input))?.1)
    }

    fn screen(&mut self, batch: &Batch, allowance: Cost) -> Result<Screened, ExecError> {
        let work = |store: &mut BugStore<'_>| {
            let before = store.count();
            let (runs, cost) = store.screen(batch, allowance)?;
            Ok(Screened { runs, cost, findings: store.count() - before })
        };
        let screened = self.with_store(work)?.0;
        // Only the engine's queue has no allowance, and it hands over all that has waited.
        if allowance == Cost(u64::MAX) {
            self.postponed = None;
        }
        Ok(screened)
    }

    fn is_misuse(&mut self, input: &[u8]) -> Result<bool, ExecError> {
        Ok(self.with_store(|store| store.is_misuse(input))?.0)
    }

    fn leave_unconfirmed(&mut self, crashes: usize) {
        self.unconfirmed = crashes;
    }
}
