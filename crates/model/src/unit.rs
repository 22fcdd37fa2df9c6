//! A unit test as C, before a test framework is chosen for it.

use serde::{Deserialize, Serialize};

/// The statements of one test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitTest {
    /// A C name for a test, and the id for a finding.
    pub name: String,
    /// Its body.
    pub statements: Vec<Statement>,
}

/// One statement of a test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Statement {
    /// C that is the same in every framework.
    Plain(String),
    /// An assertion about what earlier statements have left.
    Check(Check),
    /// An assertion about a call's result. The call is made even if that is left out.
    CheckedCall(Check),
}

impl Statement {
    /// The first statement of a test that only has to end well. Its stubs take any calls.
    pub const UNCHECKED: &str = "ONLY_RUNS();";
}

/// An assertion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// How the two sides are compared.
    pub relation: Relation,
    /// The expression whose value is checked.
    pub actual: String,
    /// The value that it had.
    pub expected: String,
}

/// What is compared, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// Integers are equal.
    Integer,
    /// Floating values are equal, or both are NaN.
    Real,
    /// Terminated strings are equal.
    Text,
    /// This many bytes are equal.
    Bytes(usize),
    /// A pointer is NULL, or is not, as the expected side says with `NULL` or anything else.
    Null,
    /// Pointers are equal.
    Pointer,
}
