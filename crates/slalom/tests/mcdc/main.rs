//! `--goal mcdc`: what is counted, how it is searched for, and that `llvm-cov` agrees.

#![cfg(test)]

mod agreement;
mod counting;
mod search;
#[allow(dead_code, reason = "it is shared with other tests")]
#[path = "../cli/support.rs"]
mod support;

use std::process::Command;

use serde_json::Value;

use crate::support::{Desk, in_repository};

impl Desk {
    /// A desk with the files of `programs`.
    fn with_programs() -> Self {
        let (desk, programs) =
            (Self::with(""), in_repository("crates/slalom/tests/mcdc/programs/."));
        desk.expect(0, Command::new("cp").arg("-r").arg(programs).arg(desk.path("")));
        desk
    }

    /// The MC/DC figure of a run with these arguments.
    #[track_caller]
    fn mcdc(&self, arguments: &str) -> Value {
        self.slalom(0, &format!("run --goal mcdc --sanitize none {arguments}"));
        self.summary()["coverage"]["mcdc"].clone()
    }
}

/// A figure's conditions that are shown, and all.
fn share(figure: &Value) -> (u64, u64) {
    (figure["covered"].as_u64().unwrap(), figure["total"].as_u64().unwrap())
}
