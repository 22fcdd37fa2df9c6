//! The sanitizers of a replay build, and what they ask of the compiler.

use std::ffi::OsString;
use std::path::Path;

use slalom_model::DataModel;

use crate::{CLANG, Error};

/// The names in `-fsanitize=` that bring a library of their own, or that only Slalom may ask for.
const OWN_NAMES: &str = "address hwaddress kernel-address leak memory kernel-memory thread fuzzer \
                         fuzzer-no-link undefined dataflow safe-stack scudo cfi pointer-compare \
                         pointer-subtract";
/// Flags that would have a sanitizer end the run, or call a fuzzer, in a way of its own.
const OWN_FLAGS: [&str; 5] = [
    "-fsanitize-coverage",
    "-fsanitize-trap",
    "-fno-sanitize-recover",
    "-fsanitize-minimal-runtime",
    "-fsanitize-undefined-trap-on-error",
];

/// A set of sanitizers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sanitizers {
    /// AddressSanitizer.
    pub address: bool,
    /// UndefinedBehaviorSanitizer.
    pub undefined: bool,
    /// The search for leaks, which uses AddressSanitizer's allocator.
    pub leak: bool,
    /// MemorySanitizer, which cannot be in one build with `address` or `leak`.
    pub memory: bool,
}

impl Sanitizers {
    /// The empty set.
    pub const NONE: Self = Self { address: false, undefined: false, leak: false, memory: false };

    /// Whether there is one at all.
    pub fn any(self) -> bool {
        self != Self::NONE
    }

    /// Their names, with commas between them.
    pub fn names(self) -> String {
        let Self { address, undefined, leak, memory } = self;
        let all =
            [(address, "address"), (undefined, "undefined"), (leak, "leak"), (memory, "memory")];
        let names: Vec<_> = all.into_iter().filter(|one| one.0).map(|one| one.1).collect();
        if names.is_empty() { "none".to_owned() } else { names.join(",") }
    }

    /// The builds that it takes to have them all.
    pub fn builds(self) -> Vec<Self> {
        let has_conflict = self.memory && (self.address || self.leak);
        let memory = has_conflict.then_some(Self { memory: true, ..Self::NONE });
        let first = Self { memory: self.memory && !has_conflict, ..self };
        [first].into_iter().chain(memory).filter(|one| one.any()).collect()
    }

    pub(crate) fn linker_flag(self) -> String {
        let libraries = Self { address: self.address || self.leak, leak: false, ..self };
        format!("-fsanitize={}", libraries.names())
    }

    /// The flags that come before the user's, who may so turn single checks off.
    pub(crate) fn compiler_flags(self) -> Vec<String> {
        if !self.any() {
            return Vec::new();
        }
        // Calls through a pointer of another type are common in C, and harmless on x86. An access
        // through a null pointer crashes by itself, and so is one finding in every build. The check
        // of `vptr` makes system calls, and fails on code that has no type information.
        let mut flags =
            vec![format!("-fsanitize={}", self.names()), "-fno-sanitize=function,null,vptr".into()];
        // The passes are for the linked module.
        flags.extend(["-Xclang".into(), "-disable-llvm-passes".into()]);
        if self.address {
            // A pointer that was never set is then sure to be invalid.
            flags.push("-ftrivial-auto-var-init=pattern".into());
        }
        if self.memory {
            // To pass a value on is not yet to use it.
            flags.push("-fno-sanitize-memory-param-retval".into());
        }
        flags
    }

    /// Checks that their libraries are installed.
    pub fn check(self, model: DataModel) -> Result<(), Error> {
        if self.memory && model == DataModel::Ilp32 {
            return Err(Error::Missing(
                "there is no MemorySanitizer for 32-bit programs: leave `memory` out of --sanitize"
                    .into(),
            ));
        }
        if !self.any() {
            return Ok(());
        }
        let library = if self.address || self.leak { "asan" } else { "ubsan_standalone" };
        let machine = if model == DataModel::Ilp32 { "i386" } else { "x86_64" };
        // If there is no clang, the build says so.
        let Ok(answer) = slalom_tools::command(CLANG).arg("-print-resource-dir").output() else {
            return Ok(());
        };
        let dir = Path::new(String::from_utf8_lossy(&answer.stdout).trim()).join("lib");
        let places = [
            format!("linux/libclang_rt.{library}-{machine}.a"),
            format!("{machine}-pc-linux-gnu/libclang_rt.{library}.a"),
            format!("{machine}-unknown-linux-gnu/libclang_rt.{library}.a"),
        ];
        if places.iter().any(|place| dir.join(place).exists()) {
            return Ok(());
        }
        Err(Error::Missing(
            "the sanitizers' libraries are missing: install them with `apt install \
             libclang-rt-19-dev`, or pass `--sanitize none` to look for crashes and hangs alone"
                .into(),
        ))
    }
}

/// What is left of one of the user's flags in a build with these sanitizers. Further checks of
/// UndefinedBehaviorSanitizer, such as `-fsanitize=integer`, go to the build that has it.
pub(crate) fn adapt_flag(flag: OsString, build: Sanitizers) -> Option<OsString> {
    let text = flag.to_string_lossy();
    let Some(names) = text.strip_prefix("-fsanitize=") else {
        return (!OWN_FLAGS.iter().any(|own| text.starts_with(own))).then_some(flag);
    };
    let is_own = |name: &&str| OWN_NAMES.split_whitespace().any(|own| own == *name);
    let checks: Vec<_> = names.split(',').filter(|name| !is_own(name)).collect();
    (build.undefined && !checks.is_empty())
        .then(|| format!("-fsanitize={}", checks.join(",")).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_gets_a_build_of_its_own_beside_address() {
        let all = Sanitizers { address: true, undefined: true, leak: true, memory: true };
        let names =
            |set: Sanitizers| set.builds().into_iter().map(Sanitizers::names).collect::<Vec<_>>();
        assert_eq!(names(all), ["address,undefined,leak", "memory"]);
        assert_eq!(names(Sanitizers { address: false, leak: false, ..all }), ["undefined,memory"]);
        assert!(names(Sanitizers::NONE).is_empty());
    }

    #[test]
    fn the_users_sanitizer_flags_reach_only_the_build_that_can_take_them() {
        let undefined = Sanitizers { undefined: true, ..Sanitizers::NONE };
        let adapt = |flag: &str, build| adapt_flag(flag.into(), build);
        assert_eq!(adapt("-fsanitize=address,fuzzer", undefined), None);
        assert_eq!(
            adapt("-fsanitize=address,integer", undefined),
            Some("-fsanitize=integer".into())
        );
        assert_eq!(adapt("-fsanitize=integer", Sanitizers::NONE), None);
        assert_eq!(adapt("-fno-sanitize=shift", undefined), Some("-fno-sanitize=shift".into()));
    }
}
