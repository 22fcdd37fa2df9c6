//! Runs targets in sandboxed processes.
//!
//! A [`Target`] is an [`Executor`](slalom_model::Executor) for one binary. It writes inputs to
//! shared memory, takes turns with the runtime inside the target, and reads the events back.

mod affinity;
mod mode;
mod notice;
mod options;
mod orders;
mod protocol;
mod reader;
pub mod sandbox;
mod session;
mod shared;
mod target;
mod tasks;
mod usage;
mod view;
mod watchdog;

pub use affinity::Core;
pub use mode::{Choice, Mode};
pub use notice::Notice;
pub use options::{Options, Role};
#[doc(hidden)]
pub use reader::fuzz::read_shared_memory;
pub use target::Target;
