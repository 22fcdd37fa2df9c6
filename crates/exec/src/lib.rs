//! Runs targets in sandboxed processes.

pub mod sandbox;
