//! The macros that a harness for libFuzzer or AFL++ expects of its compiler.

use std::ffi::OsString;

use slalom_compile::{Source, has_fuzzer_entry};
use slalom_output::export::AFL_HEADER_FILE;

use super::harness::is_generated;
use super::options::ProgramOptions;
use crate::paths::source_text;
use crate::{Error, Session};

/// The macros of AFL++'s persistent mode.
pub const AFL_HEADER: &str = include_str!("../../c/slalom-afl.h");
/// What OSS-Fuzz and `afl-cc` define, so that code can skip checks that no fuzzer gets past.
pub const FUZZING_MODE: &str = "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION";
/// The macros by which a harness takes its input, and the others that it cannot do without.
const AFL_INPUT: [&str; 2] = ["__AFL_LOOP", "__AFL_FUZZ_TESTCASE_"];
const AFL_OTHERS: [&str; 3] = ["__AFL_INIT", "__AFL_FUZZ_INIT", "__AFL_COVERAGE"];

/// Which fuzzers' conventions a program follows.
#[derive(Clone, Copy, Default)]
pub struct Conventions {
    pub uses_afl: bool,
    /// Whether it is an AFL++ harness, and the user has named no way in.
    pub implies_stdin: bool,
    is_fuzzing: bool,
}

impl Conventions {
    pub fn of(sources: &[Source], options: &ProgramOptions, session: &Session) -> Self {
        let texts: Vec<_> = sources.iter().map(|source| source_text(&source.path)).collect();
        let mention =
            |names: &[&str]| names.iter().any(|name| texts.iter().any(|it| it.contains(name)));
        let is_library =
            options.names_functions() || sources.iter().any(|it| is_generated(&it.path));
        let is_open = !is_library && options.streams(&[]).wanted.is_empty();
        // The entry itself may be there only with the macro.
        let flags = [&[FUZZING_MODE.into()], &options.clang_flags[..]].concat();
        let has_entry =
            is_open && has_fuzzer_entry(sources, &flags, session.temporary(), &session.stop_flag());
        let is_persistent = !is_library && mention(&AFL_INPUT);
        Self {
            uses_afl: mention(&AFL_INPUT) || mention(&AFL_OTHERS),
            implies_stdin: is_persistent && is_open && !has_entry,
            is_fuzzing: has_entry || is_persistent,
        }
    }

    /// The definitions for any compiler. They come before the user's flags, which can undo them.
    pub fn macros(self) -> Vec<OsString> {
        Vec::from_iter(self.is_fuzzing.then(|| FUZZING_MODE.into()))
    }

    /// Those, and what else this session's builds need.
    pub fn flags(self, session: &Session) -> Result<Vec<OsString>, Error> {
        let mut flags = self.macros();
        if self.uses_afl {
            let header = session.write(format!("include/{AFL_HEADER_FILE}"), AFL_HEADER)?;
            flags.extend(["-include".into(), header.into()]);
        }
        Ok(flags)
    }
}
