//! Writes a suite as a C regression test. `docs/guides/regression-tests.md` describes the result.
//!
//! The file is the parts in `c/`, which never change, around a table of the tests. The tests of a
//! generated harness are functions instead, among the parts in `c/units/`.

mod case;
mod format;
mod recipe;
mod source;
mod text;
mod units;

pub use case::{Case, Expectation, Finding, Printed, Sanitizer};
pub use format::Format;
pub use recipe::{AFL_HEADER_FILE, Fingerprint, Recipe};
pub use source::{MARK, Regression};
pub use units::{UnitFile, Units};
