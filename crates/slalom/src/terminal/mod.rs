//! All that is written for people.

mod finding;
mod progress;
mod streams;
mod summary;

pub use self::finding::describe_finding;
pub use self::progress::Terminal;
pub use self::streams::{note, print, say, warn};
pub use self::summary::{branch_share, describe_run};
