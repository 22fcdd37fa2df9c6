//! Programs of several files, and projects that `slalom-cc` builds.
#![allow(clippy::unwrap_used)]

mod builds;
mod changes;
mod compiler;
mod database;
mod fuzzers;
mod linking;
mod refusals;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;
mod surroundings;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Desk, Printed};

/// Has two branches, and more if `f` does.
const CALLER: &str = "int __VERIFIER_nondet_int(void), f(int);
int main(void) {
  if (f(__VERIFIER_nondet_int()) == 7) return 1;
  return 0;
}
";
/// Has two branches, one of which gives what [`CALLER`] looks for.
const CALLEE: &str = "int f(int x) {\n  if (x == 99) return 7;\n  return 0;\n}\n";

impl Desk {
    /// Runs a script that finds `slalom` and `slalom-cc`, and that stops at the first failure.
    #[track_caller]
    fn shell(&self, code: i32, script: &str) -> Printed {
        let folder = Path::new(env!("CARGO_BIN_EXE_slalom-cc")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.path(""));
        self.expect(code, command.env("PATH", path).env("TMPDIR", self.path("tmp")))
    }

    /// Exports the tests, and builds and runs them by the printed commands. They must pass.
    #[track_caller]
    fn passes_exported(&self) {
        let printed = self.slalom(0, "export slalom-out").stdout;
        let commands: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("  ")).collect();
        let [build, run] = commands[..] else { panic!("{printed}") };
        let jail =
            r#"bwrap --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD" --unshare-all"#;
        self.shell(0, &format!("{build}\n{jail} {run}"));
    }

    /// Checks that a search of `program` covers all its branches, and how many those are.
    #[track_caller]
    fn covers(&self, program: &str, branches: u64) -> Printed {
        let printed = self.slalom(0, &format!("run --force --max-executions 3000 {program}"));
        printed.has(&format!(" {branches} of {branches} branches"));
        assert!(!printed.stderr.contains("never defined"), "{}", printed.stderr);
        printed
    }

    #[track_caller]
    fn replayed(&self, program: &str) -> Value {
        serde_json::from_str(&self.slalom(0, &format!("replay --json {program} slalom-out")).stdout)
            .unwrap()
    }
}
