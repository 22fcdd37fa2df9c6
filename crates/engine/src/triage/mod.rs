//! The inputs that may show a bug, on their way to being confirmed, grouped and minimised.

mod interface;
mod queue;
mod suspects;

pub use self::interface::{Screened, Triage, Urgency};
pub(crate) use self::queue::TriageQueue;
