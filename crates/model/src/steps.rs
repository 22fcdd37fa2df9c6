//! The measures of work. None of them is time, so a seed and a budget give the same search twice.
//!
//! | Measure | Type | Example |
//! |---|---|---|
//! | The length of a trace, or a place in it | `usize`, an index of events | A run is kept up to event 400 |
//! | What some work costs | [`Cost`] | A fresh process costs as much as 100,000 events |
//! | How far a search has come | [`Clock`] | A read site is due for another look |
//! | How long a run may go on | [`Fuel`] | A run that burns all of `--max-steps` may hang |

use std::ops::{Add, AddAssign, Div, Mul, Sub};

use serde::{Deserialize, Serialize};

/// An amount of work. One unit is about what it takes to log and read one event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cost(pub u64);

/// A moment in a search: the cost of all that came before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clock(Cost);

/// What a run burns, one unit for each event, whether or not that is in its trace.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Fuel(pub u64);

impl Cost {
    /// The cost of a trace of this length.
    pub const fn of_events(events: usize) -> Self {
        Self(events as u64)
    }

    /// How many times `each` fits in it.
    pub fn count_of(self, each: Self) -> usize {
        (self.0 / each.0.max(1)) as usize
    }
}

impl Clock {
    /// The cost of the search up to this moment.
    pub fn age(self) -> Cost {
        self.0
    }
}

impl Fuel {
    /// What a run with this many events burns.
    pub const fn of_events(events: usize) -> Self {
        Self(events as u64)
    }

    /// The length of the trace that has all of such a run.
    pub fn events(self) -> usize {
        self.0 as usize
    }
}

impl From<Fuel> for Cost {
    fn from(fuel: Fuel) -> Self {
        Self(fuel.0)
    }
}

/// Arithmetic that saturates, since a target or a client may report any figure.
macro_rules! amounts {
    ($($ty:ty),*) => {$(
        impl Add for $ty {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl AddAssign for $ty {
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl Sub for $ty {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl Mul<u64> for $ty {
            type Output = Self;
            fn mul(self, factor: u64) -> Self {
                Self(self.0.saturating_mul(factor))
            }
        }

        impl Div<u64> for $ty {
            type Output = Self;
            fn div(self, parts: u64) -> Self {
                Self(self.0 / parts)
            }
        }
    )*};
}

amounts!(Cost, Fuel);

impl Add<Cost> for Clock {
    type Output = Self;
    fn add(self, cost: Cost) -> Self {
        Self(self.0 + cost)
    }
}

impl Sub for Clock {
    type Output = Cost;
    fn sub(self, earlier: Self) -> Cost {
        self.0 - earlier.0
    }
}
