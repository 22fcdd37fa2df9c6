//! Builds small C programs, and checks their site tables and their runs.

mod cache;
mod failures;
mod flow;
mod linking;
mod runs;
mod sites;
mod support;
