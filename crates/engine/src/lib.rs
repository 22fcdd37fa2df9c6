//! The search for inputs. It has no I/O, starts no process and knows no compiler.
//!
//! The modules are listed from the top down: each uses only those below it.
//! `docs/internals/engine.md` follows one input through them.

#![forbid(unsafe_code)]

// A search from its seeds to its report.
mod search;

// The ways of making inputs, and the scheduler that gives them turns.
mod scheduler;
mod stages;

// What several stages share.
mod bytes;
mod concolic;
mod descent;
mod stage;
mod targets;

// The stages' one means of running inputs and of learning what came of them.
mod runner;

// What the runner owns.
mod budget;
mod cfg;
mod corpus;
mod feedback;
mod metadata;
mod triage;
mod verifier;

// Its view of the outside.
mod host;
mod report;
mod team;

// The vocabulary.
mod feature;
mod knobs;
mod numbers;
mod sequence;
mod values;

#[cfg(test)]
#[path = "../../fizzer/tests/support/script.rs"]
mod script;

pub use host::{Host, Pace};
pub use report::{Account, Crash, Progress, Report};
pub use runner::Services;
pub use search::search;
pub use slalom_model::search::{
    Activation, Aim, Config, HostError, Part, SearchError, StopReason, Strategy, Verdict,
};
pub use team::{Arrival, Share, Team};
pub use triage::{Screened, Triage, Urgency};
pub use verifier::{Replayer, Tally};
