//! The findings of a run: when their build is made, and how they get into the output folder.

mod args;
mod describe;
mod earlier;
mod examiner;
mod files;
mod sanitize;
mod setup;
mod sources;

use std::path::{Path, PathBuf};

use slalom_compile::{Build, Variant};
use slalom_engine::{Inspector, Screened, Urgency};
use slalom_model::{Batch, ExecError, Kind, Program, Termination};
use slalom_output::Extras;
pub use slalom_triage::Finding;
use slalom_triage::{Case, Ledger};

pub use self::args::FindingArgs;
pub use self::describe::describe;
use self::describe::{finding_of, replay_flags};
pub use self::earlier::Renamed;
use self::earlier::{Record, Verdict};
pub use self::examiner::Examiner;
use self::files::{Files, Stored};
pub use self::sanitize::SanitizeArgs;
pub use self::setup::Setup;
use crate::cli::RunArgs;
use crate::failure::Failure;
use crate::session::{self, Session};
use crate::subject::{Subject, replay_command};
use crate::text::counted;

/// About what it takes to read a program's line tables and sources, in steps: at least, and for
/// each site.
const START_STEPS: u64 = 10_000_000;
const SITE_STEPS: u64 = 10_000;

/// Gathers the findings of one search.
pub struct Findings<'a> {
    args: &'a RunArgs,
    program: &'a Program,
    /// The replay build without sanitizers.
    plain: &'a Path,
    session: &'a Session,
    setup: Setup<'a>,
    files: Files<'a>,
    state: State<'a>,
    /// The findings of earlier runs whose inputs have not shown them in this one.
    unseen: Vec<Record>,
    renamed: Vec<Renamed>,
    /// How many crashes the run ended too soon to confirm.
    unconfirmed: usize,
}

/// The findings of a search that has ended.
pub struct Found {
    /// Those that showed, and earlier ones that could not be checked. The known ones are last.
    pub findings: Vec<Finding>,
    /// Earlier ones that no longer show.
    pub not_reproduced: Vec<Finding>,
    pub renamed: Vec<Renamed>,
}

enum State<'a> {
    /// Nothing has needed a lab yet.
    Waiting,
    Ready(Box<Ledger<'a>>),
    /// The search goes on without findings, for this reason.
    Failed(String),
}

impl<'a> Findings<'a> {
    /// Called once the program is built, before the search is pinned to a core.
    pub fn new(
        args: &'a RunArgs,
        subject: &'a Subject,
        build: &'a Build,
        session: &'a Session,
        extras: Extras,
    ) -> Result<Self, Failure> {
        let (program, limits) = (&build.program, args.limits.get());
        let sanitizers = args.findings.sanitize.get(subject, &program.entry);
        let mut findings = Self {
            args,
            program,
            plain: session::binary(build, Variant::REPLAY)?,
            session,
            setup: Setup::new(&args.subject, subject, session, sanitizers, limits),
            files: Files::new(extras, &program.entry),
            state: State::Waiting,
            unseen: Vec::new(),
            renamed: Vec::new(),
            unconfirmed: 0,
        };
        if sanitizers.any() {
            findings.build()?;
        }
        if args.resume {
            findings.recall()?;
        }
        Ok(findings)
    }

    fn build(&mut self) -> Result<(), Failure> {
        let (files, args, program) = (self.files.clone(), self.args, self.program);
        let save = move |case: &Case| files.save(finding(args, program, case), &case.values);
        self.state = match self.setup.open(program, self.plain)? {
            Some(lab) => State::Ready(Box::new(Ledger::new(lab, save))),
            None => State::Failed(format!(
                "the run ended before their build was ready; {}",
                self.how_to_go_on()
            )),
        };
        Ok(())
    }

