//! The measure of a solver's work.

/// What a query's effort is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meter {
    /// The time that passes.
    Time,
    /// The solver's own count of its work, so that the same queries get the same answers.
    Resources,
}

impl Meter {
    /// A search with a budget of executions must not depend on the clock.
    pub fn of_budget(max_executions: Option<u64>) -> Self {
        if max_executions.is_some() { Self::Resources } else { Self::Time }
    }
}
