//! Turns a bug that triage has confirmed into a finding, with the command that reproduces it.

use std::path::Path;

use slalom_model::{Entry, Limits, Value};
use slalom_triage::{Bug, Finding};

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
    pub limits: Limits,
}

impl Describer<'_> {
    /// The finding for a bug that `values` show. They are the test of this name in this `file`.
    pub fn finding(&self, bug: &Bug, values: &[Value], test: String, file: &Path) -> Finding {
        Finding {
            id: bug.id.clone(),
            kind: bug.kind.clone(),
            message: bug.message.clone(),
            place: bug.place.clone(),
            source: bug.source.clone(),
            stack: bug.stack.clone(),
            input: slalom_triage::decode(self.entry, values),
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
