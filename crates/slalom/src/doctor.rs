//! `slalom doctor`: tries each thing that Slalom needs, and says how to fix those that fail.

mod sandbox;
mod solver;
mod toolchain;

use clap::Args;
use slalom_model::DataModel;

use crate::console;
use crate::failure::Failure;
use crate::playback::interrupted;
use crate::session::Session;

/// How many lines of a tool's message are shown.
const MESSAGE_LINES: usize = 6;

#[derive(Debug, Args)]
pub struct DoctorArgs {}

/// What works, or what went wrong.
type Verdict = Result<String, String>;

struct Check {
    name: &'static str,
    run: fn(&Session) -> Verdict,
    /// Whether it can say nothing unless the first check has passed.
    needs_clang: bool,
    needed_for: &'static str,
    fix: &'static str,
}

const CHECKS: &[Check] = &[
    Check {
        name: "clang",
        run: |session| toolchain::build_and_run(session, DataModel::Lp64),
        needs_clang: false,
        needed_for: "every build",
        fix: "apt install clang-19 binutils libc6-dev, and let programs run in TMPDIR",
    },
    Check {
        name: "32-bit",
        run: |session| toolchain::build_and_run(session, DataModel::Ilp32),
        needs_clang: true,
        needed_for: "--m32 and ILP32 tasks",
        fix: "apt install gcc-multilib, on a kernel that runs i386 programs",
    },
    Check {
        name: "sanitizers",
        run: toolchain::sanitizers,
        needs_clang: true,
        needed_for: "--sanitize",
        fix: "apt install libclang-rt-19-dev",
    },
    Check {
        name: "libclang",
        run: toolchain::libclang,
        needs_clang: true,
        needed_for: "--function",
        fix: "apt install libclang1-19, and unset LIBCLANG_PATH",
    },
    Check {
        name: "objcopy",
        run: toolchain::objcopy,
        needs_clang: true,
        needed_for: "slalom-cc",
        fix: "apt install binutils",
    },
    Check {
        name: "solver",
        run: solver::query,
        needs_clang: false,
        needed_for: "checksums and puzzles; without it a run covers less",
        fix: "apt install z3",
    },
    Check {
        name: "sandbox",
        run: sandbox::confine,
        needs_clang: false,
        needed_for: "every run without --no-sandbox",
        fix: "use Linux 5.19 or later with Landlock and seccomp, and let a container allow both",
    },
];

pub fn doctor(_: &DoctorArgs, session: &Session) -> Result<(), Failure> {
    let mut failed = Vec::new();
    for check in CHECKS {
        let name = check.name;
        if check.needs_clang && failed.contains(&CHECKS[0].name) {
            console::say(&format!("skipped  {name:<11} it needs clang"))?;
            continue;
        }
        let verdict = (check.run)(session);
        if session.is_stopped() {
            return Err(interrupted(session));
        }
        match verdict {
            Ok(what) => console::say(&format!("ok       {name:<11} {what}"))?,
            Err(why) => {
                failed.push(name);
                console::say(&format!("FAILED   {name:<11} {}", advice(check, &why)))?;
            }
        }
    }
    match failed.is_empty() {
        true => Ok(()),
        false => Err(Failure::Fault(format!("these checks failed: {}", failed.join(", ")))),
    }
}

fn advice(check: &Check, why: &str) -> String {
    let mut lines: Vec<_> = why.lines().take(MESSAGE_LINES).map(str::to_owned).collect();
    lines.push(format!("Needed for: {}", check.needed_for));
    lines.push(if slalom_tools::bundle().is_some() && check.name != "sandbox" {
        "Fix: unpack the archive again with `unzip`, and let programs run there and in TMPDIR"
            .into()
    } else {
        format!("Fix: {}", check.fix)
    });
    lines.join(&format!("\n{:21}", ""))
}
