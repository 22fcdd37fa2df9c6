//! A worker's search: a whole engine, whose host and team are the server.

use std::cell::RefCell;
use std::path::Path;
use std::time::Instant;

use serde_bytes::ByteBuf;
use slalom_compile::FormulaBuild;
use slalom_engine::{
    Account, Activation, Aids, Arrival, Config, Host, HostError, Inspector, Pace, Progress,
    Screened, Share, StopReason, Tally, Team, Urgency, bytes_of,
};
use slalom_exec::{Core, Mode, Role};
use slalom_model::{Batch, ExecError, Goal, Kind, Termination, Test};
use slalom_symbolic::smt::Smt;
use slalom_symbolic::tracer::LazyTracer;
use slalom_triage::{Lab, Ledger, Settings, Sources};

use super::Job;
use super::session::{Inbox, Meter, Session};
use crate::protocol::{Find, ToServer, ToWorker};

impl Job<'_> {
    pub(super) fn search(&self, inbox: &Inbox, core: &mut Core) -> Result<(), ExecError> {
        let (workload, session, program) = (&self.workload, self.session, &self.workload.program);
        let mut fast = self.start_fast()?;
        let replay = self.unpack("replay", &workload.replay)?;
        let mut witness = self.start_target(&replay, Role::Replay, Mode::Fork)?;
        let mut scout = self.scout(&replay)?;
        let mut tracer = workload.tracer_steps.map(|steps| {
            LazyTracer::new(program, self.options(Role::Events, Mode::Fork), steps, || {
                self.fetch_tracer(inbox)
            })
        });
        let meter = slalom_symbolic::smt::Meter::of_budget(workload.config.max_executions);
        let solver = self.worker.solver.clone().filter(|_| tracer.is_some());
        let mut solver = solver.map(|solver| Smt::new(solver, meter, session.stop_flag()));

        let tally = RefCell::default();
        let mut team = Others { session, inbox, tally: &tally, outcomes: program.outcomes() };
        let mut host = Uplink {
            session,
            tally: &tally,
            core,
            meter: Meter::new(session),
            executions: 0,
            wrap_up: self.start.wrap_up.and_then(|left| Instant::now().checked_add(left)),
        };
        let aids = Aids {
            inspector: scout.as_mut().map(|scout| scout as _),
            tracer: tracer.as_mut().map(|tracer| tracer as _),
            solver: solver.as_mut().map(|solver| solver as _),
            team: Some(&mut team),
        };
        let (seed, max_executions) = (self.start.seed, self.start.max_executions);
        let config = Config { seed, max_executions, ..workload.config.clone() };
        let report =
            slalom_engine::search(program, &config, [], &mut fast, &mut witness, &mut host, aids)
                .map_err(|error| ExecError::Fault(error.to_string()))?;
        host.poll(&report.progress);
        Ok(())
    }

    fn fetch_tracer(&self, inbox: &Inbox) -> Result<FormulaBuild, ExecError> {
        self.session.send(&ToServer::NeedsTracer);
        match inbox.tracer.recv() {
            Ok(ToWorker::Tracer(Some((binary, script)))) => {
                Ok(FormulaBuild { binary: self.unpack("tracing", &binary)?, script })
            }
            Ok(_) => Err(ExecError::Fault("the server has no formula build".into())),
            Err(_) => Err(ExecError::Interrupted),
        }
    }

    fn scout(&self, replay: &Path) -> Result<Option<Scout<'_>>, ExecError> {
        // A task's crashes reach the server as tests.
        if self.workload.sanitized.is_empty() && self.workload.program.kind == Kind::Task {
            return Ok(None);
        }
        let settings = Settings {
            limits: self.workload.config.limits,
            sandbox: self.worker.sandbox,
            sources: Sources::default(),
            stop: self.session.stop_flag(),
        };
        let unpack =
            |(index, binary): (usize, &ByteBuf)| self.unpack(&format!("sanitized{index}"), binary);
        let sanitized = self
            .workload
            .sanitized
            .iter()
            .enumerate()
            .map(unpack)
            .collect::<Result<Vec<_>, _>>()?;
        let lab = Lab::open(&self.workload.program, replay, &sanitized, settings)?;
        let session = self.session;
        let ledger = Ledger::new(lab, move |case| {
            session.send_until_acknowledged(&ToServer::Suspect(
                bytes_of(case.values.iter().copied()).into(),
            ))
        });
        Ok(Some(Scout(ledger, !sanitized.is_empty())))
    }
}

/// Sends the search's tests and figures to the server.
struct Uplink<'a> {
    session: &'a Session<'a>,
    /// The goals that the server has, or has been sent.
    tally: &'a RefCell<Tally>,
    core: &'a mut Core,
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

/// Looks for bugs on the replay build, and knows whether that has sanitizers. The server makes the
/// findings, from the inputs alone.
struct Scout<'a>(Ledger<'a>, bool);

impl Inspector for Scout<'_> {
    fn sanitizes(&self) -> bool {
        self.1
    }

    fn setup_steps(&self) -> u64 {
        0
    }

    fn urgency(&self, termination: Termination) -> Urgency {
        if termination.is_crash() { Urgency::Now } else { Urgency::Soon }
    }

    fn inspect(&mut self, input: &[u8]) -> Result<u64, ExecError> {
        let before = self.0.spent();
        self.0.inspect(input)?;
        Ok(self.0.spent() - before)
    }

    fn screen(&mut self, batch: &Batch, allowance: u64) -> Result<Screened, ExecError> {
        let before = self.0.count();
        let (runs, steps) = self.0.screen(batch, allowance)?;
        Ok(Screened { runs, steps, findings: self.0.count() - before })
    }

    fn leave_unconfirmed(&mut self, _: usize) {}
}
