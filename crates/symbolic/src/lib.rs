//! Turns a run into a formula, and finds inputs that satisfy formulas.

pub mod smt;
pub mod tracer;
