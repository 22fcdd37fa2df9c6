//! Shows the results of a run as HTML and LCOV.
//!
//! A [`Recorder`] follows a search and leaves its [`Data`] in the output folder. A [`Report`] is
//! worked out from that alone. `docs/internals/report-data.md` describes the data file, and
//! `docs/reference/report.md` the other two.

mod analysis;
mod blockers;
mod branches;
mod data;
mod decisions;
mod directives;
mod lcov;
mod operands;
mod page;
mod place;
mod recorder;
mod sources;
mod statements;

pub use analysis::Report;
pub use data::{DATA_FILE, Data, Invocation};
pub use decisions::{Mcdc, Shown};
pub use lcov::{LCOV_START, Lcov};
pub use operands::operand;
pub use page::PAGE_START;
pub use recorder::Recorder;
