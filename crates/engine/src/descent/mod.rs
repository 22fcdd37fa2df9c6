//! The means of flipping one comparison of one trace, which several stages share.

mod dependence;
mod directions;
mod line;
mod objective;

pub(crate) use self::dependence::{dependencies, earlier_comparison};
pub(crate) use self::directions::{descend, repair};
pub(crate) use self::objective::{Objective, answer, closest_visit};
