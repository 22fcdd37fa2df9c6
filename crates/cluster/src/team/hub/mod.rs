//! The server's side: it confirms what members find, writes it, and tells the others.
//!
//! Each member has a thread that reads from it and one that writes to it, so none can hold up
//! another, or the lead.

mod door;
mod foreman;
mod lead;
mod seat;
mod table;
mod witnesses;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Instant;
use std::{io, mem, thread};

use crate::net::Server;
use serde::Serialize;
use slalom_compile::Tracing;
use slalom_engine::{Account, Arrival, Config, HostError, Part};
use slalom_exec::Target;
use slalom_model::{ExecError, Program, Test};

pub use self::door::turn_away;
pub use self::lead::Lead;
use self::table::Table;
use self::witnesses::Witnesses;
use crate::team::lock;
use crate::team::protocol::{self, Down, Kit};

/// What a hub needs of its run. Any of the hub's threads may ask.
pub trait Office: Sync {
    /// Writes a member's test, which has been confirmed.
    fn keep(&self, test: &Test) -> Result<(), HostError>;

    /// Whether there is still time to keep a test with this many values.
    fn has_time_for(&self, values: usize) -> bool;

    /// Starts a witness with this stop flag.
    fn witness(&self, stop: Arc<AtomicBool>) -> Result<Target, ExecError>;

    /// The tracing build. Making it is given up once `stop` is raised.
    fn tracing(&self, stop: &AtomicBool) -> Result<Tracing, ExecError>;

    /// Whether the deadline or a signal has come.
    fn is_stopped(&self) -> bool;

    /// Whether a signal has come.
    fn is_interrupted(&self) -> bool;

    /// Tells the user of something that has happened.
    fn note(&self, text: &str);

    /// Takes the latest figures.
    fn show(&self, headcount: Headcount);
}

/// The members that are at work, and the executions of all that ever were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Headcount {
    /// Local workers.
    pub workers: usize,
    /// Clients.
    pub clients: usize,
    /// As they report them.
    pub executions: u64,
}

/// What one member did, from its joining to its leaving.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// A client's address. A local worker has none.
    pub address: Option<String>,
    /// Always `search`. The summary's format has the field.
    pub role: &'static str,
    /// As it reported them.
    pub executions: u64,
    /// Its finds that became tests.
    pub tests: u64,
    /// Its finds that added nothing when they were run.
    pub rejected: u64,
    /// The bytes to it.
    pub bytes_sent: u64,
    /// The bytes from it.
    pub bytes_received: u64,
}

/// What all members did.
#[derive(Debug, Default)]
pub struct Totals {
    /// Their executions.
    pub executions: u64,
    /// What each part did.
    pub accounts: BTreeMap<Part, Account>,
    /// In the order in which they left.
    pub members: Vec<Record>,
    /// The most clients that were there at once.
    pub most_clients: usize,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// Who is to join the lead.
pub struct Crew<'a> {
    /// The core and the budget of executions of each local worker.
    pub workers: Vec<(usize, Option<u64>)>,
    /// The command that starts a worker on a core. Its link will be its standard input.
    pub command: &'a (dyn Fn(usize) -> Command + Sync),
    /// Where clients come from.
    pub server: Option<&'a Server>,
}

/// The meeting place of one run's searches.
pub struct Hub<'a> {
    program: Program,
    config: Config,
    /// The encoded [`Down::Kit`] and [`Down::Tracer`].
    kit: Arc<[u8]>,
    tracer: OnceLock<Vec<u8>>,
    wrap_up: Option<Instant>,
    witnesses: Witnesses,
    office: &'a dyn Office,
    table: Mutex<Table>,
    /// Signalled when a member leaves or a job ends.
    departures: Condvar,
    /// Raised when the members are told to end, and when their time for last words is up.
    is_closing: AtomicBool,
    halt: Arc<AtomicBool>,
}

impl<'a> Hub<'a> {
    /// A hub with no members yet. Their searches are to wrap up when the lead's does.
    pub fn new(kit: Kit, wrap_up: Option<Instant>, office: &'a dyn Office) -> Self {
        Self {
            program: kit.program.clone(),
            config: kit.config.clone(),
            kit: protocol::encode(&Down::Kit(Box::new(kit))).into(),
            tracer: OnceLock::new(),
            wrap_up,
            witnesses: Witnesses::default(),
            office,
            table: Mutex::default(),
            departures: Condvar::new(),
            is_closing: AtomicBool::new(false),
            halt: Arc::default(),
        }
    }

    /// Serves the crew while `search` runs. The calling thread must not be pinned to a core yet.
    pub fn lead<T>(
        &self,
        crew: &Crew<'_>,
        search: impl FnOnce(&mut Lead<'_, 'a>) -> T,
    ) -> io::Result<(T, Totals)> {
        lock(&self.table).jobs = crew.workers.len();
        let result = thread::scope(|scope| {
            // Dropping it ends the threads, whatever happens below.
            let mut lead = Lead::new(self, crew.server);
            for &(core, budget) in &crew.workers {
                let job = move || self.run_job(|| (crew.command)(core), budget);
                thread::Builder::new().spawn_scoped(scope, job)?;
            }
            if let Some(server) = crew.server {
                thread::Builder::new().spawn_scoped(scope, move || self.admit(server, scope))?;
            }
            io::Result::Ok(search(&mut lead))
        })?;
        Ok((result, mem::take(&mut lock(&self.table).totals)))
    }

    /// Tells the members of a test that the lead has written.
    pub fn publish(&self, test: &Test) {
        lock(&self.table).publish(test);
    }

    /// Writes a member's test if it adds to the suite, and says whether it did.
    fn adopt(&self, test: Test) -> bool {
        let is_new = lock(&self.table).lacks_any(&test.goals, test.termination);
        if !is_new || !self.office.has_time_for(test.values.len()) {
            return false;
        }
        let kept = self.office.keep(&test);
        let mut table = lock(&self.table);
        match kept {
            Ok(()) => {
                table.publish(&test);
                table.arrivals.push_back(Arrival::Test(test));
            }
            Err(error) => table.failure = Some(error),
        }
        true
    }

    fn is_closing(&self) -> bool {
        self.is_closing.load(Ordering::SeqCst)
    }
}
