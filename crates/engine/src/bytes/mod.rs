//! The means of searching untyped bytes, which several stages share.

mod havoc;
mod hits;
mod keywords;
mod learning;
mod operands;
mod parent;
mod replacement;
mod sizes;
mod taint;
pub(crate) mod tokens;
mod view;
mod wide;

pub(crate) use self::havoc::{mutants as byte_mutants, sized_mutants};
pub(crate) use self::hits::{HitCounter, Hits};
pub(crate) use self::learning::Learning;
pub(crate) use self::parent::{Parent, run_batch, run_mutants, run_with_checksums};
pub(crate) use self::replacement::Replacements;
pub(crate) use self::sizes::SizeField;
pub(crate) use self::taint::{Taint, some_positions};
pub(crate) use self::view::{Place, View, aligned};
pub(crate) use self::wide::in_values as wide_variants;
