//! Turns a run of the formula build into a [`Formula`].
//!
//! The build runs natively, in the sandbox, and logs notes between its events. This crate then
//! follows the program's script along that log, and computes with terms in place of numbers.

mod follow;
mod lazy;
mod log;
mod memory;
mod terms;
mod traced;

pub use self::lazy::LazyTracer;
pub use self::traced::Traced;
