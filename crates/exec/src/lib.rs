//! Runs targets in sandboxed processes.
