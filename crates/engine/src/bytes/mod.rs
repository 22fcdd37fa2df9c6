//! The means of searching untyped bytes, which several stages share.

mod havoc;
mod keywords;
mod operands;
mod parent;
mod replacement;
mod taint;
mod view;

pub(crate) use self::havoc::mutants as byte_mutants;
pub(crate) use self::parent::{Parent, run_with_checksums};
pub(crate) use self::replacement::Replacements;
pub(crate) use self::taint::{Taint, some_positions};
pub(crate) use self::view::{Place, View, aligned};
