//! What an installation has beside the search: `doctor`, the manual, completions and the package.
//!
//! `scripts/check-install` has the slow proofs, on a minimal system.

#![cfg(test)]

mod doctor;
mod manual;
mod package;
#[allow(dead_code, reason = "it is shared with other tests")]
#[path = "../cli/support.rs"]
mod support;
