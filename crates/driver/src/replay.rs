//! Runs existing tests in fresh processes: how each ends, and what they cover together.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde::Serialize;
use slalom_compile::Variant;
use slalom_exec::Target;
use slalom_harness::Transcript;
use slalom_model::{
    Batch, Encoding, Executor, Limits, Outcome, Program, Run, SiteKind, Tail, Termination,
};
use slalom_output::text::counted;
use slalom_output::{FORMAT_VERSION, Purpose, SUITE, Seed};
use slalom_triage::{Case, Finding};

use crate::builds::{Builds, Timing};
use crate::findings::Describer;
pub use crate::findings::{MAX_INPUT_BYTES, replay_limits};
use crate::paths::replace;
use crate::search::replay_options;
use crate::subject::{ProgramOptions, Subject};
use crate::summary::{Coverage, Share, ending_name};
use crate::{Error, Session, seeds};

/// What to replay.
pub struct Options {
    /// The program.
    pub program: ProgramOptions,
    /// One test, a folder or zip of tests, or an output folder.
    pub tests: PathBuf,
    /// The limits on each test.
    pub limits: Limits,
    /// Whether the program's standard output and error are let through.
    pub show_output: bool,
    /// Where to leave a binary for a debugger.
    pub keep_binary: Option<PathBuf>,
}

/// The result of `slalom replay --json`.
#[derive(Serialize)]
pub struct Replay {
    format_version: u32,
    /// What the tests cover together.
    pub coverage: Coverage,
    /// What each test did.
    pub tests: Vec<TestResult>,
    branches: Vec<Branch>,
    /// Each with the first test that showed it.
    findings: Vec<Finding>,
    /// Whether the program has any code that reads input.
    #[serde(skip)]
    pub reads_input: bool,
    /// The test for the binary that was kept: the first that crashes, or else the first.
    #[serde(skip)]
    pub debug_test: Option<PathBuf>,
}

/// What one test did.
#[derive(Serialize)]
pub struct TestResult {
    /// The test's name in its folder or zip.
    pub name: String,
    /// Its file, unless it is in a zip.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// How it ended.
    #[serde(skip)]
    pub termination: Termination,
    ending: String,
    /// The last site that it passed.
    pub position: Option<String>,
    /// Whether it called `reach_error`.
    pub error_reached: bool,
    values_read: usize,
    /// The ids of the findings that it shows.
    pub findings: Vec<String>,
}

#[derive(Serialize)]
struct Branch {
    file: String,
    line: u32,
    column: u32,
    direction: bool,
    covered: bool,
}

/// Replays the tests. `each` gets every test's result at once, with the findings that are new.
pub fn replay<E: From<Error>>(
    options: &Options,
    session: &Session,
    mut each: impl FnMut(&TestResult, &[Finding]) -> Result<(), E>,
) -> Result<Replay, E> {
    let subject = subject(options, session)?;
    subject.check_sanitizers()?;
    if let Some(binary) = &options.keep_binary {
        keep_binary(binary, &subject, session)?;
    }
    let builds = Builds::new(&subject, &[Variant::REPLAY], Timing::default(), session)?;
    let (mut runner, inputs) = TestRunner::new(&builds, Variant::REPLAY, options, session)?;
    let (program, limits) = (builds.program(), options.limits);
    let describer = Describer::new(&builds, limits);
    let mut reached = vec![false; program.outcomes()];
    let (mut reproducer, mut tests, mut findings) = (None, Vec::new(), Vec::<Finding>::new());
    for input in &inputs {
        let literals = seeds::encode(&input.test().values);
        let (mut result, is_faulty) = runner.run(&literals, |run| {
            let covered = run.outcomes().flat_map(|outcome| program.covered_by(outcome));
            covered.for_each(|outcome| reached[outcome.index()] = true);
            (TestResult::new(&options.tests, &input.name, program, run), run.ending.is_faulty)
        })?;
        let may_show_bug = match result.termination {
            Termination::Aborted => !result.error_reached,
            Termination::Signal(_) | Termination::Limit(_) => true,
            _ => is_faulty,
        };
        let earlier = findings.len();
        if may_show_bug || builds.sanitizers().any() {
            let reproducer = match &mut reproducer {
                Some(reproducer) => reproducer,
                none => none.insert(builds.open_reproducer(limits)?),
            };
            let trial = reproducer.confirm(&literals, Encoding::Literals).map_err(Error::from)?;
            let file = result.file.as_ref().unwrap_or(&options.tests);
            for bug in &trial.bugs {
                if findings.iter().all(|finding| finding.id != bug.id) {
                    let case = Case {
                        bug: bug.clone(),
                        values: trial.values.clone(),
                        notes: trial.notes.clone(),
                    };
                    findings.push(describer.finding(&case, input.name.clone(), file));
                }
                result.findings.push(bug.id.clone());
            }
        }
        each(&result, &findings[earlier..])?;
        tests.push(result);
    }
    let crashes = |test: &TestResult| test.termination.is_crash() || !test.findings.is_empty();
    let first = tests.iter().position(crashes).unwrap_or(0);
    let debugged = options.keep_binary.as_ref().zip(tests.get(first));
    let debug_test = |(binary, test)| debug_test(binary, test, &inputs[first], &mut runner);
    let debug_test =
        debugged.map(|(binary, test)| (binary.as_path(), test)).map(debug_test).transpose()?;
    Ok(Replay { debug_test, ..Replay::new(program, &reached, tests, findings) })
}

