//! Shows the results of a run as HTML and LCOV.