    /// What lets a run finish what this one could not.
    fn how_to_go_on(&self) -> &'static str {
        match (self.session.signal().is_none() && self.args.time().is_some(), self.args.resume) {
            (true, true) => "give a longer --time",
            (true, false) => "give a longer --time, or go on with --resume",
            (false, true) => "give the same command again to go on",
            (false, false) => "go on with --resume",
        }
    }

    /// The binaries of the replay build that have sanitizers.
    pub fn sanitized_builds(&self) -> &[PathBuf] {
        self.setup.sanitized()
    }

    /// Does some work with the ledger, and gives its result and its steps.
    fn with_ledger<T: Default>(
        &mut self,
        work: impl FnOnce(&mut Ledger<'a>) -> Result<T, ExecError>,
    ) -> Result<(T, u64), ExecError> {
        if self.session.is_stopped() {
            return Err(ExecError::Interrupted);
        }
        let setup = self.setup_steps();
        if let State::Waiting = self.state
            && let Err(failure) = self.build()
        {
            self.state = State::Failed(failure.message().unwrap_or_default());
        }
        let State::Ready(ledger) = &mut self.state else { return Ok((T::default(), setup)) };
        let before = ledger.spent();
        Ok((work(ledger)?, setup + (ledger.spent() - before)))
    }

    /// Runs the output folder's findings again.
    fn recall(&mut self) -> Result<(), Failure> {
        for Stored { mut record, literals } in self.files.load()? {
            let recall =
                |ledger: &mut Ledger<'_>| literals.map(|it| ledger.recall(&it)).transpose();
            let verdict = match self.with_ledger(recall) {
                Ok((Some(shown), _)) => record.judge(&shown, self.setup.sanitizers()),
                Ok((None, _)) | Err(ExecError::Interrupted) => Verdict::Unchecked,
                Err(error) => return Err(error.into()),
            };
            match verdict {
                Verdict::Shows(id) if id == record.finding.id => {}
                Verdict::Shows(new) => self.renamed.push(Renamed { old: record.finding.id, new }),
                Verdict::NotReproduced => {
                    record.shows = false;
                    self.files.mark_not_reproduced(&record.finding.id);
                    self.unseen.push(record);
                }
                Verdict::Unchecked => self.unseen.push(record),
            }
        }
        self.renamed.iter().for_each(|Renamed { old, new }| self.files.rename(old, new));
        Ok(())
    }

    /// The findings, once the search has ended.
    pub fn finish(mut self, warnings: &mut Vec<String>) -> Result<Found, Failure> {
        let mut doubt = (self.unconfirmed > 0).then(|| {
            format!(
                "the run ended with {} not yet confirmed, so findings may be missing: {}",
                counted(self.unconfirmed, "crashing input"),
                self.how_to_go_on()
            )
        });
        let cases = match std::mem::replace(&mut self.state, State::Waiting) {
            State::Ready(ledger) => ledger.into_cases(),
            State::Waiting => Vec::new(),
            State::Failed(cause) => {
                doubt = Some(format!("findings could not be looked for: {cause}"));
                Vec::new()
            }
        };
        match doubt {
            Some(doubt) => warnings.push(doubt),
            None => self.args.findings.set_complete(),
        }
        let args = self.args;
        let accepted = args.findings.review(&cases, warnings);
        let judged = |case: &Case| Finding {
            known: accepted.contains(&case.bug.id),
            ..finding(args, self.program, case)
        };
        let mut findings: Vec<_> = cases.iter().map(judged).collect();
        let (mut unchecked, mut not_reproduced) = (Vec::new(), Vec::new());
        for Record { mut finding, shows } in self.unseen {
            if findings.iter().any(|found| found.id == finding.id) {
                continue;
            }
            finding.known = args.findings.accepts(&finding.id);
            if finding.command.is_empty() {
                let test = args.out.join(&finding.test);
                finding.command = replay_command(&args.subject, &args.clang, &test, &[]);
            }
            if shows { &mut unchecked } else { &mut not_reproduced }.push(finding);
        }
        if !unchecked.is_empty() {
            let ids: Vec<_> = unchecked.iter().map(|finding| finding.id.as_str()).collect();
            warnings.push(format!(
                "these earlier findings are kept unchecked, since checking them needs the \
                 sanitizer that found them, and time to run: {}",
                ids.join(", ")
            ));
        }
        findings.append(&mut unchecked);
        findings.sort_by_key(|finding| finding.known);
        self.files.close(warnings)?;
        Ok(Found { findings, not_reproduced, renamed: self.renamed })
    }
}

fn finding(args: &RunArgs, program: &Program, case: &Case) -> Finding {
    let flags = replay_flags(&case.bug, &args.findings.sanitize, args.limits.get());
    let test = files::test_name(&case.bug.id);
    let command = replay_command(&args.subject, &args.clang, &args.out.join(&test), &flags);
    let known = args.findings.accepts(&case.bug.id) || args.findings.accepts(&case.bug.twin_id);
    Finding { known, ..finding_of(&case.bug, &program.entry, &case.values, test, command) }
}

impl Inspector for Findings<'_> {
    fn sanitizes(&self) -> bool {
        self.setup.sanitizers().any()
    }

    fn setup_steps(&self) -> u64 {
        match self.state {
            State::Waiting => START_STEPS + SITE_STEPS * self.program.sites.len() as u64,
            _ => 0,
        }
    }

    fn urgency(&self, termination: Termination) -> Urgency {
        // A competition's task is searched for its coverage, unless a flag asks for findings.
        let is_task = self.program.kind == Kind::Task && !self.args.findings.are_sought();
        match termination {
            Termination::Signal(_) if is_task => Urgency::Soon,
            _ if is_task => Urgency::Idle,
            Termination::Limit(_) => Urgency::Soon,
            _ => Urgency::Now,
        }
    }

    fn inspect(&mut self, input: &[u8]) -> Result<u64, ExecError> {
        Ok(self.with_ledger(|ledger| ledger.inspect(input))?.1)
    }

    fn screen(&mut self, batch: &Batch, allowance: u64) -> Result<Screened, ExecError> {
        let work = |ledger: &mut Ledger<'_>| {
            let before = ledger.count();
            let (runs, steps) = ledger.screen(batch, allowance)?;
            Ok(Screened { runs, steps, findings: ledger.count() - before })
        };
        Ok(self.with_ledger(work)?.0)
    }

    fn leave_unconfirmed(&mut self, crashes: usize) {
        self.unconfirmed = crashes;
    }
}
