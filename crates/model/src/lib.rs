//! The vocabulary that Slalom's crates share: programs, inputs, runs and tests.
//!
//! A [`Program`] is a table of numbered [`Site`]s. An [`Executor`] takes a [`Batch`] of inputs and
//! reports one [`Run`] for each: the [`Event`]s at those sites, and how the run ended.

#![forbid(unsafe_code)]

mod batch;
mod code;
mod collector;
mod entry;
mod executor;
mod fault;
pub mod formula;
mod limits;
mod obstacle;
mod run;
mod site;
pub mod solver;
mod stand_in;
mod test;
mod value;

pub use batch::{Batch, Domains, Encoding, Range, Request, Tail};
pub use code::{Function, Segment};
pub use collector::Collector;
pub use entry::{Entry, Length, Stream};
pub use executor::{ExecError, Executor};
pub use fault::{Cause, Detail, Fault};
pub use limits::{Limit, Limits};
pub use obstacle::Obstacle;
pub use run::{Ending, Event, Run, Termination};
pub use site::{
    Comparison, DataModel, Kind, Location, Operands, Outcome, Predicate, Program, Site, SiteId,
    SiteKind,
};
pub use stand_in::{StandIn, StandInKind};
pub use test::{Goal, Test};
pub use value::{Literal, Value, ValueType};