/// A test as an XML file, which is all that a kept `binary` reads. A raw file, or a test in a zip,
/// is written beside that.
fn debug_test(
    binary: &Path,
    test: &TestResult,
    input: &Seed,
    runner: &mut TestRunner<'_>,
) -> Result<PathBuf, Error> {
    if let Some(file) =
        test.file.clone().filter(|file| file.extension().is_some_and(|it| it == "xml"))
    {
        return Ok(file);
    }
    let path = binary.with_added_extension("test.xml");
    let program = runner.program;
    let values: Vec<_> =
        runner.run(&seeds::encode(&input.test().values), |run| run.values(program).collect())?;
    let text = slalom_output::test_xml("debug.xml", &values);
    replace("--keep-binary", &path, b"<?xml ", &text, 0o666).map(|()| path)
}

/// Runs one test with the operands of every comparison. `show` gets the run, the number of values
/// that the test has, and the statements of a sequence of calls.
pub fn trace<T>(
    options: &Options,
    session: &Session,
    mut show: impl FnMut(&Program, &Run<'_>, usize, &[String]) -> T,
) -> Result<T, Error> {
    let subject = subject(options, session)?;
    let variant = Variant::Replay(slalom_compile::Replay { operands: true, ..Default::default() });
    let builds = Builds::new(&subject, &[variant], Timing::default(), session)?;
    let (mut runner, inputs) = TestRunner::new(&builds, variant, options, session)?;
    let [input] = &inputs[..] else {
        let (name, tests) = (options.tests.display(), counted(inputs.len(), "test"));
        return Err(Error::Usage(format!("{name} holds {tests}: give one test file")));
    };
    let values = input.test().values;
    runner.run(&seeds::encode(&values), |run| {
        let calls = subject.library().map(|it| it.record(&Transcript::read(run.notes)).listing());
        show(builds.program(), run, values.len(), &calls.unwrap_or_default())
    })
}

fn subject(options: &Options, session: &Session) -> Result<Subject, Error> {
    let subject = Subject::new(&options.program, &[(&options.tests, Purpose::Replay)], session)?;
    slalom_output::check_seeds(&options.tests)?;
    Ok(subject)
}

/// Runs one test at a time on one binary.
pub(crate) struct TestRunner<'a> {
    program: &'a Program,
    binary: &'a Path,
    options: slalom_exec::Options,
    /// Started when a test needs it.
    target: Option<Target>,
    batch: Batch,
}

impl<'a> TestRunner<'a> {
    /// A runner, and the tests that it is to run: raw files too, if the program has a stream.
    fn new(
        builds: &'a Builds<'_>,
        variant: Variant,
        options: &Options,
        session: &Session,
    ) -> Result<(Self, Vec<Seed>), Error> {
        let (program, max_length) = (builds.program(), builds.subject().streams.max_length);
        let tests =
            slalom_output::read_seeds(&options.tests, &program.entry, max_length, Purpose::Replay)?;
        session.warn(seeds::cut_warning(&tests, max_length));
        Ok((Self::start(builds, variant, (options.limits, options.show_output), session)?, tests))
    }

