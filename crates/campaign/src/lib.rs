//! Runs many programs, locally or under Slurm. `docs/campaigns.md` describes the folder's format.
//!
//! A [`Plan`] lists the tasks and their settings. A [`Runner`] makes one attempt at one task, as a
//! child process, and leaves its result in the [`Folder`]. The two backends, [`local`] and
//! [`slurm`], only decide where the attempts are made. The [`Table`] is read from the results.

mod attempt;
mod error;
mod folder;
mod inputs;
pub mod local;
mod outcome;
mod plan;
pub mod slurm;
mod table;
mod tally;

pub use attempt::Runner;
pub use error::Error;
pub use folder::Folder;
pub use inputs::find_tasks;
pub use plan::{Plan, Settings};
pub use table::Table;
pub use tally::Tally;

/// Where remarks for the user go.
pub type Notes<'a> = &'a (dyn Fn(&str) + Sync);
