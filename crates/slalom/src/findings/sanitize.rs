//! `--sanitize`, and the sanitizers that a program gets without it.

use std::ffi::OsString;

use clap::{Args, ValueEnum};
use slalom_compile::Sanitizers;
use slalom_model::{Entry, Kind, Stream};

use crate::failure::Failure;
use crate::subject::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Name {
    Address,
    Undefined,
    Leak,
    NoLeak,
    Memory,
    None,
}

#[derive(Debug, Args)]
pub struct SanitizeArgs {
    /// What to look for beside crashes and hangs: address, undefined, leak, memory (reads of
    /// uninitialised memory) or none. With address, a fuzzer entry gets leak too, unless the list
    /// has no-leak [default: address,undefined, or none for a task]
    #[arg(long, value_name = "LIST", value_delimiter = ',', hide_possible_values = true)]
    sanitize: Vec<Name>,
}

impl SanitizeArgs {
    /// Whether the flag names a sanitizer.
    pub fn names_any(&self) -> bool {
        self.sanitize.iter().any(|name| ![Name::None, Name::NoLeak].contains(name))
    }

    /// Refuses a list that contradicts itself, or that this machine cannot serve, before the build.
    pub fn check(&self, subject: &Subject) -> Result<(), Failure> {
        let has = |name| self.sanitize.contains(&name);
        let refuse = |why| Err(Failure::Usage(format!("--sanitize: {why}")));
        if has(Name::None) && self.names_any() {
            return refuse("`none` cannot be given beside a sanitizer");
        }
        if has(Name::Leak) && has(Name::NoLeak) {
            return refuse("give `leak` or `no-leak`, and not both");
        }
        Ok(self.get(subject, &Entry::default()).check(subject.data_model)?)
    }

    /// The sanitizers of a program with this way in.
    pub fn get(&self, subject: &Subject, entry: &Entry) -> Sanitizers {
        let mut names = self.sanitize.clone();
        if !self.names_any() && !names.contains(&Name::None) {
            let usual = [Name::Address, Name::Undefined];
            names.extend(usual.into_iter().filter(|_| subject.kind != Kind::Task));
            names.extend(asked_of_clang(&subject.user_flags()));
        }
        let has = |name| names.contains(&name);
        let is_fuzzer = entry.0 == [Stream::Data];
        Sanitizers {
            address: has(Name::Address),
            undefined: has(Name::Undefined),
            leak: (has(Name::Leak) || has(Name::Address) && is_fuzzer) && !has(Name::NoLeak),
            memory: has(Name::Memory),
        }
    }

    /// The flag again, for a command that repeats it.
    pub fn words(&self) -> Vec<OsString> {
        let names = self.sanitize.iter().filter_map(Name::to_possible_value);
        let names: Vec<_> = names.map(|name| name.get_name().to_owned()).collect();
        if names.is_empty() {
            Vec::new()
        } else {
            vec!["--sanitize".into(), names.join(",").into()]
        }
    }
}

/// The sanitizers in the `-fsanitize=` flags after `--`.
fn asked_of_clang(flags: &[OsString]) -> impl Iterator<Item = Name> {
    let lists = flags.iter().filter_map(|flag| flag.to_str()?.strip_prefix("-fsanitize="));
    lists.flat_map(|list| list.split(',')).filter_map(|name| Name::from_str(name, false).ok())
}
