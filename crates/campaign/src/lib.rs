//! Runs many programs, locally or under Slurm.
//! `docs/guides/campaigns.md` describes the folder's format.
//!
//! A [`Plan`] lists the tasks and their settings. A [`Runner`] makes one attempt at one task, as a
//! child process, and leaves its result in the campaign's folder. A [`Backend`] only decides
//! where the attempts are made. The table is read from the results.

mod attempt;
mod error;
mod folder;
mod inputs;
mod local;
mod outcome;
mod plan;
mod progress;
mod run;
pub mod slurm;
mod table;

pub use attempt::Runner;
pub use error::Error;
pub use inputs::find_tasks;
pub use plan::{Plan, Settings};
pub use run::{Backend, Ended, run};