    /// A runner with these limits, which may let the program's output through.
    pub fn start(
        builds: &'a Builds<'_>,
        variant: Variant,
        (limits, show_output): (Limits, bool),
        session: &Session,
    ) -> Result<Self, Error> {
        session.warn(builds.warnings());
        let mut batch = Batch::new(limits);
        batch.encoding = Encoding::Literals;
        batch.past_trace = true;
        let options = slalom_exec::Options {
            show_output,
            ..replay_options(builds.subject().options.sandbox, limits.memory, session.stop_flag())
        };
        Ok(Self {
            program: builds.program(),
            binary: builds.binary(variant)?,
            options,
            target: None,
            batch,
        })
    }

    /// Runs encoded values, and gives what `inspect` makes of the run.
    pub fn run<T>(
        &mut self,
        literals: &[u8],
        mut inspect: impl FnMut(&Run<'_>) -> T,
    ) -> Result<T, Error> {
        let start = || Target::start(self.binary, self.program, &self.options);
        let mut target = self.target.take().map_or_else(start, Ok)?;
        self.batch.clear();
        self.batch.push(literals, Tail::Stop);
        let mut result = None;
        target.run(&self.batch, &mut |_, run| {
            result = Some(inspect(run));
            ControlFlow::Continue(())
        })?;
        // Only a target that has ended is sure to have passed on all of its output.
        self.target = Some(target).filter(|_| !self.options.show_output);
        result.ok_or_else(|| Error::Fault("a test was not run".into()))
    }
}

impl TestResult {
    /// The result of the test called `name`, which was read from `tests`.
    fn new(tests: &Path, name: &str, program: &Program, run: &Run<'_>) -> Self {
        let is_the_test = tests.file_name() == Path::new(name).file_name();
        let places = [tests.join(name), tests.join(SUITE).join(name)];
        let mut places = places.into_iter().chain(is_the_test.then(|| tests.to_owned()));
        Self {
            name: name.to_owned(),
            file: places.find(|path| path.is_file()),
            termination: run.ending.termination,
            ending: ending_name(run.ending.termination),
            position: run.last.map(|outcome| program.position(outcome.site())),
            error_reached: run.outcomes().any(|it| program.site(it).kind == SiteKind::Error),
            values_read: run.values(program).count(),
            findings: Vec::new(),
        }
    }
}

impl Replay {
    fn new(
        program: &Program,
        reached: &[bool],
        tests: Vec<TestResult>,
        findings: Vec<Finding>,
    ) -> Self {
        let outcomes = || (0..program.outcomes() as u32).map(Outcome);
        let share = |counts: &dyn Fn(Outcome) -> bool| Share {
            covered: outcomes().filter(|&o| counts(o) && reached[o.index()]).count(),
            total: outcomes().filter(|&o| counts(o)).count(),
        };
        let coverage = Coverage {
            branches: share(&|outcome| program.is_branch(outcome)),
            conditions: share(&|outcome| program.is_condition(program.site(outcome))),
            mcdc: None,
        };
        let branch = |outcome| {
            let location = program.site(outcome).location;
            Branch {
                file: program.files.get(location.file as usize).map_or("?", String::as_str).into(),
                line: location.line,
                column: location.column,
                direction: outcome.direction(),
                covered: reached[outcome.index()],
            }
        };
        let branches = outcomes().filter(|&o| program.is_branch(o)).map(branch).collect();
        let reads_input = program.readers() > 0;
        Self {
            format_version: FORMAT_VERSION,
            coverage,
            tests,
            branches,
            findings,
            reads_input,
            debug_test: None,
        }
    }
}

/// Builds the binary for a debugger. An earlier one is replaced only by a finished one.
fn keep_binary(path: &Path, subject: &Subject, session: &Session) -> Result<(), Error> {
    let variant =
        Variant::Replay(slalom_compile::Replay { standalone: true, ..Default::default() });
    let binary =
        fs::read(Builds::new(subject, &[variant], Timing::default(), session)?.binary(variant)?);
    let binary = binary.map_err(|error| Error::fault("read the binary", error))?;
    replace("--keep-binary", path, b"\x7fELF", &binary, 0o777)
}
