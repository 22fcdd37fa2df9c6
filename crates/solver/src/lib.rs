//! Puts queries to an SMT solver in a child process.
