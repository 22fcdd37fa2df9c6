//! The search of the technical report *Gray-Box Fuzzing via Gradient Descent and Boolean
//! Expression Coverage*, by Martin Jonáš, Jan Strejček, Marek Trtík and Lukáš Urban.
//!
//! The modules are listed in the report's order. `docs/internals/fizzer.md` says where Slalom
//! departs from the report, and why.

#![forbid(unsafe_code)]

// §3: execution IDs, and running inputs.
mod ids;
mod runner;

// §4: the execution tree.
mod tree;

// §5: what the analyses share.
mod cache;
mod objective;
mod path;
mod pause;

// §5.1
mod sensitivity;

// §5.2
mod bitshare;

// §5.3, Alg. 1
mod typed_descent;

// §5.4, Alg. 2
mod binary_descent;

// §6, Alg. 3: the fuzzing loop.
mod fuzzer;

// §6.1, Alg. 4 to 7: primary targets.
mod loops;
mod selection;
mod twins;

// §6.2, Alg. 8: the Monte Carlo walk.
mod monte_carlo;
mod pivots;

// §6.3: recovery from early termination.
mod recovery;
mod replanting;

// §7
mod optimizer;

#[cfg(test)]
mod tests;

pub use fuzzer::Fuzzer;
pub use runner::{Runner, Spent};
