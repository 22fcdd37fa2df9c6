//! The server as the host and the team of a worker's search.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use slalom_engine::{
    Account, Activation, Arrival, Host, HostError, Pace, Progress, Report, Share, StopReason,
    Tally, Team,
};
use slalom_exec::Core;
use slalom_model::{ExecError, Goal, Test, bytes_of};

use super::session::{Inbox, Meter, Session};
use crate::protocol::{Find, Start, ToServer, ToWorker, Workload};

/// What a worker is to search, and the ways in which that search reaches the server.
pub struct Assignment<'a> {
    /// The builds. Their settings have this worker's own seed and budget.
    pub workload: &'a Workload,
    /// Takes the search's tests and figures.
    pub host: &'a mut dyn Host,
    /// Brings in the tests of the other searches.
    pub team: &'a mut dyn Team,
    /// Asks for the formula build, and waits for it.
    pub fetch_tracer: &'a dyn Fn() -> Result<Vec<u8>, ExecError>,
    /// Gives the counters build once, when it has come.
    pub take_counters: &'a dyn Fn() -> Option<Vec<u8>>,
    /// Sends an input that shows a bug.
    pub report_bug: &'a dyn Fn(Vec<u8>),
    /// Raised when the search is to end.
    pub stop: Arc<AtomicBool>,
}

/// Has `search` do its work for the server of a session.
pub(super) fn run(
    search: &dyn Fn(Assignment<'_>) -> Result<Report, ExecError>,
    mut workload: Workload,
    start: Start,
    session: &Session<'_>,
    inbox: &Inbox,
    core: Core,
) -> Result<(), ExecError> {
    (workload.config.seed, workload.config.max_executions) = (start.seed, start.max_executions);
    let tally = RefCell::default();
    let mut host = Uplink {
        session,
        tally: &tally,
        core,
        meter: Meter::new(session),
        executions: 0,
        wrap_up: start.wrap_up.and_then(|left| Instant::now().checked_add(left)),
    };
    let fetch_tracer = &|| {
        session.send(&ToServer::NeedsTracer);
        match inbox.tracer.recv() {
            Ok(ToWorker::Tracer(Some(build))) => Ok(build.into_vec()),
            Ok(_) => Err(ExecError::Fault("the server has no formula build".into())),
            Err(_) => Err(ExecError::Interrupted),
        }
    };
    let report = search(Assignment {
        workload: &workload,
        host: &mut host,
        team: &mut Others { session, inbox, tally: &tally, outcomes: workload.program.outcomes() },
        fetch_tracer,
        take_counters: &|| inbox.counters.try_recv().ok(),
        report_bug: &|input| session.send_until_acknowledged(&ToServer::Suspect(input.into())),
        stop: session.stop_flag(),
    })?;
    host.poll(&report.progress);
    Ok(())
}

/// Sends the search's tests and figures to the server.
struct Uplink<'a> {
    session: &'a Session<'a>,
    /// The goals that the server has, or has been sent.
    tally: &'a RefCell<Tally>,
    core: Core,
    meter: Meter<'a>,
    executions: u64,
    wrap_up: Option<Instant>,
}

impl Host for Uplink<'_> {
    fn keep(&mut self, test: &Test) -> Result<(), HostError> {
        let goals = self.tally.borrow_mut().add(test);
        if !goals.is_empty() {
            let (input, steps, termination) =
                (bytes_of(test.values.iter().copied()).into(), test.steps, test.termination);
            self.session.send_until_acknowledged(&ToServer::Find(Find {
                input,
                steps,
                goals,
                termination,
            }));
        }
        Ok(())
    }

    fn has_time_for(&self, _values: usize) -> bool {
        true
    }

    fn record(&mut self, activation: &Activation) -> Result<(), HostError> {
        let Activation { part, executions, finds, .. } = *activation;
        self.meter.book(part, Account { activations: 1, executions, finds });
        Ok(())
    }

    fn poll(&mut self, progress: &Progress) -> Pace {
        let now = Instant::now();
        self.core.rebalance();
        self.meter.count(progress.executions - self.executions, now);
        self.executions = progress.executions;
        Pace::of(self.session.is_stopped(), self.wrap_up.is_some_and(|wrap_up| now >= wrap_up))
    }
}

/// Brings in the tests of the other searches.
struct Others<'a> {
    session: &'a Session<'a>,
    inbox: &'a Inbox,
    tally: &'a RefCell<Tally>,
    outcomes: usize,
}

impl Team for Others<'_> {
    fn next(&mut self) -> Result<Option<Arrival>, HostError> {
        for message in self.inbox.messages.try_iter() {
            let ToWorker::Test(test) = message else { continue };
            let is_unknown = |goal: &Goal| matches!(goal, Goal::Reach(outcome) if outcome.index() >= self.outcomes);
            if test.goals.iter().any(is_unknown) {
                return Err("the server sent a test of another program".into());
            }
            // A test that adds nothing is this search's own.
            if !self.tally.borrow_mut().add(&test).is_empty() {
                return Ok(Some(Arrival::Test(test)));
            }
        }
        Ok(None)
    }

    fn share(&self) -> Share {
        self.session.share()
    }

    fn close(&mut self, _: StopReason) {}
}
