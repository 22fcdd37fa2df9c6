//! Small C probes try each forbidden action, in both data models, on things that the tests made.
#![allow(clippy::unwrap_used)]

mod files;
mod outside;
mod probe;
mod processes;
