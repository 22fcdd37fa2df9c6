//! `slalom doctor`: tries each thing that Slalom needs, and says how to fix those that fail.

mod sandbox;
mod solver;
mod toolchain;

use slalom_model::DataModel;

use crate::{Error, Session};

/// One thing that Slalom needs.
pub struct Check {
    /// What it is called.
    pub name: &'static str,
    /// Says what works, or what went wrong.
    run: fn(&Session) -> Result<String, String>,
    /// Whether it can say nothing unless the first check has passed.
    needs_clang: bool,
    /// What does not work without it.
    pub needed_for: &'static str,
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
        name: "C++",
        run: toolchain::cxx,
        needs_clang: true,
        needed_for: "harnesses and programs in C++",
        fix: "apt install g++ libclang-rt-19-dev",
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
        needed_for: "--function, and sources that include slalom.h",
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

impl Check {
    /// How to make the check pass.
    pub fn fix(&self) -> &'static str {
        match slalom_tools::bundle().is_some() && self.name != "sandbox" {
            true => {
                "unpack the archive again with `unzip`, and let programs run there and in TMPDIR"
            }
            false => self.fix,
        }
    }
}

/// Makes every check, and fails if one does. `each` is told at once what works or what went wrong,
/// or nothing if a check is skipped for want of clang.
pub fn check_all<E: From<Error>>(
    session: &Session,
    mut each: impl FnMut(&Check, Option<Result<String, String>>) -> Result<(), E>,
) -> Result<(), E> {
    let mut failed = Vec::new();
    for check in CHECKS {
        let is_skipped = check.needs_clang && failed.contains(&CHECKS[0].name);
        let verdict = (!is_skipped).then(|| (check.run)(session));
        session.check_signal()?;
        failed.extend(matches!(verdict, Some(Err(_))).then_some(check.name));
        each(check, verdict)?;
    }
    match failed.is_empty() {
        true => Ok(()),
        false => Err(Error::Fault(format!("these checks failed: {}", failed.join(", "))).into()),
    }
}
