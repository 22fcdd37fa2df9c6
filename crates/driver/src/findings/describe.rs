//! Turns a bug that triage has confirmed into a finding, with the command that reproduces it.

use std::path::Path;

use slalom_harness::Library;
use slalom_model::{Entry, Limits};
use slalom_triage::{Bug, Case, Finding};

use crate::builds::Builds;
use crate::subject::ProgramOptions;

/// The largest input of any command.
pub const MAX_INPUT_BYTES: u32 = 32 << 20;

/// The default limits of `replay` and `trace`. Tests get more room than a search gave them, yet
/// an endless loop still ends soon.
pub fn replay_limits() -> Limits {
    let search = Limits::default();
    Limits {
        trace: 10 * search.trace,
        steps: search.steps * 4,
        stack_depth: 100 * search.stack_depth,
        input_bytes: MAX_INPUT_BYTES,
        memory: search.memory,
        time: 5 * search.time,
    }
}

/// The circumstances under which bugs are seen.
pub struct Describer<'a> {
    pub options: &'a ProgramOptions,
    pub entry: &'a Entry,
    limits: Limits,
    library: Option<&'a Library>,
}

/// One entry of the summary's `preconditions`: a failure that was the caller's fault.
#[derive(serde::Serialize)]
pub struct Precondition {
    /// The function whose contract was broken.
    pub function: String,
    /// That contract, as a line of their file.
    pub contract: String,
    /// The kind of the failure, and where it was.
    pub kind: String,
    /// See `kind`.
    pub position: String,
    /// The calls, as C.
    pub calls: String,
}

impl<'a> Describer<'a> {
    pub fn new(builds: &'a Builds<'_>, limits: Limits) -> Self {
        let (subject, entry) = (builds.subject(), &builds.program().entry);
        Self {
            options: &subject.options,
            entry,
            limits,
            library: subject.library().map(|it| &**it),
        }
    }

    fn calls(&self, case: &Case) -> Option<String> {
        Some(self.library?.listing(&case.notes))
    }

    pub fn precondition(&self, broken: &slalom_triage::Precondition) -> Precondition {
        let slalom_triage::Precondition { contract, case } = broken;
        Precondition {
            function: contract.function.clone(),
            contract: contract.to_string(),
            kind: case.bug.kind.clone(),
            position: case.bug.place.to_string(),
            calls: self.calls(case).unwrap_or_default(),
        }
    }

    /// The finding for a case, whose values are the test of this name in this `file`.
    pub fn finding(&self, case: &Case, test: String, file: &Path) -> Finding {
        let Case { bug, values, .. } = case;
        Finding {
            id: bug.id.clone(),
            kind: bug.kind.clone(),
            message: bug.message.clone(),
            place: bug.place.clone(),
            source: bug.source.clone(),
            stack: bug.stack.clone(),
            input: slalom_triage::decode(self.entry, values),
            calls: self.calls(case),
            test,
            command: self.command(bug, file),
            known: false,
            sanitizer: bug.sanitizer(),
            exit_status: bug.exit_status,
        }
    }

    fn command(&self, bug: &Bug, file: &Path) -> String {
        let (limits, default, mut flags) =
            (self.limits, replay_limits(), self.options.sanitize_flag());
        let mut add = |flag: &str, value: String| flags.extend([flag.into(), value.into()]);
        if limits.steps > default.steps {
            add("--max-steps", limits.steps.0.to_string());
        }
        if bug.is_hang() || limits.time > default.time {
            add(
                "--run-timeout",
                humantime::format_duration(limits.time).to_string().replace(' ', ""),
            );
        }
        if limits.memory != default.memory {
            add("--max-memory", limits.memory.to_string());
        }
        self.options.replay_command(file, &flags)
    }
}
