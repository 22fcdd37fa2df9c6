//! The means of flipping one comparison of one trace, which several stages share.

mod dependence;
mod descent;
mod line;
mod question;

pub(crate) use self::dependence::{DependenceCosts, dependencies, earlier_comparison};
pub(crate) use self::descent::{descend, repair};
pub(crate) use self::question::{Question, answer, closest_visit};
