//! `slalom replay`: how each test ends, and what the tests cover together.

use std::fs;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use clap::Args;
use serde::Serialize;
use slalom_compile::Variant;
use slalom_model::{Outcome, Program, Run, SiteKind, Termination};
use slalom_output::{FORMAT_VERSION, TestFile};

use crate::cli::{ClangArgs, LimitArgs, ProgramArgs, with_generous_limit};
use crate::console;
use crate::failure::Failure;
use crate::findings::{self, Examiner, Finding, SanitizeArgs, Setup};
use crate::playback::{Coverage, Player, Share, ending_name, interrupted};
use crate::seeds;
use crate::session::{self, Session};
use crate::subject::{Subject, check_replaceable, folder_of};
use crate::text::{branch_share, counted, printable, quoted};

#[derive(Debug, Args)]
#[command(mut_args(with_generous_limit))]
pub struct ReplayArgs {
    #[command(flatten)]
    pub subject: ProgramArgs,
    #[command(flatten)]
    pub tests: crate::subject::Tests,
    /// Let the program's standard output and error through
    #[arg(long, conflicts_with = "json")]
    pub show_output: bool,
    /// Print the result as JSON, with the position of every branch
    #[arg(long)]
    pub json: bool,
    /// Leave a plain -O0 -g binary here, and print the command that debugs it
    #[arg(long, value_name = "PATH")]
    pub keep_binary: Option<PathBuf>,
    #[command(flatten)]
    pub sanitize: SanitizeArgs,
    #[command(flatten)]
    pub clang: ClangArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

#[derive(Serialize)]
struct Replay<'a> {
    format_version: u32,
    coverage: Coverage,
    tests: Vec<Played>,
    branches: Vec<Branch<'a>>,
    findings: Vec<Finding>,
}

/// What one test did.
#[derive(Serialize)]
struct Played {
    name: String,
    #[serde(skip)]
    termination: Termination,
    #[serde(skip)]
    is_faulty: bool,
    ending: String,
    /// The last site that it passed.
    position: Option<String>,
    error_reached: bool,
    values_read: usize,
    /// The ids of the findings that it shows.
    findings: Vec<String>,
}

#[derive(Serialize)]
struct Branch<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    direction: bool,
    covered: bool,
}

/// Runs the command.
pub fn replay(args: &ReplayArgs, session: &Session) -> Result<(), Failure> {
    let given = [(args.tests.as_path(), slalom_output::Purpose::Replay)];
    let subject = Subject::resolve(&args.subject, &args.clang, &given, session)?;
    slalom_output::check_seeds(&args.tests)?;
    args.sanitize.check(&subject)?;
    if let Some(binary) = &args.keep_binary {
        keep_binary(binary, &subject, session)?;
    }
    let (variant, limits) = (Variant::REPLAY, args.limits.get());
    let mut player =
        Player::build(session, &subject, &args.subject, variant, limits, args.show_output)?;
    let mut reached = vec![false; player.program().outcomes()];
    let program = player.program();
    let inputs = seeds::read_inputs(&args.tests, &program.entry, subject.streams.max_length)?;
    let sanitizers = args.sanitize.get(&subject, &program.entry);
    let setup = Setup::new(&args.subject, &subject, session, sanitizers, limits);
    let mut examiner = Examiner::new(args, session, setup);
    let mut played = Vec::new();
    for input in &inputs {
        let test = &input.test();
        let mut result = player.play(test, |program, run| {
            run.outcomes().for_each(|outcome| reached[outcome.index()] = true);
            Played::new(test, program, run)
        })?;
        let earlier = examiner.findings.len();
        result.findings = match sanitizers.any() || result.is_suspect() {
            true => examiner.examine(test, locate(&args.tests, &test.name), player.built())?,
            false => Vec::new(),
        };
        if !args.json {
            console::say(&result.describe())?;
            for finding in &examiner.findings[earlier..] {
                console::say(&format!("\n{}\n", findings::describe(finding)))?;
            }
        }
        played.push(result);
    }

    let debug = args.keep_binary.as_deref().map(|binary| debug_hint(binary, &args.tests, &played));
    let replay = Replay::new(player.program(), &reached, played, examiner.findings);
    if args.json {
        debug.inspect(|hint| console::note(hint));
        let json = serde_json::to_string(&replay).map_err(|e| Failure::fault("write JSON", e))?;
        return writeln!(io::stdout(), "{json}").map_err(Failure::of_stdout);
    }
    console::say(&replay.describe(player.program()))?;
    debug.map_or(Ok(()), |hint| console::say(&hint))
}

