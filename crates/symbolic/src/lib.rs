//! Turns a run into a formula, and finds inputs that satisfy formulas.

pub mod heuristics;
pub mod smt;
pub mod tracer;
