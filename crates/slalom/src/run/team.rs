//! `--jobs` and `--listen`: who joins a run, and what they are given.

use std::fs;
use std::path::Path;
use std::process::Command;

use clap::Args;
use slalom_cluster::Workers;
use slalom_cluster::net::{Address, Listener};
use slalom_cluster::protocol::{self, Workload};
use slalom_compile::{Build, Variant};
use slalom_exec::Core;

use super::{Plan, solver};
use crate::failure::Failure;
use crate::findings::Findings;
use crate::jobs::{self, Jobs};
use crate::secret::SecretArgs;
use crate::session::{self, Session};
use crate::{client, console};

#[derive(Debug, Args)]
#[command(next_help_heading = "Cores and machines")]
pub struct TeamArgs {
    /// How many searches to run on this machine, each on a core; auto takes every core
    #[arg(long, value_name = "N|auto", default_value = "1")]
    pub jobs: Jobs,
    /// Let `slalom client` join, at PORT on loopback or at HOST:PORT
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<Address>,
    #[command(flatten)]
    secret: SecretArgs,
}

/// A job's core and its budget of executions.
type Place = (usize, Option<u64>);

/// The jobs of a run, and its open port.
pub struct Setup<'a> {
    session: &'a Session,
    jobs: usize,
    listener: Option<Listener>,
}

impl Drop for Setup<'_> {
    fn drop(&mut self) {
        if let Some(listener) = &self.listener {
            slalom_cluster::refuse_waiting_clients(listener, self.session.signal().is_some());
        }
    }
}

impl<'s> Setup<'s> {
    /// Opens the port before the build, so that a mistake costs no time.
    pub fn new(args: &TeamArgs, session: &'s Session) -> Result<Self, Failure> {
        let listen = |address: &Address| {
            let secret = args.secret.read(session)?.1;
            let listener = Listener::bind(address, &secret, &protocol::current())
                .map_err(|error| Failure::Usage(format!("--listen {address}: {error}")))?;
            console::note(&format!("Listening on {}", listener.address()));
            Ok::<_, Failure>(listener)
        };
        if args.listen.is_none() && args.secret.is_named() {
            return Err(Failure::Usage("--secret-file is for clients: give --listen too".into()));
        }
        Ok(Self {
            session,
            jobs: args.jobs.count(),
            listener: args.listen.as_ref().map(listen).transpose()?,
        })
    }

    pub fn is_alone(&self) -> bool {
        self.jobs == 1 && self.listener.is_none()
    }

    /// The place of the lead, and that of each worker. They divide the budget.
    pub fn places(&self, budget: Option<u64>) -> (Place, Vec<Place>) {
        let (cores, jobs) = (Core::all(), self.jobs as u64);
        let place = |job: usize| {
            let share = |budget| budget / jobs + u64::from((job as u64) < budget % jobs);
            (cores[job % cores.len()], budget.map(share))
        };
        (place(0), (1..self.jobs).map(place).collect())
    }

    pub fn workers<'a>(
        &'a self,
        local: Vec<Place>,
        command: &'a (dyn Fn(usize) -> Command + Sync),
    ) -> Workers<'a> {
        Workers { local, command, listener: self.listener.as_ref() }
    }
}

/// What each worker and client is sent.
pub fn workload(
    plan: &Plan<'_>,
    build: &Build,
    findings: &Findings<'_>,
    tracer_steps: u64,
) -> Result<Workload, Failure> {
    let read = |path: &Path| {
        fs::read(path).map_err(|error| Failure::fault(format!("read {}", path.display()), error))
    };
    let sanitized = findings.sanitized_builds().iter().map(|binary| read(binary).map(Into::into));
    Ok(Workload {
        program: build.program.clone(),
        config: plan.config.clone(),
        mode: plan.args.search.executor.into(),
        fast: read(session::binary(build, Variant::Events)?)?,
        replay: read(session::binary(build, Variant::REPLAY)?)?,
        sanitized: sanitized.collect::<Result<_, _>>()?,
        tracer_steps: (!matches!(plan.solver, solver::Choice::Unwanted)).then_some(tracer_steps),
    })
}

/// Makes the commands that start workers.
pub fn worker_command(plan: &Plan<'_>) -> impl Fn(usize) -> Command + Sync + use<> {
    let solver = plan.solver.program().map(|solver| solver.path().to_owned());
    let no_sandbox = plan.args.subject.no_sandbox;
    move |core| {
        let mut command = jobs::own_command("worker");
        command.args(client::machine_flags(core, solver.as_deref(), no_sandbox));
        command
    }
}
