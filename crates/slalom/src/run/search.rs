//! The search of a built program: alone, or as the lead of a team.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use slalom_cluster::{Server, Totals};
use slalom_compile::{Build, Variant};
use slalom_engine::{Aids, Config, Report, Team};
use slalom_exec::{Choice, Core, Mode, Options, Role, Target};
use slalom_model::ExecError;
use slalom_output::{Output, Seed};
use slalom_symbolic::smt::{Meter, Smt};
use slalom_symbolic::tracer::LazyTracer;

use super::Plan;
use super::host::{RunHost, RunOffice};
use super::progress::Display;
use super::record::Record;
use super::tracer::Workshop;
use super::witness::Witness;
use crate::failure::Failure;
use crate::findings::Findings;
use crate::report::{self, Recorder};
use crate::session::{self, Session};

/// All that a search starts from.
pub struct Search<'a> {
    pub plan: &'a Plan<'a>,
    pub build: &'a Build,
    pub seeds: &'a [Seed],
    pub session: &'a Session,
    pub display: &'a Display,
}

/// What this process's own search leaves.
pub struct Searched {
    pub report: Report,
    pub began: Instant,
    pub time: Duration,
    pub executor: Choice,
    pub witness: Witness,
    pub warnings: Vec<String>,
}

impl Search<'_> {
    /// There is no result if the run is stopped before the search starts.
    pub fn run(
        &self,
        output: &mut Output,
        findings: &mut Findings<'_>,
    ) -> Result<Option<(Searched, Totals, Recorder)>, Failure> {
        let Self { plan, build, session, display, .. } = *self;
        let (program, workshop) = (&build.program, Workshop::new(build, session));
        let recorder = report::recorder(plan.args, &plan.subject, program, session);
        let now = Instant::now();
        let wrap_up = plan.deadline.map(|end| now + end.saturating_duration_since(now) * 9 / 10);
        let office = RunOffice {
            program,
            session,
            display,
            workshop: &workshop,
            witness: (
                session::binary(build, Variant::REPLAY)?,
                self.options(Role::Replay, Mode::Fork),
            ),
            books: Mutex::new((output, recorder)),
            wrap_up,
            deadline: plan.deadline,
        };
        let (searched, totals) = if plan.team.is_alone() {
            (
                self.lead(&plan.config, RunHost::new(&office, None, Core::pin()), findings, None)?,
                Totals::default(),
            )
        } else {
            let workload = super::team::workload(plan, build, findings, workshop.steps())?;
            let server = Server::new(workload, wrap_up, &office);
            let ((core, max_executions), workers) = plan.team.places(plan.config.max_executions);
            let config = Config { max_executions, ..plan.config.clone() };
            let command = super::team::worker_command(plan);
            let (searched, totals) = server
                .lead(&plan.team.workers(workers, &command), |team| {
                    self.lead(
                        &config,
                        RunHost::new(&office, Some(&server), Core::pin_to(core)),
                        findings,
                        Some(team),
                    )
                })
                .map_err(|error| Failure::fault("start the jobs", error))?;
            (searched?, totals)
        };
        Ok(searched.map(|searched| (searched, totals, office.into_recorder())))
    }

    /// This process's own search. Its targets start here, on the host's core.
    fn lead(
        &self,
        config: &Config,
        mut host: RunHost<'_, '_>,
        findings: &mut Findings<'_>,
        team: Option<&mut dyn Team>,
    ) -> Result<Option<Searched>, Failure> {
        let (plan, program, workshop) = (self.plan, &self.build.program, host.office.workshop);
        let options = self.options(Role::Events, plan.args.search.executor.into());
        let Some(mut fast) = self.start(Variant::Events, &options)? else { return Ok(None) };
        let options = self.options(Role::Replay, Mode::Fork);
        let Some(witness) = self.start(Variant::REPLAY, &options)? else { return Ok(None) };
        let mut witness = Witness::new(witness);
        let stop = self.session.stop_flag();
        let mut tracer =
            LazyTracer::new(program, options, workshop.steps(), || workshop.tracing(&stop));
        let meter = Meter::of_budget(config.max_executions);
        let mut solver = plan.solver.program().map(|it| Smt::new(it.clone(), meter, stop.clone()));

        host.record = plan.args.search.record.as_deref().map(Record::create).transpose()?;
        let began = Instant::now();
        self.display.begin_search(program.branches());
        let aids = Aids {
            inspector: Some(findings),
            tracer: Some(&mut tracer),
            solver: solver.as_mut().map(|solver| solver as _),
            team: team.map(|team| team as _),
        };
        let seeds = self.seeds.iter().map(|seed| seed.test().values);
        let report =
            slalom_engine::search(program, config, seeds, &mut fast, &mut witness, &mut host, aids)
                .map_err(|error| Failure::Fault(error.to_string()))?;
        let time = began.elapsed();
        host.record.map(Record::close).transpose()?;
        let solver_warning = plan.solver.warning().or(solver.and_then(|solver| solver.warning()));
        let mut warnings = super::notices::warnings([witness.notices(), fast.notices()].concat());
        warnings.extend(tracer.warning().into_iter().chain(solver_warning));
        Ok(Some(Searched { report, began, time, executor: fast.choice(), witness, warnings }))
    }

    fn options(&self, role: Role, mode: Mode) -> Options {
        Options {
            role,
            mode,
            sandbox: !self.plan.args.subject.no_sandbox,
            memory: self.plan.config.limits.memory,
            stop: self.session.stop_flag(),
            show_output: false,
        }
    }

    fn start(&self, variant: Variant, options: &Options) -> Result<Option<Target>, Failure> {
        match Target::start(session::binary(self.build, variant)?, &self.build.program, options) {
            Err(ExecError::Interrupted) => Ok(None),
            started => Ok(Some(started?)),
        }
    }
}
