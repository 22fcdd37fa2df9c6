//! The builds of a subject. Those with sanitizers and the formula build are made on first use.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use slalom_compile::{Build, FormulaBuild, Replay, Sanitizers, Variant};
use slalom_model::{Cost, ExecError, Limits, Program, StandIn};
use slalom_triage::{Reproducer, Settings};

use crate::subject::Subject;
use crate::{Error, Session};

/// What a build is told when the run has no time limit: enough for all optimisation to pay.
const LONG_RUN: Duration = Duration::from_secs(3600);
/// What the formula build costs: for any program, and for each of its instructions.
const FORMULA_COST: Cost = Cost(12_000_000);
const FORMULA_COST_PER_INSTRUCTION: Cost = Cost(3_500);

/// The binaries of one subject. All threads of a run share them.
pub struct Builds<'a> {
    subject: &'a Subject,
    session: &'a Session,
    first: Build,
    sanitized: OnceLock<Result<Vec<PathBuf>, Error>>,
    formula: Mutex<Option<Result<FormulaBuild, Error>>>,
}

impl<'a> Builds<'a> {
    /// Builds the `variants`. The `time` of the whole run decides whether optimisation pays.
    pub fn new(
        subject: &'a Subject,
        variants: &[Variant],
        time: Option<Duration>,
        session: &'a Session,
    ) -> Result<Self, Error> {
        let first = compile(subject, variants, time, session)?;
        Ok(Self { subject, session, first, sanitized: OnceLock::new(), formula: Mutex::new(None) })
    }

    pub fn subject(&self) -> &'a Subject {
        self.subject
    }

    /// The site table.
    pub fn program(&self) -> &Program {
        &self.first.program
    }

    pub fn warnings(&self) -> &[String] {
        &self.first.warnings
    }

    /// The functions and variables that the build had to define.
    pub fn stand_ins(&self) -> &[StandIn] {
        &self.first.stand_ins
    }

    /// The binary of one of the variants that [`Self::new`] was given.
    pub fn binary(&self, variant: Variant) -> Result<&Path, Error> {
        binary(&self.first, variant)
    }

    pub fn sanitizers(&self) -> Sanitizers {
        self.subject.sanitizers(&self.program().entry)
    }

    /// The binaries of the replay build that have sanitizers.
    pub fn sanitized(&self) -> Result<&[PathBuf], Error> {
        let build = |sanitizers| {
            let variant = Variant::Replay(Replay { sanitizers, ..Replay::default() });
            let build = compile(self.subject, &[variant], None, self.session)?;
            Ok(binary(&build, variant)?.to_owned())
        };
        let build_all = || self.sanitizers().builds().into_iter().map(build).collect();
        self.sanitized.get_or_init(build_all).as_deref().map_err(Error::clone)
    }

    /// Starts the replay build's binaries for triage.
    pub fn open_reproducer(&self, limits: Limits) -> Result<Reproducer, Error> {
        let settings = Settings {
            limits,
            sandbox: self.subject.options.sandbox,
            sources: self.subject.triage_sources(),
            stop: self.session.stop_flag(),
        };
        Ok(Reproducer::open(
            self.program(),
            self.binary(Variant::REPLAY)?,
            self.sanitized()?,
            settings,
        )?)
    }

    /// About what [`Self::formula`] costs.
    pub fn formula_cost(&self) -> Cost {
        FORMULA_COST + FORMULA_COST_PER_INSTRUCTION * self.first.formula.instructions() as u64
    }

    /// The formula build. A caller gives up when the session stops, or its own `stop` is raised.
    pub fn formula(&self, stop: &AtomicBool) -> Result<FormulaBuild, ExecError> {
        let mut built = self.formula.lock().unwrap_or_else(PoisonError::into_inner);
        let result = built.clone().unwrap_or_else(|| {
            let (recipe, dir) =
                (self.first.formula.clone(), self.session.temporary().join("tracer"));
            self.session.in_background(|| stop.load(Ordering::SeqCst), move || recipe.build(&dir))
        });
        *built = Some(result.clone()).filter(|result| !matches!(result, Err(Error::Interrupted)));
        Ok(result?)
    }
}

fn compile(
    subject: &Subject,
    variants: &[Variant],
    time: Option<Duration>,
    session: &Session,
) -> Result<Build, Error> {
    let options = slalom_compile::Options {
        sources: subject.sources.clone(),
        kind: subject.kind,
        streams: subject.streams.clone(),
        data_model: subject.data_model,
        clang_flags: subject.clang_flags.clone(),
        time: time.unwrap_or(LONG_RUN),
        stop: session.stop_flag(),
    };
    let dir = tempfile::Builder::new().prefix("build").tempdir_in(session.temporary());
    let dir = dir.map_err(|error| Error::fault("make a temporary folder", error))?.keep();
    let variants = variants.to_vec();
    session.in_background(|| false, move || slalom_compile::build(&options, &variants, &dir))
}

fn binary(build: &Build, variant: Variant) -> Result<&Path, Error> {
    build.binary(variant).ok_or_else(|| Error::Fault(format!("no {variant:?} binary was built")))
}
