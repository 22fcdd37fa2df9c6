//! `slalom doctor`: one line for each check, and advice for each that fails.

use slalom_driver::{Session, doctor};

use crate::failure::Failure;
use crate::terminal;

/// How many lines of a tool's message are shown.
const MESSAGE_LINES: usize = 6;

/// Runs the command.
pub fn doctor(session: &Session) -> Result<(), Failure> {
    doctor::check_all(session, |check, verdict| {
        let (status, text) = match verdict {
            None => ("skipped", "it needs clang".into()),
            Some(Ok(what)) => ("ok", what),
            Some(Err(why)) => {
                let mut lines: Vec<_> =
                    why.lines().take(MESSAGE_LINES).map(str::to_owned).collect();
                lines.push(format!("Needed for: {}", check.needed_for));
                lines.push(format!("Fix: {}", check.fix()));
                ("FAILED", lines.join(&format!("\n{:21}", "")))
            }
        };
        terminal::say(&format!("{status:<8} {:<11} {text}", check.name))
    })
}
