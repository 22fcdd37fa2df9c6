//! Confirms, groups, minimises and describes the bugs that a search finds.
//!
//! A [`Reproducer`] runs inputs on the replay build and says which [`Bug`]s they show. A
//! [`BugStore`] keeps each bug once, with a small input. A [`Finding`] is what users are told
//! about one.

#![forbid(unsafe_code)]

mod bug;
mod decode;
mod finding;
mod grouping;
mod id;
mod known;
mod message;
mod minimise;
mod project;
mod repair;
mod replayer;
mod reproducer;
mod sarif;
mod settings;
mod source;
mod store;
mod symbols;
mod twins;

pub use bug::{Bug, Case};
pub use decode::decode;
pub use finding::{Finding, Frame, Sanitizer};
pub use grouping::{Sources, Unit};
pub use known::{Known, Review};
pub use message::name_of_signal;
pub use project::project_root;
pub use repair::Precondition;
pub use reproducer::{Reproducer, Trial};
pub use sarif::{SARIF_START, sarif};
pub use settings::Settings;
pub use store::BugStore;
