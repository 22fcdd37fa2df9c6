//! Folders that a release wrote are reported, exported, replayed and resumed, and nothing is lost.

#![cfg(test)]

mod campaign;
mod runs;
#[allow(dead_code, reason = "it is shared with other tests")]
#[path = "../cli/support.rs"]
mod support;

use std::process::Command;

use support::{Desk, in_repository};

/// A desk with a copy of a stored program, and of its folder `out`.
fn copy_of(name: &str) -> Desk {
    let (desk, stored) = (Desk::with(""), in_repository("crates/slalom/tests/stored/format-1"));
    desk.expect(
        0,
        Command::new("cp").arg("-R").arg(stored.join(name).join(".")).arg(desk.path("")),
    );
    desk
}
