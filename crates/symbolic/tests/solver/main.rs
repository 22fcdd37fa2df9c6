//! Real solvers, and programs that only pretend to be one.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod answers;
mod faults;
mod support;