impl Played {
    fn new(test: &TestFile, program: &Program, run: &Run<'_>) -> Self {
        let is_error = |outcome| program.site(outcome).kind == SiteKind::Error;
        Self {
            name: test.name.clone(),
            termination: run.ending.termination,
            is_faulty: run.ending.is_faulty,
            ending: ending_name(run.ending.termination),
            position: run.last.map(|outcome| program.position(outcome.site())),
            error_reached: run.outcomes().any(is_error),
            values_read: run.values(program).count(),
            findings: Vec::new(),
        }
    }

    /// Whether its ending may be a bug's doing.
    fn is_suspect(&self) -> bool {
        match self.termination {
            Termination::Aborted => !self.error_reached,
            Termination::Signal(_) | Termination::Limit(_) => true,
            _ => self.is_faulty,
        }
    }

    fn describe(&self) -> String {
        let error = if self.error_reached { "called reach_error and " } else { "" };
        let place = match &self.position {
            Some(position) if self.termination.is_crash() => format!(" after {position}"),
            _ => String::new(),
        };
        let findings = match self.findings.is_empty() {
            true => String::new(),
            false => format!("; shows {}", self.findings.join(", ")),
        };
        printable(&format!("{}: {error}{}{place}{findings}", self.name, self.termination))
    }
}

impl<'a> Replay<'a> {
    fn new(
        program: &'a Program,
        reached: &[bool],
        tests: Vec<Played>,
        findings: Vec<Finding>,
    ) -> Self {
        let outcomes = || (0..program.outcomes() as u32).map(Outcome);
        let share = |counts: &dyn Fn(Outcome) -> bool| Share {
            covered: outcomes().filter(|&o| counts(o) && reached[o.index()]).count(),
            total: outcomes().filter(|&o| counts(o)).count(),
        };
        let coverage = Coverage {
            branches: share(&|outcome| program.is_branch(outcome)),
            conditions: share(&|outcome| program.site(outcome).is_boolean()),
        };
        let branch = |outcome| {
            let location = program.site(outcome).location;
            Branch {
                file: program.files.get(location.file as usize).map_or("?", String::as_str),
                line: location.line,
                column: location.column,
                direction: outcome.direction(),
                covered: reached[outcome.index()],
            }
        };
        let branches = outcomes().filter(|&o| program.is_branch(o)).map(branch).collect();
        Self { format_version: FORMAT_VERSION, coverage, tests, branches, findings }
    }

    fn describe(&self, program: &Program) -> String {
        let tests = counted(self.tests.len(), "test");
        let Share { covered, total } = self.coverage.branches;
        if program.readers() == 0 {
            let branches = counted(covered, "branch");
            return format!("{tests}: the program read no input, and ran {branches}");
        }
        format!("{tests}: {}", branch_share(covered, total))
    }
}

/// Builds the binary for a debugger. An earlier one is replaced only by a finished one.
fn keep_binary(path: &Path, subject: &Subject, session: &Session) -> Result<(), Failure> {
    check_replaceable("--keep-binary", path, b"\x7fELF")?;
    let refuse = |error| Failure::Usage(format!("cannot write {}: {error}", path.display()));
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(refuse(io::Error::other("it is not an ordinary file")));
    }
    let staging = tempfile::tempdir_in(folder_of(path)).map_err(refuse)?;
    let variant =
        Variant::Replay(slalom_compile::Replay { standalone: true, ..Default::default() });
    let (options, folder) = (subject.build_options(None, session), staging.path().to_owned());
    let build = session
        .until_stopped(move || slalom_compile::build(&options, &[variant], &folder))?
        .ok_or_else(|| interrupted(session))?;
    fs::rename(session::binary(&build, variant)?, path).map_err(refuse)
}

/// The command that debugs the first test that crashes, or else the first test.
fn debug_hint(binary: &Path, tests: &Path, played: &[Played]) -> String {
    let crashed =
        played.iter().find(|test| test.termination.is_crash() || !test.findings.is_empty());
    let file = crashed.or(played.first()).and_then(|test| locate(tests, &test.name));
    let (note, file) = match file {
        Some(file) => ("", file),
        None => (", with a test file that is not in a zip", PathBuf::from("TEST.xml")),
    };
    let binary = path::absolute(binary).unwrap_or_else(|_| binary.to_owned());
    let (file, binary) = (quoted(file), quoted(binary));
    format!("To debug, outside the sandbox{note}:\n  SLALOM_TEST={file} gdb -ex run {binary}")
}

/// The file of the test called `name`, which was read from `tests`.
fn locate(tests: &Path, name: &str) -> Option<PathBuf> {
    let is_the_test = tests.file_name() == Path::new(name).file_name();
    let places = [tests.join(name), tests.join("test-suite").join(name)];
    places.into_iter().chain(is_the_test.then(|| tests.to_owned())).find(|path| path.is_file())
}
