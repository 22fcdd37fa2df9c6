//! Writes a suite as a C regression test. `docs/guides/regression-tests.md` describes the result.
//!
//! The file is the parts in `c/`, which never change, around a table of the tests. A library's
//! tests are functions instead.

mod calls;
mod case;
mod recipe;
mod source;
mod text;

pub use calls::{CallTests, Calls};
pub use case::{Case, Expectation, Finding, Sanitizer};
pub use recipe::Recipe;
pub use source::{MARK, Regression};
