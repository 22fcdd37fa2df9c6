//! `--sanitize`, and the sanitizers that a program gets without it.

use std::ffi::OsString;

use slalom_compile::Sanitizers;
use slalom_model::{Entry, Kind, Stream};

use crate::Error;

/// An item of `--sanitize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the word that users type")]
pub enum Sanitize {
    Address,
    Undefined,
    Leak,
    NoLeak,
    Memory,
    None,
}

impl Sanitize {
    /// Every item.
    pub const ALL: &[Self] =
        &[Self::Address, Self::Undefined, Self::Leak, Self::NoLeak, Self::Memory, Self::None];

    /// The word that users type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "address",
            Self::Undefined => "undefined",
            Self::Leak => "leak",
            Self::NoLeak => "no-leak",
            Self::Memory => "memory",
            Self::None => "none",
        }
    }

    /// Whether a list turns a sanitizer on.
    pub(crate) fn names_any(list: &[Self]) -> bool {
        list.iter().any(|item| ![Self::None, Self::NoLeak].contains(item))
    }
}

/// Refuses a list that contradicts itself.
pub fn check(list: &[Sanitize]) -> Result<(), Error> {
    let refuse = |why| Err(Error::Usage(format!("--sanitize: {why}")));
    if list.contains(&Sanitize::None) && Sanitize::names_any(list) {
        return refuse("`none` cannot be given beside a sanitizer");
    }
    if list.contains(&Sanitize::Leak) && list.contains(&Sanitize::NoLeak) {
        return refuse("give `leak` or `no-leak`, and not both");
    }
    Ok(())
}

/// The sanitizers of a program. If the `list` names none, real code gets the usual two, and any
/// program gets those of the `-fsanitize=` among its `flags`.
pub fn resolve(
    list: &[Sanitize],
    kind: Kind,
    flags: &[OsString],
    entry: &Entry,
    is_library: bool,
) -> Sanitizers {
    let is_default = !Sanitize::names_any(list) && !list.contains(&Sanitize::None);
    let lists = flags.iter().filter_map(|flag| flag.to_str()?.strip_prefix("-fsanitize="));
    let mut defaults: Vec<_> = lists.flat_map(|list| list.split(',')).collect();
    defaults.extend(["address", "undefined"].into_iter().filter(|_| kind != Kind::Task));
    let has =
        |item: Sanitize| list.contains(&item) || is_default && defaults.contains(&item.name());
    // These leave nothing behind that they have not been asked to.
    let cleans_up = is_library || entry.0 == [Stream::Data];
    Sanitizers {
        address: has(Sanitize::Address),
        undefined: has(Sanitize::Undefined),
        leak: (has(Sanitize::Leak) || has(Sanitize::Address) && cleans_up)
            && !has(Sanitize::NoLeak),
        memory: has(Sanitize::Memory),
    }
}
